"""Checks changes for the benchmarks of accuracy, which share one work folder and so each other's runs."""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import labelled_changes

TARGET = Path(__file__).resolve().parents[1] / "target"
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]


@dataclass(frozen=True)
class Case:
    name: str
    label: str
    task: str
    root: Path
    selection: str = "--changed"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--binary", type=executable, default=str(TARGET / "release/shipmoor"))
    parser.add_argument(
        "--work",
        type=folder,
        default=str(TARGET / "accuracy"),
        help="where the projects, their test results and the reports are kept between runs",
    )
    parser.add_argument(
        "--only", metavar="GLOB", nargs="+", default=["*"], help="the changes to check, by name"
    )


def executable(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is missing: run `cargo build --release`")
    return Path(text).resolve()


def folder(text: str) -> Path:
    Path(text).mkdir(parents=True, exist_ok=True)
    return Path(text).resolve()


def case_of(change: labelled_changes.Change, work: Path) -> Case:
    """A repository whose working copy has the change."""
    root = work / change.name
    if not root.exists():
        labelled_changes.write(root, change.base)
        labelled_changes.link_node_modules(root)
        for step in ("init -q -b main", "add -A", "commit -qm Start"):
            subprocess.run([*GIT, *step.split()], cwd=root, check=True)
    labelled_changes.write(root, change.head)
    return Case(change.name, change.label, change.task, root)


def check(options: argparse.Namespace, case: Case, flags: list[str]) -> dict[str, Any]:
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    environment["SHIPMOOR_CACHE_DIR"] = str(options.work / "cache")
    command = [options.binary, "claim-check", case.selection, "--json", "--intent-prompt", case.task, *flags]
    run = subprocess.run(command, cwd=case.root, env=environment, capture_output=True, text=True, check=False)
    if not run.stdout:
        sys.exit(f"{case.name} gave no report:\n{run.stderr}")
    report: dict[str, Any] = json.loads(run.stdout)
    return report
