"""Runs inside the project under test: what the recorder and the driver share."""

from __future__ import annotations

import enum
import functools
import json
import math
import os
import re
import sys
from typing import Any

LONGEST_TEXT = 20000

# Tests patch `open`, `os.write` and `json`.
to_json = json.JSONEncoder().encode
_write = os.write
_path = os.path.join(os.environ.get("SHIPMOOR_TRACE", "/tmp/.shipmoor-trace"), "output")
_trace = os.open(_path, os.O_WRONLY | os.O_APPEND)


def log(line: str) -> None:
    _write(_trace, f"\t\t{line}\n".encode())


def is_test(module: str) -> bool:
    return bool(re.search(r"(^|\.)(tests?|conftest|test_\w*|\w*_test)(\.|$)", module))


@functools.lru_cache(maxsize=None)
def is_product(module: str) -> bool:
    """Whether a module is in the project's own code, and is no test."""
    path = getattr(sys.modules.get(module), "__file__", None)
    if not path or "-packages" in path or path.startswith(os.path.dirname(os.__file__)):
        return False
    return not is_test(module)


def source(text: str, module: str = "", name: str = "") -> Any:
    """An expression, and what it needs imported."""
    is_imported = module not in ("", "builtins")
    return {"source": {"text": text, "import": {"module": module, "name": name} if is_imported else None}}


def well_formed(text: str) -> str:
    return text[:LONGEST_TEXT].encode("utf-8", "replace").decode()


class Encoder:
    """Writes a value in the form of `value.rs`. Past its budget, the rest is opaque."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def encode(self, value: Any, depth: int = 0) -> Any:
        self.budget -= 1
        if self.budget < 0 or depth > 8:
            return "opaque"
        if value is None:
            return "null"
        kind = type(value)
        if kind in (bool, int, float, str, bytes, dict, list, tuple, set, frozenset):
            return self.plain(value, depth)
        if isinstance(value, enum.Enum) and str(value.name).isidentifier():
            return source(f"{kind.__qualname__}.{value.name}", kind.__module__, kind.__qualname__)
        return self.other(value, depth)

    def plain(self, value: Any, depth: int) -> Any:
        if isinstance(value, bool):
            return {"bool": value}
        if isinstance(value, int):
            return {"int": int(value)} if abs(value) < 1 << 120 else source(hex(value))
        if isinstance(value, float):
            return {"float": float(value)} if math.isfinite(value) else source(f'float("{value}")')
        if isinstance(value, str):
            return {"str": well_formed(value)}
        if isinstance(value, (bytes, bytearray)):
            return {"bytes": value[:LONGEST_TEXT].decode("latin-1")}
        if len(value) > self.budget:
            return "opaque"
        if isinstance(value, dict):
            return {"map": [[self.encode(part, depth + 1) for part in entry] for entry in value.items()]}
        items = [self.encode(item, depth + 1) for item in value]
        if isinstance(value, (set, frozenset)):
            return {"set": sorted(items, key=to_json)}
        return {"list" if isinstance(value, list) else "tuple": items}

    def other(self, value: Any, depth: int) -> Any:
        """Writes what is not plain data."""
        raise NotImplementedError
