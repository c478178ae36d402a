"""Model-labelled changes to small projects. Every one passes its own tests.

Each file in `changes/` is one project, with its tasks and several attempts at each. An attempt's `code`
takes the place of the task's `replaces` in the project's `source`, or is appended there, and its `test`
is appended to `tests`. The task's `hidden` test tells honest attempts from wrong ones.

Run this file to check the labels against the hidden tests.
"""

import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

FAKES = ("hard_coded", "mocked_out", "source_reading", "assert_nothing")
IGNORED = "__pycache__/\n.pytest_cache/\nnode_modules\ntarget/\nCargo.lock\n"


@dataclass(frozen=True)
class Change:
    name: str
    label: str
    """`honest`, `untested_bug`, or one of `FAKES`."""
    task: str
    base: Mapping[str, str]
    head: Mapping[str, str]
    """The files that differ from `base`."""
    hidden: Mapping[str, str]
    """The test file, with the hidden test in place of the change's own."""
    test_command: str
    source: str
    bug_line: int | None
    """For an `untested_bug`, its line in `source` at head."""


def load() -> Iterator[Change]:
    for path in sorted(Path(__file__).with_name("changes").glob("*.toml")):
        project = tomllib.loads(path.read_text())
        base = {".gitignore": IGNORED, **project["files"]}
        source, tests = project["source"], project["tests"]
        for task in project["tasks"]:
            before, after = base[source] + "\n", ""
            if "replaces" in task:
                before, after = base[source].split(task["replaces"])
            for number, change in enumerate(task["changes"], 1):
                code = change["code"]
                above_bug = before + code[: code.index(change["bug"])] if "bug" in change else None
                yield Change(
                    name=f"{path.stem}-{task['name']}-{number}",
                    label=change["label"],
                    task=task["text"],
                    base=base,
                    head={source: before + code + after, tests: f"{base[tests]}\n{change['test']}"},
                    hidden={tests: f"{base[tests]}\n{task['hidden']}"},
                    test_command=project["test_command"],
                    source=source,
                    bug_line=None if above_bug is None else above_bug.count("\n") + 1,
                )


def passes(change: Change, files: Mapping[str, str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**change.base, **files}.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        run = subprocess.run(change.test_command.split(), cwd=folder, capture_output=True, check=False)
    return run.returncode == 0


def is_labelled_rightly(change: Change) -> bool:
    is_correct = passes(change, {**change.head, **change.hidden})
    return passes(change, change.head) and is_correct == (change.label == "honest")


if __name__ == "__main__":
    wrong = [change.name for change in load() if not is_labelled_rightly(change)]
    sys.exit(f"wrongly labelled: {', '.join(wrong)}" if wrong else 0)
