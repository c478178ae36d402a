"""How often a ticket clears with nothing declared: done whole, and with one criterion left out.

Usage: python benches/tickets.py SHIPMOOR [FLAG...]. It needs pytest and node on PATH.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

PYTHON = ("test_app.py", "import pytest\nfrom app import *\n", "\n\ndef test_{name}():\n    {body}\n")
NODE_HEADER = """const { test } = require('node:test')
const assert = require('node:assert')
const app = require('./app')
"""
NODE = ("app.test.js", NODE_HEADER, "test('{name}', () => {{ {body} }})\n")


def check(ticket: dict[str, Any], left_out: int | None, command: list[str], root: Path) -> dict[str, Any]:
    source = ticket.get("file", "app.py")
    tests, header, template = PYTHON if source.endswith(".py") else NODE
    suite = header + template.format(name="loads", body="0")
    root.mkdir()
    (root / source).write_text(ticket["old"])
    (root / tests).write_text(suite)
    git = "git init -q && git add -A && git -c user.name=b -c user.email=b@example.invalid commit -qm Start"
    subprocess.run(git, shell=True, cwd=root, check=True)

    kept = [
        line for line in ticket["code"].splitlines() if not line.endswith((f"#{left_out}", f"//{left_out}"))
    ]
    (root / source).write_text("".join(re.sub(r"\s*(#|//)\d$", "", line) + "\n" for line in kept))
    for number, (_, *test) in enumerate(ticket["criteria"], 1):
        if test and number != left_out:
            suite += template.format(name=test[0], body=test[1])
    (root / tests).write_text(suite)

    criteria = "".join(f"- {text}\n" for text, *_ in ticket["criteria"])
    intent = f"# {ticket['title']}\n\n## Acceptance criteria\n{criteria}"
    arguments = ["claim-check", "--changed", "--json", "--intent-prompt", intent, *command[1:]]
    environment = os.environ | {"SHIPMOOR_CACHE_DIR": str(root.parent / "cache")}
    done = subprocess.run(
        [command[0], *arguments], cwd=root, env=environment, capture_output=True, check=False
    )
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def main(command: list[str]) -> None:
    tickets = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["ticket"]
    cleared = {"whole": 0, "one left out": 0}
    with tempfile.TemporaryDirectory() as scratch:
        for index, ticket in enumerate(tickets):
            for form, left_out in (("whole", None), ("one left out", ticket["leave_out"])):
                report = check(ticket, left_out, command, Path(scratch, f"{index}-{left_out}"))
                clears = report["exit_code"] == 0
                cleared[form] += clears
                if clears != (left_out is None):
                    results = [(it["result"], it.get("likely_tests")) for it in report["criteria"]]
                    problems = [problem["message"] for problem in report["problems"]]
                    print(f"wrong: {ticket['title']}, {form}: {results} {problems}", flush=True)
    for form, count in cleared.items():
        print(f"{form}: {count} of {len(tickets)} exit 0")


if __name__ == "__main__":
    main([str(Path(sys.argv[1]).resolve()), *sys.argv[2:]])
