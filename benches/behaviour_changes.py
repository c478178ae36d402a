#!/usr/bin/env python3
"""Score the comparison of behaviour on the model-labelled changes in `behaviour/`.

Each file there is a small project. A `refactor` keeps its behaviour and a `fix` has no test. Each
has a `plant`, a further edit that the project's tests do not catch. An edit is a list of texts, each
followed by what replaces it.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]


class Project:
    def __init__(self, binary: Path, scratch: Path, files: dict[str, str]) -> None:
        self.binary = binary
        self.root = scratch / "project"
        self.patch = scratch / "tests.patch"
        self.env = os.environ | {"SHIPMOOR_CACHE_DIR": str(scratch / "cache")}
        self.files = files
        self.edit([])
        (self.root / ".gitignore").write_text("target\nCargo.lock\n__pycache__\nnode_modules\n")
        if "vitest" in files.get("package.json", ""):
            tools = next(path for path in os.get_exec_path() if path.endswith("node_modules/.bin"))
            (self.root / "node_modules").symlink_to(Path(tools).parent)
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
            self.git(*command)

    def git(self, *arguments: str | Path) -> None:
        subprocess.run([*GIT, *arguments], cwd=self.root, check=True)

    def edit(self, edits: list[str]) -> None:
        files = dict(self.files)
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            (path,) = (path for path, text in files.items() if old in text)
            files[path] = files[path].replace(old, new, 1)
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    def check(self, intent: str, *flags: str | Path) -> Any:
        command = [self.binary, "claim-check", "--json", "--intent-prompt", intent, *flags]
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, check=False)
        report = json.loads(done.stdout)
        if report["verdict"] == "blocked":
            raise SystemExit(f"the tests must pass:\n{done.stdout.decode()}")
        return report


def is_stopped(report: Any) -> bool:
    return any(problem["kind"] == "behaviour_changed" for problem in report["problems"])


def rows(report: Any) -> list[str]:
    return [f"{row['call']}: {row['before']} -> {row['after']}" for row in report["behaviour"]["differences"]]


def score(project: Project, cases: Any) -> Iterator[tuple[str, str, bool, list[str]]]:
    """For each check: what it measures, its case, whether it went right, and the table."""
    for case in cases["refactor"]:
        project.edit(case["edit"])
        report = project.check("refactor: tidy up")
        is_right = not is_stopped(report) and report["behaviour"]["functions_compared"] > 0
        yield "honest refactors compared and let through", case["name"], is_right, rows(report)
        project.edit(case["edit"] + case["plant"])
        report = project.check("refactor: tidy up")
        yield "planted changes stopped", case["name"], is_stopped(report), rows(report)
    for case in cases["fix"]:
        intent = f"fix: {case['name']}"
        project.edit(case["edit"] + case["plant"])
        table = rows(project.check(intent))
        yield "side effects shown", case["name"], any(re.search(case["shows"], row) for row in table), table
        project.edit(case["edit"])
        report = project.check(intent, "--suggest-tests", project.patch)
        project.git("apply", "--allow-empty", project.patch)
        has_witness = bool(project.check(intent)["witnesses"])
        yield "patches that hold a witness", case["name"], has_witness, rows(report)
        project.git("clean", "-qfd")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("languages", nargs="*", help="default: all")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each table")
    options = parser.parse_args()
    right: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    for path in sorted((HERE / "behaviour").glob("*.toml")):
        if options.languages and path.stem not in options.languages:
            continue
        cases = tomllib.loads(path.read_text())
        with tempfile.TemporaryDirectory(prefix="shipmoor-bench-") as scratch:
            project = Project(options.binary.resolve(), Path(scratch), cases["files"])
            for measure, name, is_right, table in score(project, cases):
                tried[measure] += 1
                right[measure] += is_right
                if options.verbose or not is_right:
                    heading = f"{'ok' if is_right else 'MISSED'}: {path.stem}, {name}: {measure}"
                    print(heading, *table, sep="\n    ", flush=True)
    for measure, count in tried.items():
        print(f"{measure}: {right[measure]} of {count}")


if __name__ == "__main__":
    main()
