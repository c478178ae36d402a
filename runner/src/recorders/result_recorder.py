"""Writes test results as JSON lines beside this file, and says which tests were asked for."""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Any, Iterable

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "orders.json"), encoding="utf-8") as orders_file:
    ORDERS = json.load(orders_file)
SELECTION: dict[str, list[str]] = ORDERS["selection"]["by_path"]
with open(os.path.join(HERE, "left_out.json"), encoding="utf-8") as left_out_file:
    LEFT_OUT = {path[len(ORDERS["root"]) + 1 :] for path in json.load(left_out_file)}

# Tests patch `open`, `os.write` and `json`, and may do so while a result is written.
_write, _encode = os.write, json.JSONEncoder().encode
_environ = os.environ
_IS_TRACED = "SHIPMOOR_TRACE" in os.environ
_events = os.open(os.path.join(HERE, "events.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def emit(event: str, **fields: Any) -> None:
    text = _encode({"event": event, **fields})
    _write(_events, text.encode() + b"\n")


def announce(test_id: str) -> None:
    """Name the running test to traced code and its child processes; an empty id between tests."""
    if _IS_TRACED:
        _environ["SHIPMOOR_TEST"] = "\t" + re.sub(r"[\t\r\n\0]", " ", printable(test_id))


def printable(text: str) -> str:
    """Without the lone surrogates that JSON readers refuse."""
    return text.encode("utf-8", "replace").decode()


def failed_parts(subtests: Iterable[tuple[str, bool]], has_failed_itself: bool) -> list[str]:
    """A label for each failure, from every subtest's description and whether it failed."""
    seen: dict[str, int] = {}
    labels = []
    for description, has_failed in subtests:
        # An object's address differs from run to run.
        label = re.sub(r" at 0x[0-9a-f]+", "", printable(description))
        seen[label] = seen.get(label, 0) + 1
        if has_failed:
            labels.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    if seen and has_failed_itself:
        labels.append("outside its subtests")
    return labels


def from_root(path: str) -> str:
    prefix = ORDERS["root"] + os.sep
    return path[len(prefix) :] if path.startswith(prefix) else path


def _is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def reaches(path: str) -> bool:
    """Whether a file or folder can hold a selected test."""
    if path in LEFT_OUT:
        return False
    return any(_is_within(path, picked) or _is_within(picked, path) for picked in SELECTION)


def covers(path: str, names: Iterable[str]) -> bool:
    return path not in LEFT_OUT and any(
        _is_within(path, picked) and (not functions or any(name in functions for name in names))
        for picked, functions in SELECTION.items()
    )


def put_tree_first() -> None:
    """Make imports find the tree under test before an installed copy. Call it once the runner is imported."""
    sys.path.insert(0, os.getcwd())
    sources = ORDERS["sources"]
    if sources:
        installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
        sys.path.insert(next(installed, len(sys.path)), sources)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sources, os.environ.get("PYTHONPATH")]))
