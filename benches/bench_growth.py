"""A check's own cost as each input grows. Compare a row at the two sizes: ten times is linear."""

from collections.abc import Mapping, Sequence

from bench import Bench

NEW = "def added(a):\n    return a * 2\n"
TEST = "import calc\n\ndef test_added():\n    assert calc.added(4) == 8\n"
DECLARED = ["--intent", "Add a function", "--test", "test_added"]


def functions(count: int, factor: int = 1) -> str:
    return "".join(
        f"def function_{n}(a):\n    b = a + {n}\n    return b * {factor}\n\n" for n in range(count)
    )


def run(bench: Bench) -> None:
    scale = bench.scale
    code = functions(2_500 * scale)
    check(bench, f"a file of {10_000 * scale:,} lines", {"calc.py": code}, {"calc.py": code + NEW})

    modules = {f"parts/{n // 50}/part_{n}.py": functions(5) for n in range(500 * scale)}
    check(bench, f"{len(modules):,} files", modules, {})

    old = {f"part_{n}.py": functions(5) for n in range(30 * scale)}
    check(bench, f"{len(old):,} changed files", old, dict.fromkeys(old, functions(5, 2)))

    tests = "import calc\n" + "".join(f"def test_old_{n}(): pass\n" for n in range(50))
    files = {f"test_old_{n}.py": tests for n in range(10 * scale)}
    check(bench, f"{50 * len(files):,} tests", files, {})

    ticket = bench.scratch / "ticket.md"
    ticket.write_text("".join(f"- [ ] Add the rule number {n} for orders\n" for n in range(20 * scale)))
    check(bench, f"{20 * scale} criteria", {}, {}, ["--intent-file", str(ticket)])

    check(bench, f"{100 * scale:,} commits", {}, {}, history=100 * scale)


def check(
    bench: Bench,
    what: str,
    base: Mapping[str, str],
    head: Mapping[str, str],
    intent: Sequence[str] = DECLARED,
    history: int = 0,
) -> None:
    root = bench.repository(what.replace(" ", "-"), {"pytest.ini": "[pytest]\n", "calc.py": "", **base})
    commit = "commit refs/heads/main\ncommitter bench <bench@example.invalid> 0 +0000\ndata 4\nStep\n"
    if history:
        bench.run(["git", "fast-import", "--quiet"], root, f"{commit}from main^0\n" + commit * history)
    bench.commit(root, {"calc.py": NEW, "test_added.py": TEST, **head}, "Add a function")
    command = [str(bench.shipmoor), "claim-check", "--commit", "HEAD", "--affected", "--no-cache"]
    command += ["--depth", "quick", "--fail-on", "blocked", *intent]
    bench.report(f"`claim-check --affected`, {what}", bench.run(command, root))
