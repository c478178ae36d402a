"""Runs inside the project under test, and makes our calls. Start at `drive`."""

# It runs source text, and whatever that raises is its result.
# ruff: noqa: S102, BLE001

from __future__ import annotations

import contextlib
import decimal
import dis
import enum
import fractions
import importlib
import inspect
import io
import itertools
import os
import pathlib
import re
import signal
import sys
import tempfile
import time
import types
import warnings
from collections import abc
from typing import Any, Iterator

from shipmoor_values import Encoder, is_product, log, source, to_json, well_formed

ROOT = os.getcwd()
SECONDS_A_CALL = 1.0
MOST_YIELDED = 200
PLAIN = (int, float, str, bytes, bytearray, dict, list, tuple, set, frozenset)
# What Python itself raises at an input that the code never expected.
CRASHES = (TypeError, AttributeError, IndexError, NameError, ArithmeticError, StopIteration, UnicodeError)
ADDRESS = re.compile(r" at 0x[0-9a-f]+")


class StateEncoder(Encoder):
    """Writes an object as what a caller can see of it."""

    def encode(self, value: Any, depth: int = 0) -> Any:
        # `HTTPStatus.OK` is 200 to every caller.
        if isinstance(value, enum.Enum) and isinstance(value, (int, str)):
            return super().encode(value.value, depth)
        return super().encode(value, depth)

    def other(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if isinstance(value, PLAIN):
            return self.plain(value, depth)
        if isinstance(value, decimal.Decimal):
            return source(f'Decimal("{value.normalize():f}")', "decimal", "Decimal")
        if isinstance(value, fractions.Fraction):
            return source(repr(value), "fractions", "Fraction")
        if isinstance(value, pathlib.PurePath):
            return source(f"Path({to_json(str(value))})", "pathlib", "Path")
        if kind.__module__ == "datetime":
            return source(repr(value), "datetime")
        if kind.__module__ == "uuid":
            return source(repr(value), "uuid", "UUID")
        if isinstance(value, type) or not (is_product(kind.__module__) or isinstance(value, abc.Collection)):
            return "opaque"
        fields = []
        for name, read in views(value).items():
            with contextlib.suppress(Exception):
                fields.append([name, self.encode(read(value), depth + 2)])
        return {"object": {"name": kind.__name__, "fields": fields}}


class ResultEncoder(StateEncoder):
    """Runs iterators too. How far a call advanced one among its inputs is not compared."""

    def other(self, value: Any, depth: int) -> Any:
        if isinstance(value, abc.Iterator) and not isinstance(value, io.IOBase):
            return {"yielded": [self.encode(it, depth + 1) for it in itertools.islice(value, MOST_YIELDED)]}
        return super().other(value, depth)


def views(value: Any) -> dict[str, Any]:
    """How to read each public attribute of an object, then its text and its items."""
    bases = [base for base in type(value).__mro__ if is_product(base.__module__)]
    names = set(getattr(value, "__dict__", ())) if bases else set()
    for base in bases:
        members = vars(base).items()
        names.update(name for name, it in members if isinstance(it, (property, types.MemberDescriptorType)))
    readers: dict[str, Any] = {
        name: lambda it, name=name: getattr(it, name) for name in sorted(names) if not name.startswith("_")
    }
    if any("__str__" in vars(base) for base in bases):
        readers["str()"] = str
    if (
        isinstance(value, abc.Sized)
        and isinstance(value, abc.Iterable)
        and not isinstance(value, abc.Iterator)
    ):
        if isinstance(value, abc.Mapping):
            readers["dict()"] = dict
        elif isinstance(value, abc.Set) and not isinstance(value, abc.Reversible):
            readers["set()"] = set
        else:
            readers["list()"] = list
    return readers


class OutOfTime(BaseException):
    pass


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Raises `OutOfTime` at the end even if the code inside caught it."""
    expired = []

    def expire(*_: Any) -> None:
        expired.append(True)
        raise OutOfTime

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, SECONDS_A_CALL, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        if expired:
            raise OutOfTime


def describe_error(error: BaseException) -> Any:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    assert trace
    is_raised = dis.opname[trace.tb_frame.f_code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
    kind = type(error)
    message = well_formed(str(error)[:300])
    # A failed `assert` says that the caller broke a promise.
    if kind is AssertionError:
        cause = "crash"
    elif is_raised:
        cause = "refusal" if is_product(trace.tb_frame.f_globals.get("__name__", "")) else "other"
    else:
        cause = "crash" if isinstance(error, CRASHES) or "values to unpack" in message else "other"
    return {"kind": kind.__qualname__, "module": kind.__module__, "message": message, "cause": cause}


def call(script: dict[str, Any], scope: dict[str, Any]) -> dict[str, Any]:
    outcome: dict[str, Any] = {}
    exec("\n".join(script["setup"]), scope)
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        try:
            result = eval(script["call"], scope)
            if inspect.iscoroutine(result):
                outcome["awaited"] = True
                # It is slow to import, and seldom needed.
                result = importlib.import_module("asyncio").run(result)
            outcome["end"] = {"returned": ResultEncoder(2000).encode(result)}
        except (RecursionError, MemoryError, OSError, ImportError):
            # These tell of the machine, and not of the code.
            return {}
        except (Exception, SystemExit) as error:
            outcome["end"] = {"raised": describe_error(error)}
    outcome["printed"] = well_formed(printed.getvalue())
    outcome["inputs"] = [StateEncoder(500).encode(scope[name]) for name in script["watched"]]
    return outcome


def scope_of(script: dict[str, Any], home: types.ModuleType) -> dict[str, Any]:
    """A name that has moved since base is still found in the function's own module."""
    scope = dict(vars(home))
    for wanted in script["imports"]:
        name = wanted["name"].partition(".")[0]
        try:
            module = importlib.import_module(wanted["module"])
            scope[name or wanted["module"]] = getattr(module, name) if name else module
        except (ImportError, AttributeError):
            if name not in scope:
                raise
    return scope


def emit(number: int, outcome: Any) -> None:
    log(ADDRESS.sub("", to_json([number, outcome]).replace(ROOT + "/", "")))


def drive_function(home: types.ModuleType, batch: dict[str, Any]) -> None:
    emit(batch["calls"][0]["id"], {})
    deadline = time.monotonic() + batch["milliseconds"] / 1000
    for order in batch["calls"]:
        # If the inputs cannot be made, or the call does not end, nothing is known of it.
        with contextlib.suppress(Exception, SystemExit, OutOfTime):
            for _ in range(order["times"]):
                with time_limit():
                    outcome = call(order["script"], scope_of(order["script"], home))
                emit(order["id"], outcome)
        if time.monotonic() > deadline:
            return


def drive(functions: list[dict[str, Any]]) -> None:
    homes = {}
    for function in functions:
        sys.path.append(os.path.join(ROOT, function["import_root"]))
        with contextlib.suppress(Exception, SystemExit):
            homes[function["module"]] = importlib.import_module(function["module"])
    # The two trees differ, so what a call finds in its folder must not be the tree.
    os.chdir(tempfile.mkdtemp())
    sys.argv = ["program"]
    sys.stdin = io.StringIO()
    warnings.simplefilter("ignore")
    for function in functions:
        if function["module"] in homes:
            drive_function(homes[function["module"]], function["batch"])
    os.chdir(ROOT)
