"""Runs inside the project under test, and records the calls that its tests make. Start at `watch`."""

from __future__ import annotations

import ast
import builtins
import collections
import contextlib
import copy
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import inspect
import io
import itertools
import json
import linecache
import pathlib
import re
import sys
import types
import uuid
from typing import Any

from shipmoor_values import Encoder, is_product, is_test, log, source, to_json

MOST_CALLS = 300
MOST_TRIES = 3000
MOST_STEPS = 16
MOST_OBJECTS = 20000
MOST_ITEMS = 60
# Besides an object's public methods, these can change it.
OPERATORS = ("__setitem__", "__delitem__", "__getitem__", "__call__", "__next__")
ITERATORS = (type(iter([0])), type(iter((0,))), type(iter("")), type(iter(range(0))))


class InputEncoder(Encoder):
    """Writes an object as the calls that make it."""

    def arguments(self, args: Any, kwargs: dict[str, Any], depth: int = 0) -> list[Any]:
        pairs = [(None, value) for value in args] + list(kwargs.items())
        return [{"keyword": keyword, "value": self.encode(value, depth + 1)} for keyword, value in pairs]

    def recipe(self, maker: Any, args: Any, kwargs: dict[str, Any], depth: int = 0) -> Any:
        name = importable_name(maker)
        if not name:
            return "opaque"
        return {"made": {"maker": name, "arguments": self.arguments(args, kwargs, depth), "steps": []}}

    def other(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if id(value) in _histories:
            return json.loads(to_json(_histories[id(value)].recipe))
        if isinstance(value, type) or inspect.isroutine(value):
            return reference(value)
        if kind is range:
            return self.encode(list(value[:MOST_ITEMS]), depth)
        call = call_that_makes(value)
        if call:
            return self.recipe(*call, depth)
        if isinstance(value, re.Pattern):
            return source(f"re.compile({value.pattern!r}, {value.flags})", "re")
        if kind.__module__ == "datetime":
            return source(repr(value), "datetime")
        if is_product(kind.__module__):
            # Too late for this object, but not for the next.
            watch_class(kind)
            if all("__init__" not in vars(base) for base in kind.__mro__[:-1]):
                return self.recipe(kind, [], {})
        return "opaque"


def call_that_makes(value: Any) -> tuple[Any, Any, dict[str, Any]] | None:
    """For a value whose content tells how to make it: the function, its arguments and keywords."""
    kind = type(value)
    if kind in ITERATORS:
        return iter, [list(itertools.islice(copy.copy(value), MOST_ITEMS))], {}
    if isinstance(value, pathlib.Path):
        return pathlib.Path, [str(value)], {}
    if kind in (decimal.Decimal, fractions.Fraction, uuid.UUID):
        return kind, [str(value)], {}
    if kind in (io.StringIO, io.BytesIO):
        return kind, [value.getvalue()], {}
    if kind in (collections.OrderedDict, collections.Counter):
        return kind, [dict(value)], {}
    if kind is collections.deque:
        return kind, [list(value), value.maxlen], {}
    if isinstance(value, datetime.timedelta):
        parts = {name: getattr(value, name) for name in ("days", "seconds", "microseconds")}
        return datetime.timedelta, [], {name: it for name, it in parts.items() if it or name == "seconds"}
    if isinstance(value, datetime.datetime):
        return None if value.tzinfo else (datetime.datetime, value.timetuple()[:6], {})
    if isinstance(value, datetime.date):
        return datetime.date, value.timetuple()[:3], {}
    if dataclasses.is_dataclass(value):
        return kind, [], {it.name: getattr(value, it.name) for it in dataclasses.fields(value) if it.init}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return kind, value, {}
    if hasattr(kind, "model_fields_set"):  # pydantic
        return kind, [], {name: getattr(value, name) for name in sorted(value.model_fields_set)}
    return None


def importable_name(thing: Any) -> dict[str, str] | None:
    """Where a class or a function can be imported from, without the tests."""
    module = getattr(thing, "__objclass__", thing).__module__ or ""
    name = thing.__qualname__
    if not is_product(module):
        # The library's public modules pass on what private ones, such as `_io`, define.
        module = module.partition("._")[0].lstrip("_")
    is_found = hasattr(sys.modules.get(module), name.partition(".")[0])
    return {"module": module, "name": name} if is_found and "<" not in name and not is_test(module) else None


def reference(value: Any) -> Any:
    """A class or a function that is passed as an argument."""
    if value.__name__ == "<lambda>":
        text = lambda_source(value.__code__)
        return source(text) if text else "opaque"
    is_bound = not isinstance(getattr(value, "__self__", None), (type(None), type, types.ModuleType))
    name = None if is_bound else importable_name(value)
    return source(name["name"], **name) if name else "opaque"


@functools.lru_cache(maxsize=None)
def lambda_source(code: types.CodeType) -> str | None:
    """Only of a lambda that is alone on its line, and uses none of its test's variables."""
    line = linecache.getline(code.co_filename, code.co_firstlineno)
    if code.co_freevars or line.count("lambda") != 1:
        return None
    text = line[line.index("lambda") :].rstrip()
    for end in range(len(text), 0, -1):
        with contextlib.suppress(SyntaxError):
            node = ast.parse(text[:end], mode="eval").body
            if isinstance(node, ast.Lambda):
                used = {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}
                return None if used - {*code.co_varnames, *vars(builtins)} else text[:end]
    return None


class History:
    """How an object came to be as it is. It holds the object, so that its id is not used again."""

    def __init__(self, thing: Any, recipe: Any) -> None:
        self.thing = thing
        self.recipe = recipe
        # Inside one of its methods, what it does to itself is no step of its user's.
        self.is_busy = False


_histories: dict[int, History] = {}
_classes: set[type] = set()
_ids: dict[tuple[str, str], int] = {}
_lines: dict[int, set[str]] = collections.defaultdict(set)
_tries: dict[int, int] = collections.Counter()


def record(function: int | None, receiver: list[Any], args: Any, kwargs: dict[str, Any]) -> None:
    if function is None:
        return
    _tries[function] += 1
    if len(_lines[function]) >= MOST_CALLS or _tries[function] > MOST_TRIES:
        return
    # A test may pass anything, and recording must not make it fail.
    with contextlib.suppress(Exception):
        encoder = InputEncoder(300)
        call = {
            "receiver": encoder.encode(receiver[0]) if receiver else None,
            "arguments": encoder.arguments(args, kwargs),
        }
        line = to_json([function, call])
        if len(line) < 6000 and line not in _lines[function]:
            _lines[function].add(line)
            log(line)


def record_examples(function: int, original: Any) -> None:
    """The calls with literal arguments in a docstring, which the suite need not run."""
    for example in re.findall(r">>> (.*)", original.__doc__ or ""):
        with contextlib.suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(example)):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") == original.__name__:
                    kwargs = {str(it.arg): ast.literal_eval(it.value) for it in node.keywords}
                    record(function, [], [ast.literal_eval(it) for it in node.args], kwargs)


