"""What every benchmark shares: a scratch repository, interleaved timing and one table."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    """The largest resident size among the command and the children that it waited for."""


def measure(command: Command, cwd: Path, env: Mapping[str, str], given: Path, log: Path) -> tuple[int, Cost]:
    with given.open() as source, log.open("w") as sink:
        start = time.perf_counter()
        # Linux shares a busy machine out by session, and each sandboxed run has one of its own.
        child = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=source, stdout=sink, stderr=sink, start_new_session=True
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    return child.returncode, Cost(seconds, usage.ru_maxrss / 1024)


@dataclass(frozen=True)
class Bench:
    starter: Executor
    """A process that stays small, because a child's peak memory starts from its parent's."""
    shipmoor: Path
    scratch: Path
    scale: int
    """1 for the usual size, 10 for ten times that."""

    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if name != "CI"}
        folders = {"SHIPMOOR_CACHE_DIR": "cache", "SHIPMOOR_STATE_DIR": "state"}
        return inherited | {name: str(self.scratch / folder) for name, folder in folders.items()}

    def repository(self, name: str, files: Mapping[str, str]) -> Path:
        root = self.scratch / name
        root.mkdir()
        self.run(["git", "init", "-q", "-b", "main"], root)
        self.commit(root, files, "Start")
        return root

    def write(self, root: Path, files: Mapping[str, str]) -> None:
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)

    def commit(self, root: Path, files: Mapping[str, str], message: str) -> None:
        self.write(root, files)
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
        self.run([*git, "add", "-A"], root)
        self.run([*git, "commit", "-q", "-m", message], root)

    def run(self, command: Command, cwd: Path, stdin: str = "", exits: int = 0) -> Cost:
        """Run a command to its end. Any exit code but `exits` stops the benchmark."""
        given, log = self.scratch / "stdin", self.scratch / "output"
        given.write_text(stdin)
        code, cost = self.starter.submit(measure, command, cwd, self.environment(), given, log).result()
        if code != exits:
            raise SystemExit(f"{command} exited {code}:\n{log.read_text()[-4000:]}")
        return cost

    def last_output(self) -> str:
        return (self.scratch / "output").read_text()

    def compare(self, rounds: int, *jobs: Callable[[], Cost]) -> list[Cost]:
        """Each job's median time and highest peak. Jobs take turns, after one round to warm up."""
        table = [[job() for job in jobs] for _ in range(rounds + 1)][1:]
        return [
            Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_mb for cost in costs))
            for costs in zip(*table, strict=True)
        ]

    def report(self, work: str, ours: Cost, against: tuple[str, Cost] | None = None, note: str = "") -> None:
        cells = [work, f"{ours.seconds * 1000:,.0f} ms", f"{ours.peak_mb:.0f} MB", "", "", note]
        if against:
            name, theirs = against
            cells[3:5] = [f"{name}: {theirs.seconds * 1000:,.0f} ms", f"{ours.seconds / theirs.seconds:.2f}"]
        print("| " + " | ".join(cells) + " |", flush=True)
