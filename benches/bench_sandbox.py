"""What a sandboxed run costs: against bubblewrap on a tiny repository, and against `git worktree` on a large one."""

import shutil
from functools import partial
from pathlib import Path

from bench import Bench, Cost

TIERS = ["overlay", "bind", "landlock"]


def sandboxed(bench: Bench, root: Path, tier: str) -> Cost:
    return bench.run(
        [bench.shipmoor, "sandbox", "run", "--sandbox", tier, "--commit", "HEAD", "--", "true"], root
    )


def against_bubblewrap(bench: Bench) -> None:
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise SystemExit("this benchmark needs `bwrap` on PATH; ci/tools/install puts it in .tools/conda/bin")
    root = bench.repository("tiny", {"README.md": "A tiny project\n"})
    bare = [bwrap, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"]
    ours = [partial(sandboxed, bench, root, tier) for tier in TIERS]
    theirs, *costs = bench.compare(30, partial(bench.run, bare, root), *ours)
    for tier, cost in zip(TIERS, costs, strict=True):
        bench.report(f"`sandbox run -- true`, {tier}, 1 file", cost, ("`bwrap --unshare-all`", theirs))


def against_worktree(bench: Bench) -> None:
    count = 2_500 * bench.scale
    files = {f"src/p{n // 500}/m{n // 25}/f{n}.py": f"VALUE = {n}\n" * 100 for n in range(count)}
    root = bench.repository("large", files)
    bench.commit(root, {"README.md": "A large project\n"}, "Describe it")
    bench.run(["git", "repack", "-adq"], root)
    script = "git worktree add -q --detach ../worktree && git worktree remove ../worktree"
    ours = [partial(sandboxed, bench, root, tier) for tier in TIERS]
    first = ours[0]()
    theirs, *costs = bench.compare(5, partial(bench.run, ["sh", "-c", script], root), *ours)
    worktree = ("`git worktree add` and `remove`", theirs)
    bench.report(f"`sandbox run -- true`, overlay, {count:,} files", first, worktree, "empty cache")
    for tier, cost in zip(TIERS, costs, strict=True):
        bench.report(f"`sandbox run -- true`, {tier}, {count:,} files", cost, worktree)


def run(bench: Bench) -> None:
    if bench.scale == 1:
        against_bubblewrap(bench)
    against_worktree(bench)
