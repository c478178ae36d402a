"""What a whole scan costs a line, and how long an agent waits for the edit hook."""

import itertools
import json
import time
from functools import partial
from pathlib import Path

from bench import Bench, Cost

FUNCTIONS = {
    "py": '''
def total_N(orders: list[dict], rate: float = 0.2) -> float:
    """Add up what is due, with tax."""
    due = [order["price"] * order["count"] for order in orders if not order.get("paid")]
    try:
        return round(sum(due) * (1 + rate), 2)
    except OverflowError as error:
        raise ValueError(f"too large: {len(due)} orders") from error

''',
    "js": """
/** Adds up what is due, with tax. */
export function total_N(orders, rate = 0.2) {
  const due = orders.filter((order) => !order.paid).map((order) => order.price * order.count);
  if (due.length === 0) {
    throw new Error(`nothing is due among ${orders.length} orders`);
  }
  return due.reduce((sum, price) => sum + price, 0) * (1 + rate);
}
""",
    "go": """
// Total_N adds up what is due, with tax.
func Total_N(orders []Order, rate float64) (float64, error) {
\tsum := 0.0
\tfor _, order := range orders {
\t\tsum += order.Price * float64(order.Count)
\t}
\treturn sum * (1 + rate), fmt.Errorf("%d orders", len(orders))
}
""",
}
FUNCTIONS["ts"] = FUNCTIONS["js"].replace("(orders, rate = 0.2)", "(orders: Order[], rate = 0.2): number")
SCRIPT_IMPORTS = 'import fs from "node:fs";\nimport express from "express";\n'
IMPORTS = {
    "py": "import json\n\nimport requests\n",
    "js": SCRIPT_IMPORTS,
    "ts": SCRIPT_IMPORTS,
    "go": 'package shop\n\nimport "fmt"\n',
}
MANIFESTS = {
    "pyproject.toml": "[project]\nname = 'shop'\ndependencies = ['requests']\n",
    "package.json": '{"name": "shop", "dependencies": {"express": "5"}}\n',
    "go.mod": "module example.com/shop\n\ngo 1.24\n",
}


def sources(count: int, functions: int) -> dict[str, str]:
    files = dict(MANIFESTS)
    for n, kind in zip(range(count), itertools.cycle(FUNCTIONS)):
        body = "".join(FUNCTIONS[kind].replace("_N", f"{n}_{k}") for k in range(functions))
        files[f"src/p{n // 500}/m{n // 20}/f{n}.{kind}"] = IMPORTS[kind] + body
    return files


def whole_scan(bench: Bench) -> None:
    files = sources(500 * bench.scale, functions=22)
    root = bench.scratch / "whole"
    bench.write(root, files)
    lines = sum(text.count("\n") for text in files.values())
    [cost] = bench.compare(3 if bench.scale == 1 else 1, partial(bench.run, [bench.shipmoor, "scan"], root))
    bench.report(f"`scan`, {lines:,} lines", cost, note=f"{lines / cost.seconds:,.0f} lines a second")


def hook(bench: Bench, root: Path, event: str, exits: int = 0) -> Cost:
    command = ["harness", "hook", "claude-code", event]
    return bench.run([bench.shipmoor, *command], root, json.dumps({"session_id": "bench"}), exits)


def edit_hook(bench: Bench) -> None:
    count = 2_000 if bench.scale == 1 else 2_500 * bench.scale
    files = sources(count, functions=2)
    root = bench.repository("edited", files)
    bench.run(["git", "repack", "-adq"], root)
    # Git reads a file again for as long as it is as new as the index.
    time.sleep(1)
    bench.run(["git", "update-index", "--really-refresh"], root)
    bench.run([bench.shipmoor, "harness", "mode", "block"], root)
    names = (f"made_up_{n}" for n in itertools.count())

    def after_an_edit() -> Cost:
        path = "src/p0/m0/f0.py"
        bench.write(root, {path: f"import {next(names)}\n{sources(1, functions=22)[path]}"})
        return hook(bench, root, "post-tool-use", exits=2)

    def after_a_clean_edit() -> Cost:
        bench.write(root, {"src/p0/m0/f0.py": f"{next(names)} = 1\n"})
        return hook(bench, root, "post-tool-use")

    status = partial(bench.run, ["git", "status", "--porcelain"], root)
    git, prompt, edit, clean = bench.compare(
        10, status, partial(hook, bench, root, "user-prompt-submit"), after_an_edit, after_a_clean_edit
    )
    bench.report(f"prompt hook, {count:,} files", prompt, ("`git status`", git))
    bench.report(f"edit hook, {count:,} files", edit, ("`git status`", git), "it finds a phantom import")
    bench.report(f"edit hook, {count:,} files", clean, ("`git status`", git), "the file imports nothing")


def run(bench: Bench) -> None:
    whole_scan(bench)
    edit_hook(bench)
