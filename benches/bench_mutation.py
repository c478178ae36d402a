"""The time for each mutant of one new function, beside mutmut, Stryker and cargo-mutants.

A tool that is not on PATH is left out. Stryker must be installed beside jest and its runner for jest.
"""

import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import Bench, Cost

ROUNDS = 3
# Grams, kilometres, whether it is express, and the fee.
CASES = [
    (500, 10, 0, 300),
    (1500, 10, 0, 460),
    (6000, 10, 0, 1200),
    (500, 150, 0, 450),
    (500, 10, 1, 900),
    (30000, 900, 1, 5000),
]
FEE = """fee(grams, km, express) {
    let cents = 300;
    if (grams > 1000) { cents += (grams - 700) / 5; }
    if (grams > 5000 && km < 100) { cents -= 160; }
    if (km >= 100) { cents += (km - 100) * 3; }
    if (express == 1) { cents = cents * 2 + 300; }
    if (cents > 5000) { return 5000; }
    return cents;
}
"""
FEE_IN_PYTHON = """def fee(grams, km, express):
    cents = 300
    if grams > 1000:
        cents += (grams - 700) / 5
    if grams > 5000 and km < 100:
        cents -= 160
    if km >= 100:
        cents += (km - 100) * 3
    if express == 1:
        cents = cents * 2 + 300
    if cents > 5000:
        return 5000
    return cents
"""


@dataclass(frozen=True)
class Peer:
    tool: str
    base: dict[str, str]
    change: dict[str, str]
    command: str
    count_pattern: str
    """Finds the number of mutants in what the command prints."""


def last_number(pattern: str, output: str) -> int:
    return int(re.findall(pattern, output)[-1])


def mutmut() -> Peer:
    test = "def test_fee_{}():\n    assert fee({}, {}, {}) == {}\n"
    tests = "".join(test.format(index, *case) for index, case in enumerate(CASES))
    settings = '[tool.pytest.ini_options]\npythonpath = ["src"]\n[tool.mutmut]\nsource_paths = ["src"]\n'
    return Peer(
        "mutmut",
        {"pyproject.toml": settings, "src/post.py": ""},
        {"src/post.py": FEE_IN_PYTHON, "tests/test_post.py": f"from post import fee\n{tests}"},
        "mutmut run; rm -r mutants",
        r"\d+/(\d+)",
    )


def stryker() -> Peer:
    test = "test('fee {}', () => expect(fee({}, {}, {})).toBe({}));\n"
    tests = "".join(test.format(index, *case) for index, case in enumerate(CASES))
    return Peer(
        "stryker",
        {"package.json": '{"scripts": {"test": "jest"}}', ".gitignore": "node_modules\n", "post.js": ""},
        {
            "post.js": f"function {FEE}module.exports = fee;\n",
            "post.test.js": f"const fee = require('./post');\n{tests}",
        },
        "stryker run --testRunner jest --mutate post.js --reporters dots",
        r"with (\d+) mutant",
    )


def cargo_mutants() -> Peer:
    code = FEE.replace("(grams, km, express)", "(grams: i32, km: i32, express: i32) -> i32")
    test = "#[test]\nfn fee_{}() {{ assert_eq!(post::fee({}, {}, {}), {}); }}\n"
    package = 'name = "post"\nversion = "0.1.0"\n'
    base = {
        "Cargo.toml": f'[package]\n{package}edition = "2021"\n',
        "Cargo.lock": f"version = 4\n[[package]]\n{package}",
        ".gitignore": "target\nmutants.*\n",
        "src/lib.rs": "",
    }
    change = {
        "src/lib.rs": "pub fn " + code.replace("let", "let mut"),
        "tests/post.rs": "".join(test.format(index, *case) for index, case in enumerate(CASES)),
    }
    command = "git show >mutants.diff; cargo mutants --in-diff mutants.diff || test $? = 2"
    return Peer("cargo-mutants", base, change, command, r"(\d+) mutants tested")


def compare(bench: Bench, peer: Peer, program: Path) -> None:
    root = bench.repository(peer.tool, peer.base)
    bench.commit(root, peer.change, "Add the fee of a parcel")
    if program.parent.name == ".bin":
        shutil.copytree(program.parents[1], root / "node_modules", symlinks=True)
    check = [str(bench.shipmoor), "claim-check", "--commit", "HEAD", "--no-cache", "--json", "--depth"]
    commands = [
        [*check, "quick"],
        [*check, "thorough"],
        ["sh", "-c", f"PATH=node_modules/.bin:$PATH; {peer.command}"],
    ]
    outputs = {}

    def timed(index: int) -> Cost:
        cost = bench.run(commands[index], root)
        outputs[index] = bench.last_output()
        return cost

    quick, thorough, theirs = bench.compare(ROUNDS, *(partial(timed, index) for index in range(3)))
    ours = last_number(r'"mutants_tried": *(\d+)', outputs[1])
    their_count = last_number(peer.count_pattern, outputs[2])
    against = (peer.tool, Cost(theirs.seconds / their_count, theirs.peak_mb))
    note = f"{ours} mutants, against {their_count}"
    for work, seconds in [
        ("a thorough check", thorough.seconds),
        ("what it adds to a quick one", thorough.seconds - quick.seconds),
    ]:
        bench.report(f"{work}, for each mutant", Cost(seconds / ours, thorough.peak_mb), against, note)


def run(bench: Bench) -> None:
    for peer in (mutmut(), stryker(), cargo_mutants()):
        program = shutil.which(peer.tool)
        if program and bench.scale == 1:
            compare(bench, peer, Path(program))
