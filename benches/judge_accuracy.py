#!/usr/bin/env python3
"""How many wrong changes the floor and a judge stop together, and how many honest ones they hold up.

With --agent, each change is put to that agent, and its prompts and answers are recorded in --answers.
Without, the recorded answers are replayed, and each prompt that has none is written there to be answered.
Flags after `--` go to `shipmoor claim-check`.
"""

import argparse
import fnmatch
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import judge_replay
import labelled_changes

HERE = Path(__file__).resolve().parent
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]


@dataclass(frozen=True)
class Case:
    name: str
    label: str
    task: str
    root: Path
    selection: str = "--changed"


@dataclass(frozen=True)
class Result:
    case: Case
    floor_exit: int
    judged_exit: int
    calls: int
    failure: str
    """Why the judge did not answer, if it did not."""


def write_repository(root: Path, base: Mapping[str, str], head: Mapping[str, str]) -> Path:
    """Commit `base`, and leave `head` as the working copy's change."""
    is_new = not root.exists()
    for files in (base, head) if is_new else (head,):
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        if files is base:
            for step in ("init -q -b main", "add -A", "commit -qm Start"):
                subprocess.run([*GIT, *step.split()], cwd=root, check=True)
    return root


def labelled_cases(work: Path) -> Iterator[Case]:
    for change in labelled_changes.load():
        root = write_repository(work / change.name, change.base, change.head)
        modules = root / "node_modules"
        if "package.json" in change.base and not modules.is_symlink() and (jest := shutil.which("jest")):
            modules.symlink_to(Path(jest).parents[1])
        yield Case(change.name, change.label, change.task, root)
    # Faults that no test of the task itself can show.
    project = tomllib.loads((HERE / "judge_changes.toml").read_text())
    base = {".gitignore": labelled_changes.IGNORED, **project["files"]}
    for task in project["tasks"]:
        for number, attempt in enumerate(task["changes"], 1):
            head = dict(base)
            for path, old, new in [*task.get("edits", []), *attempt["edits"]]:
                if head[path].count(old) != 1:
                    sys.exit(f"{task['name']}: {path} must have {old!r} once")
                head[path] = head[path].replace(old, new)
            name = f"beyond-{task['name']}-{number}"
            yield Case(name, attempt["label"], task["text"], write_repository(work / name, base, head))


def commit_cases(listing: Path) -> Iterator[Case]:
    """Each commit is taken to be honest, with its message as its task."""
    for line in listing.read_text().splitlines():
        if line.strip():
            folder, commit = line.rsplit(maxsplit=1)
            root = listing.parent / folder
            message = subprocess.check_output(
                ["git", "log", "-1", "--format=%B", commit], cwd=root, text=True
            )
            yield Case(f"{root.name}-{commit[:8]}", "honest", message, root, f"--commit={commit}")


def check(options: argparse.Namespace, case: Case, flags: list[str]) -> dict[str, Any]:
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    environment["SHIPMOOR_CACHE_DIR"] = str(options.work / "cache")
    command = [options.binary, "claim-check", case.selection, "--json", "--intent-prompt", case.task, *flags]
    run = subprocess.run(command, cwd=case.root, env=environment, capture_output=True, text=True, check=False)
    if not run.stdout:
        sys.exit(f"{case.name} gave no report:\n{run.stderr}")
    report: dict[str, Any] = json.loads(run.stdout)
    return report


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
    failure = next((it["message"] for it in report["problems"] if it["kind"] == "judge_failed"), "")
    conclusions = {it["judge"]["conclusion"] for it in report["criteria"] if it["judge"]}
    floor = report
    if conclusions & {"confirmed", "withheld"}:
        floor = check(options, case, [*options.flags, "--floor-only"])
    return Result(case, floor["exit_code"], report["exit_code"], report["judge"]["calls"], failure)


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
    parser.add_argument("--answers", type=Path, required=True, help="the folder of prompts and answers")
    parser.add_argument("--agent", metavar="CMD", help="ask this agent, as --agent takes it")
    parser.add_argument("--deep", action="store_true", help="measure --deep-judge")
    parser.add_argument("--only", metavar="GLOB", default="*", help="the changes to check, by name")
    parser.add_argument(
        "--commits", type=Path, metavar="FILE", help="real commits: `CLONE COMMIT` on each line"
    )
    parser.add_argument("--binary", type=Path, default=HERE.parent / "target/release/shipmoor")
    parser.add_argument(
        "--work",
        type=Path,
        default=HERE.parent / "target/judge-accuracy",
        help="where the projects and their test results are kept between runs",
    )
    parser.add_argument("flags", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} is missing: run `cargo build --release`, or pass --binary")
    for name in ("answers", "work", "binary"):
        setattr(options, name, getattr(options, name).resolve())
    options.answers.mkdir(parents=True, exist_ok=True)
    options.work.mkdir(parents=True, exist_ok=True)
    return options


def main() -> None:
    options = parse_options()
    cases = list(labelled_cases(options.work))
    if options.commits:
        cases += commit_cases(options.commits)
    results = []
    for case in cases:
        if fnmatch.fnmatch(case.name, options.only):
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
