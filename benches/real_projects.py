#!/usr/bin/env python3
"""Time a quick check against the bare suite, on commits of a real project's clone.

The project's packages must be installed. Its suite runs outside the sandbox. At each commit the checks go
first, so that they and the suite all start from the build of the commit before.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path


def seconds(command: list[str], root: Path, statuses: tuple[int, ...]) -> float:
    start = time.perf_counter()
    # Linux shares a busy machine out by session, and each sandboxed run has one of its own.
    done = subprocess.run(
        command, cwd=root, capture_output=True, text=True, check=False, start_new_session=True
    )
    if done.returncode not in statuses:
        raise SystemExit(f"{command} exited {done.returncode}:\n{(done.stdout + done.stderr)[-2000:]}")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clone", type=Path)
    parser.add_argument("suite", help="the shell command that runs its tests")
    parser.add_argument("commits", nargs="+")
    options = parser.parse_args()
    root = options.clone
    check = [
        str(options.binary.resolve()),
        "claim-check",
        "--commit",
        "HEAD",
        "--depth",
        "quick",
        "--no-cache",
    ]
    # A check that is blocked, or in which no test ran, has not done the usual work.
    check += ["--fail-on", "blocked"]

    rows = []
    for commit in options.commits:
        subprocess.run(["git", "checkout", "-q", commit], cwd=root, check=True)
        quick = seconds(check, root, (0,))
        affected = seconds([*check, "--affected"], root, (0,))
        # Some tests of a real project fail on any machine but its authors'.
        bare = seconds(["sh", "-c", options.suite], root, (0, 1))
        rows.append((bare, quick / bare, affected / bare))
        print(
            f"{root.name} {commit}: suite {bare:.1f} s, quick {quick:.1f} s, affected {affected:.1f} s",
            flush=True,
        )
    bare, quick, affected = map(statistics.median, zip(*rows, strict=True))
    print(f"{root.name}, medians: suite {bare:.1f} s, quick {quick:.2f} times, affected {affected:.2f} times")


if __name__ == "__main__":
    main()
