"""Writes test results as JSON lines beside this file, and says which tests were asked for."""

from __future__ import annotations

import gc
import json
import os
import re
import sys
from typing import Any, Iterable

HERE = os.path.dirname(os.path.abspath(__file__))


def _read(name: str) -> Any:
    with open(os.path.join(HERE, name), encoding="utf-8") as file:
        return json.load(file)


def _open_events() -> int:
    return os.open(os.path.join(HERE, "events.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


ORDERS: dict[str, Any] = _read("orders.json")
LEFT_OUT = {path[len(ORDERS["root"]) + 1 :] for path in _read("left_out.json")}

# Tests patch `open`, `os.write` and `json`, and may do so while a result is written.
_write, _encode = os.write, json.JSONEncoder().encode
_environ = os.environ
_IS_TRACED = "SHIPMOOR_TRACE" in os.environ
_events = _open_events()


def emit(event: str, **fields: Any) -> None:
    text = _encode({"event": event, **fields})
    _write(_events, text.encode() + b"\n")


def fork_for_each_run() -> None:
    """In a series, call this once the tests are loaded. It returns in a new child for each request."""
    global _events
    if not ORDERS["is_series"]:
        return
    # Or a collection in each child would copy every page.
    gc.freeze()
    with open(os.path.join(HERE, "steps"), encoding="ascii") as steps:
        for step in map(int, steps):
            status = 0
            # The first request only asks whether we are ready.
            if step > 1:
                child = os.fork()
                if child == 0:
                    ORDERS.update(_read("orders.json"))
                    _events = _open_events()
                    return
                _, ending = os.waitpid(child, 0)
                status = os.WEXITSTATUS(ending) if os.WIFEXITED(ending) else 128 + os.WTERMSIG(ending)
            with open(os.path.join(HERE, f"step-{step}.status"), "w", encoding="ascii") as answer:
                answer.write(f"{status}\n")
    os._exit(0)


def end_forked_run(status: int) -> None:
    """What the parent set up is for the next child too, so none may clean up."""
    if ORDERS["is_series"]:
        os._exit(status)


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


def _selection() -> dict[str, list[str]]:
    by_path: dict[str, list[str]] = ORDERS["selection"]["by_path"]
    return by_path


def picks_functions() -> bool:
    """Whether only some functions of each file are wanted."""
    return all(_selection().values())


def is_open_ended() -> bool:
    """Whether every test is wanted that is not left out by name."""
    return _selection() == {"": []}


def _is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def reaches(path: str) -> bool:
    """Whether a file or folder can hold a selected test."""
    if path in LEFT_OUT:
        return False
    return any(_is_within(path, picked) or _is_within(picked, path) for picked in _selection())


def covers(path: str, names: Iterable[str]) -> bool:
    return path not in LEFT_OUT and any(
        _is_within(path, picked) and (not functions or any(name in functions for name in names))
        for picked, functions in _selection().items()
    )


def put_tree_first() -> None:
    """Make imports find the tree under test before an installed copy. Call it once the runner is imported."""
    sys.path.insert(0, os.getcwd())
    sources = ORDERS["sources"]
    if sources:
        installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
        sys.path.insert(next(installed, len(sys.path)), sources)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sources, os.environ.get("PYTHONPATH")]))
