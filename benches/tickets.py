#!/usr/bin/env python3
"""How often a ticket clears with nothing declared: done whole, and with one criterion left out.

It needs pytest and node on PATH. Flags after `--` go to `shipmoor claim-check`.
"""

import argparse
import json
import os
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

TEST_FILES = {"app.py": "test_app.py", "app.js": "app.test.js"}
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]


def write_project(ticket: dict[str, Any], is_whole: bool, root: Path) -> None:
    """Commit the old code, and leave the ticket's work as the working copy's change."""
    source = root / ticket["file"]
    test_file = root / TEST_FILES[ticket["file"]]
    root.mkdir()
    source.write_text(ticket["old"])
    test_file.write_text(ticket["old_tests"])
    for step in ("init -q", "add -A", "commit -qm Start"):
        subprocess.run([*GIT, *step.split()], cwd=root, check=True)

    code, tests = ticket["code"], ticket["tests"]
    if not is_whole:
        for old, new in ticket["without"]:
            code = code.replace(old, new)
        tests = [test for test in tests if ticket["leave_out"] not in test["criteria"]]
    source.write_text(code)
    test_file.write_text("\n\n".join([ticket["old_tests"], *(test["text"] for test in tests)]))


def check(options: argparse.Namespace, ticket: dict[str, Any], root: Path) -> dict[str, Any]:
    criteria = "".join(f"- {text}\n" for text in ticket["criteria"])
    intent = f"# {ticket['title']}\n\n## Acceptance criteria\n{criteria}"
    command = [options.binary.resolve(), "claim-check", "--changed", "--json", "--intent-prompt", intent]
    environment = os.environ | {"SHIPMOOR_CACHE_DIR": str(root.parent / "cache")}
    done = subprocess.run(
        [*command, *options.flags], cwd=root, env=environment, capture_output=True, check=False
    )
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the build of shipmoor to measure")
    parser.add_argument("--tickets", type=Path, default=Path(__file__).with_suffix(".toml"))
    parser.add_argument("flags", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()

    tickets = tomllib.loads(options.tickets.read_text())["ticket"]
    for form, is_whole in (("whole", True), ("one left out", False)):
        cleared = 0
        for ticket in tickets:
            with tempfile.TemporaryDirectory() as scratch:
                root = Path(scratch, "project")
                write_project(ticket, is_whole, root)
                report = check(options, ticket, root)
            clears = report["exit_code"] == 0
            cleared += clears
            if clears != is_whole:
                results = [it["result"] for it in report["criteria"]]
                problems = [it["message"] for it in report["problems"] if it["effect"] != "gap"]
                print(f"wrong: {ticket['title']}, {form}: {results} {problems}", flush=True)
        print(f"{form}: {cleared} of {len(tickets)} exit 0")


if __name__ == "__main__":
    main()
