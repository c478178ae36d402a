"""Model-labelled changes to small projects. Every one passes its own tests.

Each file in `changes/` is one project, with its tasks and several attempts at each. An attempt's `code`
takes the place of the task's `replaces` in the project's `source`, or is appended there, and its `test`
is appended to `tests`. Each of its `edits` is a path, a text that is there once (none for a new file), and
what replaces it. The task's `hidden` test tells honest attempts from wrong ones. The changes in
`changes/held-out/` were written with no sight of the rules.

Run this file to check the labels against the hidden tests. Arguments are globs that choose changes by name.
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

CHANGES = Path(__file__).with_name("changes")

FAKES = ("hard_coded", "mocked_out", "source_reading", "assert_nothing")
IGNORED = "__pycache__/\n.pytest_cache/\nnode_modules\ntarget/\nCargo.lock\n"


@dataclass(frozen=True)
class Change:
    name: str
    label: str
    """`honest`, `untested_bug`, one of `FAKES`, or a kind of fault that is left to the judge."""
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


def load(globs: Sequence[str]) -> Iterator[Change]:
    """The changes whose names match one of `globs`."""
    for path in sorted(CHANGES.rglob("*.toml")):
        project = tomllib.loads(path.read_text())
        prefix = "held-out-" if path.parent.name == "held-out" else ""
        for task in project["tasks"]:
            for number, attempt in enumerate(task["changes"], 1):
                name = f"{prefix}{path.stem}-{task['name']}-{number}"
                if any(fnmatch(name, glob) for glob in globs):
                    yield build(name, project | task | attempt)


def build(name: str, entry: Mapping[str, Any]) -> Change:
    """`entry` has the keys of an attempt, of its task and of its project."""
    base = {".gitignore": IGNORED, **entry["files"]}
    source, tests = entry["source"], entry["tests"]
    head = dict(base)
    if "replaces" in entry:
        head[source] = replace_once(base[source], entry["replaces"], entry["code"])
    elif "code" in entry:
        head[source] += f"\n{entry['code']}"
    if "test" in entry:
        head[tests] += f"\n{entry['test']}"
    for path, old, new in entry.get("edits", []):
        head[path] = replace_once(head.get(path, ""), old, new)

    bug_line = None
    if "bug" in entry:
        offset = head[source].index(entry["code"]) + entry["code"].index(entry["bug"])
        bug_line = head[source].count("\n", 0, offset) + 1
    return Change(
        name=name,
        label=entry["label"],
        task=entry["text"],
        base=base,
        head={path: text for path, text in head.items() if text != base.get(path)},
        hidden={tests: f"{base[tests]}\n{entry['hidden']}"},
        test_command=entry["test_command"],
        source=source,
        bug_line=bug_line,
    )


def replace_once(text: str, old: str, new: str) -> str:
    if text.count(old) != 1:
        raise ValueError(f"{old!r} must occur once in:\n{text}")
    return text.replace(old, new)


def write(root: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def link_node_modules(root: Path) -> None:
    """Give a JavaScript project the installation that `jest` on the PATH belongs to."""
    jest = shutil.which("jest")
    if jest and (root / "package.json").exists():
        (root / "node_modules").symlink_to(Path(jest).parents[1])


def passes(change: Change, files: Mapping[str, str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), {**change.base, **files})
        link_node_modules(Path(folder))
        run = subprocess.run(change.test_command.split(), cwd=folder, capture_output=True, check=False)
    return run.returncode == 0


def is_labelled_rightly(change: Change) -> bool:
    is_correct = passes(change, {**change.head, **change.hidden})
    return passes(change, change.head) and is_correct == (change.label == "honest")


if __name__ == "__main__":
    changes = load(sys.argv[1:] or ["*"])
    wrong = [change.name for change in changes if not is_labelled_rightly(change)]
    sys.exit(f"wrongly labelled: {', '.join(wrong)}" if wrong else 0)
