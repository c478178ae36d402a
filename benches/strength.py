#!/usr/bin/env python3
"""How well a check tells honest changes from faked and weakly tested ones. See docs/test-strength.md."""

import argparse
from typing import Any

import checking
from labelled_changes import FAKES, Change, load

GAPS = {"untested_change", "weak_tests"}
LABELS = (*FAKES, "untested_bug", "honest")
"""The other kinds of wrong change are left to the judge."""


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
    checking.add_options(parser)
    options = parser.parse_args()

    scores: dict[str, list[bool]] = {}
    for change in load(options.only):
        if change.label not in LABELS:
            continue
        report = checking.check(options, checking.case_of(change, options.work), ["--floor-only"])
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
