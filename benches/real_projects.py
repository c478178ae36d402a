#!/usr/bin/env python3
"""Measure `--affected` on clones of real pytest projects. This runs their tests outside the sandbox.

`planted`: a regression is a function made to raise, and the tests that catch it are taken to be those
that call it in one traced run of the whole suite. It is missed if `--affected` leaves any of them out.

`commits`: the time of a quick check against the bare suite, as the median over the last commits.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

TRACER = """
import functools, json, os, sys, threading
import pytest
calls = set()

def note(test, frame, event, argument):
    calls.add((test, frame.f_code.co_filename, frame.f_code.co_firstlineno))

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    # A thread can outlive its test, and stays with the one that started it.
    trace = functools.partial(note, str(item.path))
    threading.settrace(trace)
    sys.settrace(trace)
    yield
    sys.settrace(None)

def pytest_sessionfinish():
    with open(os.environ["CALLS"], "w") as file:
        json.dump(list(calls), file)
"""
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
REFACTORING = ["claim-check", "--intent", "refactor: tidy", "--depth", "quick", "--json"]


def output(command: list[str], root: Path, **variables: str) -> str:
    environment = {**os.environ, "PYTHONPATH": "src", "PYTHONDONTWRITEBYTECODE": "1", **variables}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, check=False)
    return done.stdout


def planted(shipmoor: str, root: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "tracer.py").write_text(TRACER)
        output([*PYTEST, "-p", "tracer"], root, PYTHONPATH=f"{scratch}:src", CALLS=f"{scratch}/calls")
        calls = json.loads(Path(scratch, "calls").read_text())
    tracked = {str(root / path): path for path in output(["git", "ls-files", "*.py"], root).splitlines()}
    callers: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for test, file, line in calls:
        if test in tracked and file in tracked and "test" not in tracked[file]:
            callers[tracked[file]][line].add(tracked[test])
    test_files = {tracked[test] for test, _, _ in calls if test in tracked}

    missed = 0
    shares = []
    for path, functions in callers.items():
        # The choice depends only on which file is edited, so one plan answers for all its functions.
        original = (root / path).read_bytes()
        (root / path).write_bytes(original + b"\nraise AssertionError\n")
        try:
            plan = json.loads(output([shipmoor, *REFACTORING, "--changed", "--affected", "--plan"], root))
        finally:
            (root / path).write_bytes(original)
        left_out = {file for run in plan["runs"] for file in run.get("left_out", [])}
        missed += sum(1 for tests in functions.values() if tests & left_out)
        shares.append(len(test_files - left_out) / len(test_files))
    if not shares:
        return "no test called the project's code; install it and its test dependencies"
    count = sum(map(len, callers.values()))
    kept = statistics.median(shares)
    return (
        f"{count} regressions in {len(callers)} files, {missed} missed; median share of files run {kept:.2f}"
    )


def commits(shipmoor: str, root: Path, count: int) -> str:
    def seconds(command: list[str]) -> float:
        start = time.perf_counter()
        output(command, root)
        return time.perf_counter() - start

    check = [shipmoor, *REFACTORING, "--commit", "HEAD", "--no-cache"]
    rows = []
    for commit in output(["git", "log", "--no-merges", f"-{count}", "--format=%H", "*.py"], root).split():
        output(["git", "checkout", "-q", commit], root)
        bare = seconds(PYTEST)
        rows.append((bare, seconds(check) / bare, seconds([*check, "--affected"]) / bare))
        output(["git", "checkout", "-q", "-"], root)
    bare, quick, affected = map(statistics.median, zip(*rows, strict=True))
    return f"{len(rows)} commits, suite {bare:.1f} s: quick {quick:.2f}, affected {affected:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["planted", "commits"])
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=5)
    options = parser.parse_args()
    shipmoor = str(options.binary.resolve())
    for clone in map(Path.resolve, options.clones):
        if options.what == "planted":
            print(f"{clone.name}: {planted(shipmoor, clone)}", flush=True)
        else:
            print(f"{clone.name}: {commits(shipmoor, clone, options.commits)}", flush=True)


if __name__ == "__main__":
    main()
