"""The capture `action` says what to do."""

import importlib
import sys
import time
from collections.abc import Iterator
from datetime import date

from sigsift import Finding, Hit, Opinion, Plugin, Run, Settings, export


def fail(hit: Hit) -> None:
    raise ValueError(f"cannot make sense of line {hit.line}")


@export
class Probe(Plugin):
    def __init__(self, settings: Settings) -> None:
        if not settings["owner"]:
            raise ValueError("the owner is empty")
        self.owner = settings["owner"]
        self.kept: list[Hit] = []

    def on_hit(self, hit: Hit) -> Opinion | None:
        match hit.captures["action"]:
            case "echo":
                fields = {
                    "captures": ",".join(f"{name}={text}" for name, text in hit.captures.items()),
                    "place": f"{hit.signature} {hit.path}:{hit.line} {hit.run.outcome}",
                    "text": "|".join([*hit.before, hit.text, *hit.after]),
                }
                return Opinion(fields=fields, owner=self.owner, priority=-7, dismissed="an echo")
            case "types":
                return Opinion(
                    fields={"none": None, "yes": True, "no": False, "zero": 0, "half": 0.5}
                )
            case "date":
                return Opinion(fields={"when": date(1970, 1, 1)})  # type: ignore[dict-item]
            case "print":
                print("line", hit.line)
                print("no line end", end="", file=sys.stderr)
            case "keep":
                self.kept.append(hit)
            case "throw":
                fail(hit)
            case "mistake":
                return Opinion(labels="one")  # type: ignore[arg-type]
            case "load":
                importlib.import_module("csv")
            case "clock":
                time.time()
        return None

    def finish(self, run: Run) -> Iterator[Finding]:
        if self.kept:
            yield Finding("kept", f"{len(self.kept)} hits", self.kept, role="signal", priority=3)
