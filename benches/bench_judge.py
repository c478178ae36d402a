"""The judge with a slow agent, and the masker on ordinary and on awkward text."""

import json
from functools import partial
from pathlib import Path

from bench import Bench

SOURCES = Path(__file__).resolve().parent.parent
CHECKS = json.dumps({"checks": [{"question": f"Is part {number} done?"} for number in range(3)]})
AGENT = f"""#!/bin/sh
prompt=$(cat)
sleep "$1"
case $prompt in *'"divergence"'*) echo '{{"divergence": false}}' ;; *) echo '{CHECKS}' ;; esac
"""
# Each is nothing but the strings that set a rule off, with no secret to take and no line break.
AWKWARD = ["token", "password=(", 'password="${', "sk-", "://a:", "-----BEGIN PRIVATE KEY-----", " -p"]


def run(bench: Bench) -> None:
    judge(bench)
    mask(bench)


def judge(bench: Bench) -> None:
    config = "tests:\n  suites: [{name: all, runner: command, command: 'true'}]\n"
    root = bench.repository("judged", {".shipmoor.yaml": config})
    files = 50 * bench.scale
    bench.write(root, {f"src/part{number}.txt": "total = total + 1\n" * 100 for number in range(files)})
    criteria = "".join(f"  - text: Payment step {number} is sensible\n" for number in range(5))
    bench.write(bench.scratch, {"acceptance.yaml": f"criteria:\n{criteria}", "agent.sh": AGENT})
    check = [str(bench.shipmoor), "claim-check", "--changed", "--acceptance", "../acceptance.yaml"]
    # A transcript turns off the cache of answers, and keeps that of the tests.
    check += ["--transcript", "../transcript.json"]
    floor, instant, slow = bench.compare(
        1,
        *(
            partial(bench.run, [*check, *flags], root, exits=4)
            for flags in (["--floor-only"], ["--agent", "sh ../agent.sh 0"], ["--agent", "sh ../agent.sh 1"])
        ),
    )
    work = f"judge 5 criteria of 3 questions, {files} files"
    bench.report(f"{work}, instant agent", instant, ("floor only", floor), "12 confined calls")
    bench.report(f"{work}, 1 s a call", slow, note="12 s if called in turn")


def mask(bench: Bench) -> None:
    size = 10_000_000 * bench.scale
    code = "".join(path.read_text() for path in sorted(SOURCES.glob("*/src/**/*.rs")))
    inputs = [("source code", code, size), ("source code on one line", code.replace("\n", " "), size)]
    inputs += [(f"`{unit}` repeated", unit, size // 10) for unit in AWKWARD]
    for name, unit, length in inputs:
        path = bench.scratch / "text"
        path.write_text(unit * (length // len(unit)))
        (cost,) = bench.compare(2, partial(bench.run, [bench.shipmoor, "mask", path], bench.scratch))
        megabytes = path.stat().st_size / 1e6
        bench.report(f"mask {megabytes:.0f} MB of {name}", cost, note=f"{megabytes / cost.seconds:.0f} MB/s")