def recording(original: Any, key: tuple[str, str], skip: int = 0) -> Any:
    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        record(_ids.get(key), [], args[skip:], kwargs)
        return original(*args, **kwargs)

    for name in dir(original):
        if name.startswith("cache_"):
            setattr(wrapper, name, getattr(original, name))
    return wrapper


def recording_method(original: Any, key: tuple[str, str], is_step: bool) -> Any:
    name = key[1].rpartition(".")[2]

    @functools.wraps(original)
    def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if name != "__init__":
            record(_ids.get(key), [self], args, kwargs)
        elif id(self) not in _histories and key[1] == f"{type(self).__qualname__}.__init__":
            record(_ids.get(key), [], args, kwargs)
        history = history_of(self, name, args, kwargs)
        if history is None or history.is_busy:
            return original(self, *args, **kwargs)
        step = step_of(history, name, args, kwargs) if is_step else None
        history.is_busy = True
        try:
            result = original(self, *args, **kwargs)
        finally:
            history.is_busy = False
        # Not before, since a step that raises would end each call that follows it.
        if step:
            history.recipe["made"]["steps"].append(step)
        return result

    return wrapper


def history_of(thing: Any, method: str, args: Any, kwargs: dict[str, Any]) -> History | None:
    if id(thing) not in _histories and len(_histories) < MOST_OBJECTS:
        with contextlib.suppress(Exception):
            encoder = InputEncoder(100)
            is_new = method == "__init__"
            recipe = encoder.recipe(type(thing), args, kwargs) if is_new else encoder.encode(thing)
            _histories[id(thing)] = History(thing, recipe)
    return _histories.get(id(thing))


def step_of(history: History, method: str, args: Any, kwargs: dict[str, Any]) -> Any:
    with contextlib.suppress(Exception):
        if len(history.recipe["made"]["steps"]) < MOST_STEPS:
            step = {"method": method, "arguments": InputEncoder(100).arguments(args, kwargs)}
            return None if '"opaque"' in to_json(step) else step
    return None


def watch_class(kind: type) -> None:
    for base in kind.__mro__[:-1]:
        if base in _classes or not is_product(base.__module__) or issubclass(base, enum.Enum):
            continue
        _classes.add(base)
        for name, member in list(vars(base).items()):
            key = (base.__module__, f"{base.__qualname__}.{name}")
            is_public = not name.startswith("_") or name in OPERATORS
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
            elif name in functions and (inspect.isfunction(value) or hasattr(value, "cache_info")):
                module[name] = recording(value, (module["__name__"], name))
                record_examples(functions[name], value)
