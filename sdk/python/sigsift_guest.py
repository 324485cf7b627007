"""Joins the plugin in plugin.py to the WIT world."""

import builtins
import importlib
import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib.machinery import PathFinder
from typing import Any, NoReturn, ParamSpec, TypeVar

import sigsift
from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import host, types

P = ParamSpec("P")
T = TypeVar("T")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Log(io.TextIOBase):
    """Standard output and error. Imports run at build time, when there is no log to write to."""

    pending = ""
    connected = False

    def write(self, text: str) -> int:
        self.pending += text
        if self.connected and "\n" in self.pending:
            lines, _, self.pending = self.pending.rpartition("\n")
            host.log(host.Level.INFO, lines)
        return len(text)

    def end_line(self) -> None:
        self.write("\n" if self.pending and not self.pending.endswith("\n") else "")


@dataclass
class State:
    """The runtime keeps nothing on the exported class between calls."""

    plugin: sigsift.Plugin
    run: sigsift.Run = field(default_factory=sigsift.Run)
    signatures: list[types.Signature] = field(default_factory=list)
    path: str = ""
    step: str | None = None
    test: sigsift.Test | None = None


state: State
log = Log()

sys.stdout = sys.stderr = log
try:
    importlib.import_module("plugin")
except BaseException:
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    raise
if len(sigsift.exported) != 1:
    sys.stderr = sys.__stderr__
    raise ImportError("plugin.py must mark exactly one class with @export")


def describe(error: BaseException) -> str:
    """Logs where an error arose. The `traceback` module would try to read the source files."""
    log.end_line()
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        if entry.tb_frame.f_globals is not globals():
            file = code.co_filename.rpartition("/")[2]
            print(f'File "{file}", line {entry.tb_lineno}, in {code.co_name}')
        entry = entry.tb_next
    return f"{type(error).__name__}: {error}"


def reported(function: Callable[P, T]) -> Callable[P, T]:
    """Makes an exception a trap that says its cause."""

    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            result = function(*args, **kwargs)
        except BaseException as error:  # noqa: BLE001 - even `sys.exit` needs a message
            host.log(host.Level.ERROR, describe(error))
            os.abort()
        if log.pending:
            log.end_line()
        return result

    return call


def no_files(*_args: object, **_kwargs: object) -> NoReturn:
    raise PermissionError("a plugin cannot open files")


def moment(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else EPOCH + timedelta(microseconds=microseconds)


def checked(name: str, value: T, kind: type) -> T:
    """The runtime traps on a value of the wrong type, and does not say which."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be of type {kind.__name__}, not {value!r}")
    return value


def optional(name: str, value: T, kind: type) -> T:
    return value if value is None else checked(name, value, kind)


def routing(reply: sigsift.Opinion | sigsift.Finding) -> tuple[str | None, str | None, int | None]:
    priority = optional("priority", reply.priority, int)
    if priority is not None and not -(2**31) <= priority < 2**31:
        raise ValueError(f"the priority {priority} does not fit in 32 bits")
    return optional("category", reply.category, str), optional("owner", reply.owner, str), priority


def lower_field(name: str, value: object) -> tuple[str, str]:
    if not isinstance(value, str | int | float):
        kind = type(value).__name__
        raise TypeError(f'the field "{name}" must be a string, number or boolean, not {kind}')
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return checked("a field's name", name, str), text


def lower_opinion(opinion: sigsift.Opinion) -> types.Opinion:
    checked("the result of on_hit", opinion, sigsift.Opinion)
    fields = checked("fields", opinion.fields, Mapping)
    return types.Opinion(
        [checked("a label", label, str) for label in checked("labels", opinion.labels, list)],
        [lower_field(name, value) for name, value in fields.items() if value is not None],
        *routing(opinion),
        optional("dismissed", opinion.dismissed, str),
    )


def lower_finding(finding: sigsift.Finding) -> types.Finding:
    checked("each result of finish", finding, sigsift.Finding)
    return types.Finding(
        checked("id", finding.id, str),
        checked("summary", finding.summary, str),
        types.Role[finding.role.upper()],
        *routing(finding),
        [types.Evidence(hit.path, hit.line) for hit in finding.evidence],
    )


def outcome(value: types.RunOutcome | types.TestOutcome) -> Any:
    return value.name.lower()


class Classifier(exports.Classifier):
    def configure(self, settings: str) -> None:
        global state
        log.connected = True
        # Reaching for a file would trap without a word. These make it an ordinary exception.
        builtins.open = io.open = no_files
        sys.meta_path.remove(PathFinder)
        try:
            state = State(sigsift.exported[0](json.loads(settings)))
        except BaseException as error:
            raise Err(describe(error)) from error
        log.end_line()

    def enter_run(self, run: types.Run) -> None:
        state.run = sigsift.Run(
            run.id, run.job, run.build, moment(run.started), outcome(run.outcome)
        )

    def enter_place(self, place: types.Place) -> None:
        state.path, state.step, test = place.path, place.step, place.test
        state.test = sigsift.Test(test.name, outcome(test.outcome)) if test else None

    def add_signature(self, signature: types.Signature) -> None:
        state.signatures.append(signature)

    @reported
    def on_hit(self, hit: types.Hit) -> types.Opinion | None:
        signature = state.signatures[hit.signature]
        text, *values = hit.text.rsplit("\r", len(signature.captures))
        groups = zip(signature.captures, values, strict=True)
        opinion = state.plugin.on_hit(
            sigsift.Hit(
                signature.id,
                text,
                {name: value[1:] for name, value in groups if value},
                state.path,
                hit.line,
                moment(hit.time),
                state.step,
                state.test,
                hit.context.before if hit.context else [],
                hit.context.after if hit.context else [],
                state.run,
            )
        )
        return None if opinion is None else lower_opinion(opinion)

    @reported
    def finish(self) -> list[types.Finding]:
        findings: Iterable[sigsift.Finding] = state.plugin.finish(state.run) or ()
        return [lower_finding(finding) for finding in findings]
