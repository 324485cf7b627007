"""Write sigsift plugins in Python.

A plugin is a subclass of `Plugin` in plugin.py, marked with `@export`. This module is plain
Python, so a plugin can be unit-tested without WebAssembly.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeVar

Settings = Mapping[str, Any]
"""The `[settings]` of plugin.toml, with the operator's changes."""


@dataclass(slots=True)
class Run:
    """One execution of a CI job or, outside Prow's layout, one file."""

    id: str = ""
    job: str | None = None
    build: str | None = None
    started: datetime | None = None
    outcome: Literal["passed", "failed", "aborted", "running", "unknown"] = "unknown"


@dataclass(slots=True)
class Test:
    """A test case in a JUnit report."""

    name: str
    outcome: Literal["passed", "failed", "flaked", "skipped"]


@dataclass(slots=True)
class Hit:
    """A line that fits a signature."""

    signature: str
    text: str
    captures: Mapping[str, str] = field(default_factory=dict)
    """The groups that took part in the match. A group with no name goes by its number."""
    path: str = "build-log.txt"
    line: int = 1
    time: datetime | None = None
    step: str | None = None
    test: Test | None = None
    before: Sequence[str] = ()
    """The lines above, nearest last, up to as many as plugin.toml asks for, with timestamps."""
    after: Sequence[str] = ()
    """The lines below, nearest first."""
    run: Run = field(default_factory=Run)


@dataclass(slots=True, kw_only=True)
class Opinion:
    """What a plugin says of one hit. A category, owner or priority replaces the signature's."""

    labels: list[str] = field(default_factory=list)
    fields: Mapping[str, str | int | float | bool | None] = field(default_factory=dict)
    """A field that is `None` is left out. Booleans become `true` and `false`."""
    category: str | None = None
    owner: str | None = None
    priority: int | None = None
    dismissed: str | None = None
    """Why the hit explains nothing."""


@dataclass(slots=True)
class Finding:
    """What a plugin concludes about a run. Its evidence is at least one of the run's hits."""

    id: str
    summary: str
    evidence: Sequence[Hit]
    role: Literal["cause", "fallback", "signal"] = "cause"
    category: str | None = None
    owner: str | None = None
    priority: int | None = None


class Plugin(ABC):
    """Code that sigsift calls on the hits of one run. Each run gets a fresh instance.

    An exception ends the plugin's part in that run, and is reported with its traceback.
    """

    def __init__(self, settings: Settings) -> None:
        """An exception here refuses the settings."""
        self.settings = settings

    @abstractmethod
    def on_hit(self, hit: Hit) -> Opinion | None:
        """Called on each hit: file by file, not in order of time."""

    def finish(self, run: Run) -> Iterable[Finding]:
        """Called after the run's last hit. Conclusions across hits belong here."""
        return ()


_P = TypeVar("_P", bound=Plugin)
exported: list[type[Plugin]] = []


def export(plugin: type[_P]) -> type[_P]:
    """Makes a class the plugin that plugin.py provides."""
    exported.append(plugin)
    return plugin
