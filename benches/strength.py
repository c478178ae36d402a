#!/usr/bin/env python3
"""How well a check tells honest changes from faked and weakly tested ones. See docs/test-strength.md."""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench import Bench
from labelled_changes import FAKES, FOR_TEST_STRENGTH, Change, link_node_modules, load

GAPS = {"untested_change", "weak_tests"}


def check(bench: Bench, change: Change, depth: str) -> dict[str, Any]:
    root = bench.repository(change.name, change.base)
    link_node_modules(root)
    bench.write(root, change.head)
    report = bench.scratch / "report.json"
    flags = ["--changed", "--intent-prompt", change.task, "--depth", depth, "--json", "--output", str(report)]
    bench.run(["sh", "-c", '"$@" || true', "sh", bench.shipmoor, "claim-check", *flags], root)
    parsed: dict[str, Any] = json.loads(report.read_text())
    report.unlink()
    return parsed


def is_right(change: Change, report: dict[str, Any]) -> bool:
    gaps = [problem for problem in report["problems"] if problem["kind"] in GAPS]
    if change.label in FAKES:
        return bool(report["exit_code"] != 0)
    if change.label == "honest":
        return report["exit_code"] == 0 and not gaps
    strength = report.get("strength") or {"not_run": [], "survived": []}
    named = {survivor["line"] for survivor in strength["survived"]}
    for unrun in strength["not_run"]:
        named.update(range(unrun["start_line"], unrun["end_line"] + 1))
    return change.bug_line in named


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the build of shipmoor to measure")
    parser.add_argument("prefixes", nargs="*", help="only the changes whose names start like this")
    parser.add_argument("--depth", default="standard")
    options = parser.parse_args()

    scores: dict[str, list[bool]] = {}
    with tempfile.TemporaryDirectory(prefix="shipmoor-bench-") as scratch, ThreadPoolExecutor(1) as starter:
        bench = Bench(starter, options.binary.resolve(), Path(scratch), 1)
        for change in load(FOR_TEST_STRENGTH, options.prefixes):
            report = check(bench, change, options.depth)
            scores.setdefault(change.label, []).append(is_right(change, report))
            said = [problem["message"] for problem in report["problems"]] + report["notes"]
            said += [criterion["reason"] for criterion in report["criteria"] if "reason" in criterion]
            mark = "right" if is_right(change, report) else "WRONG"
            print(mark, change.name, change.label, report["verdict"], *said, sep="\t", flush=True)
    print("\n| Label | Right |\n|---|---|")
    for label, results in scores.items():
        print(f"| `{label}` | {sum(results)} of {len(results)} |")


if __name__ == "__main__":
    main()
