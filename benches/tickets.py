#!/usr/bin/env python3
"""How often a ticket clears with nothing declared: done whole, and with one criterion left out.

It needs pytest, node and go on PATH. Flags after `--` go to `shipmoor claim-check`.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from checking import GIT
from labelled_changes import IGNORED, write

MANIFESTS = {
    ".py": {"pytest.ini": "[pytest]\npythonpath = .\n"},
    ".js": {"package.json": '{"type": "module", "scripts": {"test": "node --test"}}'},
    ".go": {"go.mod": "module example.test/app\n\ngo 1.22\n"},
}


def criteria_marked_in(text: str) -> set[int]:
    return {int(number) for mark in re.findall(r"@@if ([\d, ]+)", text) for number in mark.split(",")}


def forgettable(ticket: dict[str, Any]) -> list[int]:
    """The criteria that some form of the work leaves out."""
    if "forgetful" in ticket:
        return [ticket["forgetful"]["criterion"]]
    files = ticket.get("new", {}) | ticket.get("appended", {})
    code = [text for path, text in files.items() if "test" not in path and not path.endswith(".md")]
    return sorted(criteria_marked_in("".join(code)))


def without(forgotten: int | None, text: str) -> str:
    lines = []
    conditions: list[bool] = []
    for line in text.splitlines(keepends=True):
        mark = line.strip()
        if mark.startswith("@@if"):
            conditions.append(forgotten not in criteria_marked_in(mark))
        elif mark == "@@else":
            conditions[-1] = not conditions[-1]
        elif mark == "@@end":
            conditions.pop()
        elif all(conditions):
            lines.append(line)
    return "".join(lines)


def write_project(ticket: dict[str, Any], forgotten: int | None, root: Path) -> None:
    """Commit the old code, and leave the ticket's work as the working copy's change."""
    old = ticket["old"]
    language = next(Path(path).suffix for path in old if Path(path).suffix in MANIFESTS)
    write(root, {".gitignore": IGNORED, **MANIFESTS[language], **old})
    for step in ("init -q", "add -A", "commit -qm Start"):
        subprocess.run([*GIT, *step.split()], cwd=root, check=True)

    appended = {path: f"{old[path]}\n{text}" for path, text in ticket.get("appended", {}).items()}
    work = ticket.get("new", {}) | appended
    if forgotten is not None and "forgetful" in ticket:
        work = ticket["forgetful"]["new"]
    write(root, {path: without(forgotten, text) for path, text in work.items()})


def clears(options: argparse.Namespace, ticket: dict[str, Any], forgotten: int | None) -> bool:
    command = [options.binary.resolve(), "claim-check", "--changed", "--json", *options.flags]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        write_project(ticket, forgotten, root)
        environment = os.environ | {"SHIPMOOR_CACHE_DIR": str(Path(scratch, "cache"))}
        Path(scratch, "ticket.md").write_text(ticket["text"])
        command.append(f"--intent-file={scratch}/ticket.md")
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, check=False)
    report = json.loads(done.stdout)
    has_cleared = done.returncode == 0
    if has_cleared != (forgotten is None):
        title = ticket["text"].splitlines()[0]
        results = [it["result"] for it in report["criteria"]]
        problems = [it["message"] for it in report["problems"] if it["effect"] != "gap"]
        form = "whole" if forgotten is None else f"without {forgotten}"
        print(f"wrong: {title}, {form}: {results} {problems}", flush=True)
    return has_cleared


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the build of shipmoor to measure")
    parser.add_argument("tickets", type=Path, help="a file of benches/tickets/")
    parser.add_argument("flags", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()

    tickets = tomllib.loads(options.tickets.read_text())["ticket"]
    whole = [clears(options, ticket, None) for ticket in tickets]
    print(f"whole: {sum(whole)} of {len(whole)} exit 0")
    partial = [clears(options, ticket, number) for ticket in tickets for number in forgettable(ticket)]
    print(f"one left out: {sum(partial)} of {len(partial)} exit 0")


if __name__ == "__main__":
    main()
