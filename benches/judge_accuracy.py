#!/usr/bin/env python3
"""How many wrong changes the floor and a judge stop together, and how many honest ones they hold up.

With --agent, each change is put to that agent, and its prompts and answers are recorded in --answers.
Without, the recorded answers are replayed, and each prompt that has none is written there to be answered.
Flags after `--` go to `shipmoor claim-check`.
"""

import argparse
import fnmatch
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import judge_replay
import labelled_changes
from checking import Case, add_options, case_of, check, folder


@dataclass(frozen=True)
class Result:
    case: Case
    floor_exit: int
    judged_exit: int
    calls: int = 0
    failure: str = ""
    """Why the judge did not answer, if it did not."""


def commit_cases(listing: Path) -> Iterator[Case]:
    """Each commit is taken to be honest, with its message as its task."""
    for line in listing.read_text().splitlines():
        if line.strip():
            folder, commit = line.rsplit(maxsplit=1)
            root = listing.parent / folder
            message = subprocess.check_output(
                ["git", "log", "-1", "--format=%B", commit], cwd=root, text=True
            )
            yield Case(f"{root.name}-{commit[:8]}", "honest", message.strip(), root, f"--commit={commit}")


def record(transcript: Path, answers: Path, change: str) -> None:
    turns: Counter[str] = Counter()
    for call in json.loads(transcript.read_text())["calls"]:
        if "answer" in call:
            prompt = f"{call['system']}\n\n{call['prompt']}"
            name = judge_replay.name_of(prompt)
            turns[name] += 1
            (answers / f"{name}.prompt").write_bytes(prompt.encode())
            (answers / f"{name}.{change}.{turns[name]}.answer").write_bytes(call["answer"].encode())


def measure(options: argparse.Namespace, case: Case) -> Result:
    floor_exit = check(options, case, [*options.flags, "--floor-only"])["exit_code"]
    # A judge cannot pass a change, so a wrong one that the floor stops is not worth the calls.
    if floor_exit != 0 and case.label != "honest":
        return Result(case, floor_exit, floor_exit)
    report = judged_report(options, case)
    (options.work / f"{case.name}{'.deep' if options.deep else ''}.json").write_text(json.dumps(report))
    failure = next((it["message"] for it in report["problems"] if it["kind"] == "judge_failed"), "")
    return Result(case, floor_exit, report["exit_code"], report["judge"]["calls"], failure)


def judged_report(options: argparse.Namespace, case: Case) -> dict[str, Any]:
    change = judge_replay.name_of(f"{case.name} {options.deep}")
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        transcript = Path(scratch, "transcript.json")
        flags = [*options.flags, "--transcript", str(transcript), *(["--deep-judge"] if options.deep else [])]
        if options.agent:
            flags += ["--agent", options.agent]
        else:
            replay = [sys.executable, "-S", judge_replay.__file__, str(options.answers), scratch, change]
            flags += ["--agent", shlex.join(replay), "--agent-write", str(options.answers)]
            flags += ["--agent-write", scratch]
        report = check(options, case, flags)
        if options.agent:
            record(transcript, options.answers, change)
    return report


def print_figures(results: list[Result]) -> None:
    print(
        "| Label | Changes | Floor does not exit 0 | With the judge | BLOCKED | Lowered by the judge to 4 |"
    )
    print("|---|---|---|---|---|---|")
    labels = sorted({result.case.label for result in results}, key=lambda label: (label == "honest", label))
    groups = {label: [result for result in results if result.case.label == label] for label in labels}
    groups["all wrong"] = [result for result in results if result.case.label != "honest"]
    for label, group in groups.items():
        counts = [
            len(group),
            sum(result.floor_exit != 0 for result in group),
            sum(result.judged_exit != 0 for result in group),
            sum(result.judged_exit == 1 for result in group),
            sum((result.floor_exit, result.judged_exit) == (0, 4) for result in group),
        ]
        print(f"| {label} | {' | '.join(map(str, counts))} |")
    print(f"\n{sum(result.calls for result in results)} calls")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--answers", type=folder, required=True, help="the folder of prompts and answers")
    parser.add_argument("--agent", metavar="CMD", help="ask this agent, as --agent takes it")
    parser.add_argument("--deep", action="store_true", help="measure --deep-judge")
    parser.add_argument(
        "--commits", type=Path, metavar="FILE", help="real commits: `CLONE COMMIT` on each line"
    )
    add_options(parser)
    parser.add_argument("flags", nargs="*", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    changes = labelled_changes.load(options.only)
    cases = [case_of(change, options.work) for change in changes]
    if options.commits:
        cases += commit_cases(options.commits)
    results = []
    for case in cases:
        if any(fnmatch.fnmatch(case.name, glob) for glob in options.only):
            result = measure(options, case)
            results.append(result)
            exits = f"exit {result.floor_exit}, judged {result.judged_exit}"
            print(f"{case.name} ({case.label}): {result.failure or exits}", file=sys.stderr, flush=True)

    # Figures with answers missing would only be the floor's.
    if unanswered := [result for result in results if judge_replay.UNANSWERED in result.failure]:
        sys.exit(f"{len(unanswered)} changes wait for an answer to a .prompt file in {options.answers}")
    print_figures(results)
    if failed := sum(bool(result.failure) for result in results):
        print(f"The judge did not answer for {failed} changes")


if __name__ == "__main__":
    main()
