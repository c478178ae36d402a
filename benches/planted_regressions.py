#!/usr/bin/env python3
"""Count the regressions that `--affected` misses, in clones of real projects whose packages are installed.

A regression is a source file made to fail. It is missed if `--affected` leaves out any test file that
would meet it. Which those are comes from the project's own tools, which run outside the sandbox:

    pytest   the functions that each test file calls in one traced run; each function counts
    vitest   the modules that Vitest loads for each test file
    go       the packages that `go list` builds into each package's tests
    cargo    the workspace's packages that `cargo metadata` builds into each package's tests
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

Regressions = dict[Path, list[set[Path]]]
"""For each source file, the test files that catch each regression in it."""

PYTEST_TRACER = """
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

VITEST_IMPORTS = """
import { createVitest } from 'vitest/node'
const vitest = await createVitest('test', { watch: false, coverage: { enabled: false } })
const pairs = []
for (const spec of await vitest.globTestSpecifications()) {
  const modules = await vitest.specifications.getTestDependencies(spec).catch(() => [])
  pairs.push(...[...modules].map((module) => [spec.moduleId, module]))
}
process.stdout.write('\\n' + JSON.stringify(pairs), () => process.exit(0))
"""


def output(command: list[str], root: Path, **variables: str) -> str:
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **variables}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, check=False)
    if not done.stdout:
        raise SystemExit(f"{command[0]} printed nothing in {root}:\n{done.stderr[-2000:]}")
    return done.stdout


def one_a_file(pairs: Iterator[tuple[Path, Path]]) -> Regressions:
    tests_of: dict[Path, set[Path]] = defaultdict(set)
    for test, source in pairs:
        tests_of[source].add(test)
    return {source: [tests] for source, tests in tests_of.items()}


def with_pytest(root: Path) -> Regressions:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "tracer.py").write_text(PYTEST_TRACER)
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "tracer"]
        output(command, root, PYTHONPATH=f"{scratch}:src", CALLS=f"{scratch}/calls")
        calls = json.loads(Path(scratch, "calls").read_text())
    callers: dict[Path, dict[int, set[Path]]] = defaultdict(lambda: defaultdict(set))
    for test, file, line in calls:
        callers[Path(file)][line].add(Path(test))
    return {file: list(functions.values()) for file, functions in callers.items()}


def with_vitest(root: Path) -> Regressions:
    printed = output(["node", "--input-type=module", "-e", VITEST_IMPORTS], root)
    return one_a_file((Path(test), Path(module)) for test, module in json.loads(printed.splitlines()[-1]))


def with_go(root: Path) -> Regressions:
    fields = "{{.ImportPath}}|{{.Dir}}|{{join .GoFiles `,`}}|{{join .Deps `,`}}"
    rows = [
        line.split("|") for line in output(["go", "list", "-test", "-f", fields, "./..."], root).splitlines()
    ]
    files = {name: [Path(folder, file) for file in names.split(",")] for name, folder, names, _ in rows}
    return one_a_file(
        (test, source)
        for name, folder, _, packages in rows
        if name.endswith(".test")
        for test in Path(folder).glob("*_test.go")
        for package in packages.split(",")
        for source in files.get(package, [])
    )


def with_cargo(root: Path) -> Regressions:
    metadata = json.loads(output(["cargo", "metadata", "--no-deps", "--format-version=1"], root))
    packages = {package["name"]: package for package in metadata["packages"]}

    def built_into(name: str, is_tested: bool) -> Iterator[str]:
        yield name
        for dependency in packages[name]["dependencies"]:
            is_local = "path" in dependency and dependency["name"] in packages
            if is_local and (is_tested or dependency["kind"] != "dev"):
                yield from built_into(dependency["name"], False)

    def roots(name: str, wanted: Callable[[list[str]], bool]) -> list[Path]:
        return [Path(target["src_path"]) for target in packages[name]["targets"] if wanted(target["kind"])]

    return one_a_file(
        (test, source)
        for name in packages
        for test in roots(name, lambda kinds: kinds in (["lib"], ["bin"], ["test"]))
        for dependency in set(built_into(name, True))
        for library in roots(dependency, lambda kinds: kinds in (["lib"], ["proc-macro"]))
        for source in library.parent.rglob("*.rs")
    )


TOOLS = {"pytest": with_pytest, "vitest": with_vitest, "go": with_go, "cargo": with_cargo}


def left_out_after_editing(shipmoor: Path, root: Path, source: Path) -> set[Path]:
    original = source.read_bytes()
    source.write_bytes(original + b"\nplanted_regression()\n")
    flags = ["--changed", "--affected", "--intent", "refactor: tidy", "--plan", "--json"]
    try:
        plan = json.loads(output([str(shipmoor), "claim-check", *flags], root))
    finally:
        source.write_bytes(original)
    return {root / file for run in plan["runs"] for file in run.get("left_out", [])}


def measure(shipmoor: Path, root: Path, regressions: Regressions, most_files: int) -> Iterator[str]:
    tracked = {root / path for path in output(["git", "ls-files"], root).splitlines()}
    test_files = {test for each in regressions.values() for tests in each for test in tests} & tracked
    sources = sorted((regressions.keys() & tracked) - test_files)
    sources = random.Random(0).sample(sources, min(most_files, len(sources)))
    missed = 0
    shares = []
    for source in sources:
        # The choice depends only on which file is edited, so one plan answers for all its regressions.
        left_out = left_out_after_editing(shipmoor, root, source)
        for lost in filter(None, (tests & left_out for tests in regressions[source])):
            missed += 1
            yield f"an edit to {source.relative_to(root)} leaves out {min(lost).relative_to(root)}"
        shares.append(len(test_files - left_out) / len(test_files))
    count = sum(len(regressions[source]) for source in sources)
    yield f"{count} regressions, {missed} missed; median share of test files run {statistics.median(shares):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("tool", choices=TOOLS)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--files", type=int, default=100, help="the most files to edit in each clone")
    options = parser.parse_args()
    for clone in map(Path.resolve, options.clones):
        for line in measure(options.binary.resolve(), clone, TOOLS[options.tool](clone), options.files):
            print(f"{clone.name}: {line}", flush=True)


if __name__ == "__main__":
    main()
