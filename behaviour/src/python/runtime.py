"""Runs inside the project under test: `watch` records the tests' calls, and `drive` makes ours."""

# It runs source text, and whatever that raises is its result.
# ruff: noqa: S102, BLE001

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import datetime
import decimal
import dis
import enum
import functools
import importlib
import inspect
import io
import itertools
import json
import math
import os
import pathlib
import re
import signal
import sys
import tempfile
import time
import types
import uuid
import warnings
from typing import Any, Callable, Iterator

ROOT = os.getcwd()
MOST_CALLS = 300
MOST_TRIES = 3000
MOST_STEPS = 8
MOST_OBJECTS = 20000
SECONDS_A_CALL = 1.0
SECONDS_A_FUNCTION = 4.0
# What Python itself raises at an input that the code never expected.
CRASHES = (TypeError, AttributeError, IndexError, NameError, OverflowError, StopIteration, UnicodeError)
STANDARD_MODULES = ("decimal", "pathlib", "pathlib._local", "uuid", "_io", "datetime")

# Tests patch `open`, `os.write` and `json`.
_write, _encode = os.write, json.JSONEncoder().encode
_path = os.path.join(os.environ.get("SHIPMOOR_TRACE", "/tmp/.shipmoor-trace"), "output")
_trace = os.open(_path, os.O_WRONLY | os.O_APPEND)


def log(line: str) -> None:
    _write(_trace, f"\t\t{line}\n".encode())


def is_ours(thing: Any) -> bool:
    """Whether a class or a function is in the project's product code."""
    path = getattr(sys.modules.get(thing.__module__), "__file__", None) or "-packages"
    is_test = re.search(r"(^|\.)(tests?|conftest|test_\w*|\w*_test)(\.|$)", thing.__module__)
    return "-packages" not in path and not path.startswith(os.path.dirname(os.__file__)) and not is_test


def symbol(thing: Any) -> dict[str, str]:
    return {"module": thing.__module__, "name": thing.__qualname__}


def source(text: str, module: str = "", name: str = "") -> Any:
    return {"source": {"text": text, "import": {"module": module, "name": name} if module else None}}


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
        if isinstance(value, enum.Enum) and str(value.name).isidentifier():
            kind = type(value)
            return source(f"{kind.__qualname__}.{value.name}", **symbol(kind))
        if isinstance(value, (type, types.FunctionType)):
            return self.reference(value)
        return self.special(value, depth) or self.plain(value, depth)

    def plain(self, value: Any, depth: int) -> Any:
        if isinstance(value, bool):
            return {"bool": value}
        if isinstance(value, int):
            return {"int": int(value)} if abs(value) < 1 << 120 else source(hex(value))
        if isinstance(value, float):
            return {"float": float(value)} if math.isfinite(value) else source(f'float("{value}")')
        if isinstance(value, str):
            return {"str": value[:20000].encode("utf-8", "replace").decode()}
        if isinstance(value, (bytes, bytearray)):
            return {"bytes": value[:20000].decode("latin-1")}
        if not isinstance(value, (dict, list, tuple, set, frozenset)) or len(value) > self.budget:
            return "opaque"
        if isinstance(value, dict):
            return {"map": [[self.encode(part, depth + 1) for part in entry] for entry in value.items()]}
        items = [self.encode(item, depth + 1) for item in value]
        if isinstance(value, (set, frozenset)):
            return {"set": sorted(items, key=_encode)}
        return {"list" if isinstance(value, list) else "tuple": items}

    def reference(self, value: Any) -> Any:
        return "opaque"

    def special(self, value: Any, depth: int) -> Any:
        """What is not plain data; `None` for what is."""
        raise NotImplementedError


