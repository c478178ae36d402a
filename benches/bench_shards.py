"""The slowest of four shards against the whole check, on a suite of two minutes.

The tests sleep, so the shards can run at once on one machine as they would on four.
"""

import shlex

from bench import Bench

SHARDS = 4
FILES = 24
TESTS_A_FILE = 10
SECONDS_A_TEST = 0.5


def run(bench: Bench) -> None:
    if bench.scale > 1:
        return
    test = "def test_{}():\n    time.sleep({})\n    assert calc.double(0) == 0\n"
    module = "import time\nimport calc\n" + "".join(
        test.format(n, SECONDS_A_TEST) for n in range(TESTS_A_FILE)
    )
    files = {f"test_old_{n}.py": module for n in range(FILES)}
    product = "def double(a):\n    return a * {}\n"
    root = bench.repository("origin", {**files, "pytest.ini": "[pytest]\n", "calc.py": product.format(3)})
    new = "import calc\ndef test_doubles():\n    assert calc.double(4) == 8\n"
    bench.commit(root, {"calc.py": product.format(2), "test_new.py": new}, "Make double double")

    def check(name: str, *flags: str) -> list[str]:
        bench.run(["git", "clone", "-q", root, name], bench.scratch)
        command = ["env", "-C", name, f"SHIPMOOR_CACHE_DIR={bench.scratch / name}.cache", str(bench.shipmoor)]
        return [*command, "claim-check", "--commit", "HEAD", "--test", "test_doubles", *flags]

    paths = [str(bench.scratch / f"{n}.json") for n in range(1, SHARDS + 1)]
    shards = [
        shlex.join(check(f"shard-{n}", "--shard", f"{n}/{SHARDS}", "--evidence-out", path))
        for n, path in enumerate(paths, 1)
    ]
    slowest = bench.run(["sh", "-c", " & ".join([*shards, "wait"])], bench.scratch)
    verdict = bench.run(check("verdict", "--evidence", *paths), bench.scratch)
    whole = ("the whole check", bench.run(check("whole"), bench.scratch))
    bench.report(f"the slowest of {SHARDS} shards", slowest, whole)
    bench.report("the verdict from their evidence", verdict, whole)