class InputEncoder(Encoder):
    """Writes an object as the calls that make it."""

    def arguments(self, args: Any, kwargs: dict[str, Any], depth: int = 0) -> list[Any]:
        pairs = [(None, value) for value in args] + list(kwargs.items())
        return [{"keyword": keyword, "value": self.encode(value, depth + 1)} for keyword, value in pairs]

    def recipe(self, kind: type, args: Any, kwargs: dict[str, Any], depth: int = 0) -> Any:
        if "<" in kind.__qualname__ or not (is_ours(kind) or kind.__module__ in STANDARD_MODULES):
            return "opaque"
        maker = {"module": "pathlib", "name": "Path"} if issubclass(kind, pathlib.Path) else symbol(kind)
        maker["module"] = "io" if maker["module"] == "_io" else maker["module"]
        return {"made": {"maker": maker, "arguments": self.arguments(args, kwargs, depth), "steps": []}}

    def reference(self, value: Any) -> Any:
        if value.__module__ == "builtins":
            return source(value.__qualname__)
        is_named = "<" not in value.__qualname__ and is_ours(value)
        return source(value.__qualname__, **symbol(value)) if is_named else "opaque"

    def special(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in (bool, int, float, str, bytes, dict, list, tuple, set, frozenset):
            return None
        if id(value) in _objects:
            return json.loads(_encode(_objects[id(value)].recipe))
        if isinstance(value, (decimal.Decimal, pathlib.Path, uuid.UUID)):
            return self.recipe(kind, [str(value)], {}, depth)
        if isinstance(value, (io.StringIO, io.BytesIO)):
            return self.recipe(kind, [value.getvalue()], {}, depth)
        if isinstance(value, datetime.timedelta):
            return self.recipe(kind, [value.days, value.seconds], {}, depth)
        if isinstance(value, datetime.date) and getattr(value, "tzinfo", None) is None:
            return self.recipe(kind, value.timetuple()[: 3 if kind is datetime.date else 6], {}, depth)
        if kind.__module__ == "datetime":
            return source(repr(value), "datetime")
        if dataclasses.is_dataclass(value):
            names = [field.name for field in dataclasses.fields(value) if field.init]
            return self.recipe(kind, [], {name: getattr(value, name) for name in names}, depth)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return self.recipe(kind, value, {}, depth)
        if is_ours(kind):
            # Too late for this object, but not for the next.
            watch_class(kind)
            if all("__init__" not in vars(base) for base in kind.__mro__[:-1]):
                return self.recipe(kind, [], {})
        return "opaque"


class ResultEncoder(Encoder):
    """Writes an object as what a caller can see of it."""

    def special(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if isinstance(value, (int, float, str, bytes, bytearray, dict, list, tuple, set, frozenset)):
            return None
        if isinstance(value, decimal.Decimal):
            return source(f'Decimal("{value.normalize():f}")', "decimal", "Decimal")
        if isinstance(value, pathlib.PurePath):
            return source(f"Path({_encode(str(value))})", "pathlib", "Path")
        if kind.__module__ == "datetime":
            return source(repr(value), "datetime")
        if not is_ours(kind):
            return "opaque"
        names = set(getattr(value, "__dict__", ()))
        for base in filter(is_ours, kind.__mro__[:-1]):
            members = vars(base).items()
            names.update(
                name for name, it in members if isinstance(it, (property, types.MemberDescriptorType))
            )
        fields = []
        for name in sorted(name for name in names if not name.startswith("_")):
            with contextlib.suppress(Exception):
                fields.append([name, self.encode(getattr(value, name), depth + 2)])
        return {"object": {"name": kind.__name__, "fields": fields}}


class History:
    """How an object came to be as it is. It holds the object, so that its id is not used again."""

    def __init__(self, thing: Any, recipe: Any) -> None:
        self.thing = thing
        self.recipe = recipe
        # Inside one of its methods, what it does to itself is no step of its user's.
        self.is_busy = False


_objects: dict[int, History] = {}
_classes: set[type] = set()
_ids: dict[tuple[str, str], int] = {}
_lines: dict[int, set[str]] = {}
_tries: dict[int, int] = {}


def record(function: int | None, receiver: list[Any], args: Any, kwargs: dict[str, Any]) -> None:
    if function is None:
        return
    lines = _lines.setdefault(function, set())
    _tries[function] = _tries.get(function, 0) + 1
    if len(lines) >= MOST_CALLS or _tries[function] > MOST_TRIES:
        return
    # A test may pass anything, and recording must not make it fail.
    with contextlib.suppress(Exception):
        encoder = InputEncoder(300)
        call = {
            "receiver": encoder.encode(receiver[0]) if receiver else None,
            "arguments": encoder.arguments(args, kwargs),
        }
        line = _encode([function, call])
        if len(line) < 6000 and '"opaque"' not in line and line not in lines:
            lines.add(line)
            log(line)


def recording(original: Any, key: tuple[str, str], skip: int = 0) -> Any:
    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        record(_ids.get(key), [], args[skip:], kwargs)
        return original(*args, **kwargs)

    vars(wrapper).update(
        {name: getattr(original, name) for name in dir(original) if name.startswith("cache_")}
    )
    return wrapper


def recording_method(original: Any, key: tuple[str, str], is_step: bool) -> Any:
    name = key[1].rpartition(".")[2]

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        self, rest = args[0], args[1:]
        if name != "__init__":
            record(_ids.get(key), [self], rest, kwargs)
        elif id(self) not in _objects:
            record(
                _ids.get(key) if key[1] == f"{type(self).__qualname__}.__init__" else None, [], rest, kwargs
            )
        history = history_of(self, name, rest, kwargs, is_step)
        if history is None or history.is_busy:
            return original(*args, **kwargs)
        history.is_busy = True
        try:
            return original(*args, **kwargs)
        finally:
            history.is_busy = False

    return wrapper


def history_of(thing: Any, method: str, args: Any, kwargs: dict[str, Any], is_step: bool) -> History | None:
    """The object's history, with this call added."""
    history = _objects.get(id(thing))
    with contextlib.suppress(Exception):
        encoder = InputEncoder(100)
        if history is None and len(_objects) < MOST_OBJECTS:
            is_new = method == "__init__"
            recipe = encoder.recipe(type(thing), args, kwargs) if is_new else encoder.encode(thing)
            history = _objects[id(thing)] = History(thing, recipe)
        if history and is_step and not history.is_busy and len(history.recipe["made"]["steps"]) < MOST_STEPS:
            step = [method, encoder.arguments(args, kwargs)]
            if '"opaque"' not in _encode(step):
                history.recipe["made"]["steps"].append(step)
    return history


def watch_class(kind: type) -> None:
    for base in kind.__mro__[:-1]:
        if base in _classes or not is_ours(base) or issubclass(base, enum.Enum):
            continue
        _classes.add(base)
        for name, member in list(vars(base).items()):
            key = (base.__module__, f"{base.__qualname__}.{name}")
            is_public = not name.startswith("_")
            if isinstance(member, types.FunctionType) and (is_public or name == "__init__" or key in _ids):
                is_step = is_public and not inspect.iscoroutinefunction(member)
                setattr(base, name, recording_method(member, key, is_step))
            elif key in _ids and isinstance(member, (staticmethod, classmethod)):
                skip = int(isinstance(member, classmethod))
                setattr(base, name, type(member)(recording(member.__func__, key, skip)))
            elif key in _ids and isinstance(member, property):
                setattr(base, name, member.getter(recording_method(member.fget, key, False)))
            elif isinstance(member, type) and member.__module__ == base.__module__:
                watch_class(member)


def watch(module: dict[str, Any], functions: dict[str, int]) -> None:
    """Called at the end of a module, with the number of each of its functions that we want."""
    _ids.update({(module["__name__"], name): number for name, number in functions.items()})
    for name, value in list(module.items()):
        with contextlib.suppress(Exception):
            if isinstance(value, type):
                watch_class(value)
            elif name in functions and (
                isinstance(value, types.FunctionType) or hasattr(value, "cache_info")
            ):
                module[name] = recording(value, (module["__name__"], name))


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
    is_raised = bool(trace and dis.opname[trace.tb_frame.f_code.co_code[trace.tb_lasti]] == "RAISE_VARARGS")
    kind = type(error)
    message = str(error)[:300].encode("utf-8", "replace").decode()
    is_unpacking = "values to unpack" in message
    # A failed `assert` says that the caller broke a promise.
    is_crash = kind is AssertionError or (not is_raised and (isinstance(error, CRASHES) or is_unpacking))
    return {"kind": kind.__qualname__, "module": kind.__module__, "message": message, "is_crash": is_crash}


def call(script: dict[str, Any], scope: dict[str, Any]) -> dict[str, Any]:
    outcome: dict[str, Any] = {}
    exec("\n".join(script["setup"]), scope)
    encoder = ResultEncoder(2000)
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        try:
            result = eval(script["call"], scope)
            if inspect.iscoroutine(result):
                outcome["awaited"] = True
                result = asyncio.run(result)
            if isinstance(result, Iterator) and not isinstance(result, io.IOBase):
                items = [encoder.encode(item) for item in itertools.islice(result, 200)]
                outcome["end"] = {"returned": {"yielded": items}}
            else:
                outcome["end"] = {"returned": encoder.encode(result)}
        except (RecursionError, MemoryError, OSError, ImportError):
            # These tell of the machine, and not of the code.
            return {}
        except (Exception, SystemExit) as error:
            outcome["end"] = {"raised": describe_error(error)}
    outcome["printed"] = printed.getvalue()[:20000].encode("utf-8", "replace").decode()
    outcome["inputs"] = [ResultEncoder(500).encode(scope[name]) for name in script["watched"]]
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


def drive_function(home: types.ModuleType, scripts: list[Any], emit: Callable[[int, Any], None]) -> None:
    deadline = time.monotonic() + SECONDS_A_FUNCTION
    for number, script in scripts:
        try:
            for _ in range(2):
                with time_limit():
                    outcome = call(script, scope_of(script, home))
                emit(number, outcome)
        except (Exception, SystemExit, OutOfTime):
            # The inputs could not be made, or the call did not end: nothing is known of it.
            emit(number, {})
        if time.monotonic() > deadline:
            return


def drive(batches: list[dict[str, Any]]) -> None:
    def emit(number: int, outcome: Any) -> None:
        log(_encode([number, outcome]).replace(ROOT + "/", ""))

    homes = {}
    for batch in batches:
        sys.path.append(os.path.join(ROOT, batch["import_root"]))
        with contextlib.suppress(Exception, SystemExit):
            homes[batch["module"]] = importlib.import_module(batch["module"])
    # The two trees differ, so what a call finds in its folder must not be the tree.
    os.chdir(tempfile.mkdtemp())
    sys.argv, sys.stdin = ["program"], io.StringIO()
    warnings.simplefilter("ignore")
    for batch in batches:
        if batch["module"] in homes:
            emit(batch["scripts"][0][0], {})
            drive_function(homes[batch["module"]], batch["scripts"], emit)
    os.chdir(ROOT)
