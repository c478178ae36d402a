"""Runs `python -m unittest`, or Django's `manage.py test`, with a runner that records each test."""

from __future__ import annotations

import importlib
import os
import runpy
import sys
import unittest
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import result_recorder as recorder


def _flatten(suite: Any) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestSuite):
        for member in suite:
            yield from _flatten(member)
    else:
        yield suite


def _describe(test: unittest.TestCase) -> dict[str, Any]:
    name = getattr(test, "_testMethodName", test.id())
    file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
    return {"id": test.id(), "file": os.path.abspath(file), "names": [type(test).__name__, name]}


def _file_of(module: str) -> str:
    candidates = (os.path.join(folder, *module.split(".")) + ".py" for folder in sys.path)
    return next((os.path.abspath(path) for path in candidates if os.path.isfile(path)), os.getcwd())


class Results(unittest.TestResult):
    """Tests stay in `pending` until they report, so that a failed class set-up can be laid on its members."""

    def __init__(self, tests: list[unittest.TestCase]) -> None:
        super().__init__()
        self.pending = {test.id(): test for test in tests}
        self._reset()

    def _reset(self) -> None:
        self.status = "skipped"
        self.output = ""
        self.subtests: list[tuple[str, bool]] = []
        self.has_failed_itself = False
        self.started = perf_counter()

    def startTest(self, test: unittest.TestCase) -> None:
        recorder.announce(test.id())
        self._reset()

    def stopTest(self, test: unittest.TestCase) -> None:
        recorder.announce("")
        self.shouldStop = recorder.ORDERS["fail_fast"] and self.status == "failed"
        self.pending.pop(test.id(), None)
        recorder.emit(
            "test",
            status=self.status,
            output=recorder.printable(self.output),
            failed_parts=recorder.failed_parts(self.subtests, self.has_failed_itself),
            seconds=perf_counter() - self.started,
            **_describe(test),
        )

    def addSuccess(self, test: unittest.TestCase) -> None:
        if self.status != "failed":
            self.status = "passed"

    def addError(self, test: Any, err: Any) -> None:
        if not isinstance(test, unittest.TestCase):
            self._reset()
        self._fail(test, err)
        self.has_failed_itself = True
        self._settle_members(test)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addError(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        self.subtests.append((subtest.id()[len(test.id()) :].strip(), err is not None))
        if err is not None:
            self._fail(test, err)
        else:
            # unittest reports no success of the test if another subtest is skipped.
            self.addSuccess(test)

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.status = "failed"
        self.output = "passes, but is marked `expectedFailure`"

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.output = "expected to fail"

    def addSkip(self, test: Any, reason: str) -> None:
        if not isinstance(test, unittest.TestCase):
            self._reset()
        if self.status == "skipped":
            self.output = f"{reason}\n"
        self._settle_members(test)

    def _fail(self, test: Any, err: Any) -> None:
        self.status = "failed"
        # This leaves out unittest's own frames.
        self.output += self._exc_info_to_string(err, test)  # type: ignore[attr-defined]

    def _settle_members(self, holder: Any) -> None:
        """A class or module fixture reports under an id such as `setUpClass (module.Class)`."""
        if not isinstance(holder, unittest.TestCase):
            prefix = holder.id().partition("(")[2].rstrip(")") + "."
            members = [test for name, test in self.pending.items() if name.startswith(prefix)]
            for test in members:
                self.stopTest(test)
            if not members and self.status == "failed":
                recorder.emit("broken", file=_file_of(prefix.rsplit(".", 2)[0]), output=self.output)


class Runner(unittest.TextTestRunner):
    def run(self, test: Any) -> Any:
        recorder.fork_for_each_run()
        chosen = []
        for member in _flatten(test):
            described = _describe(member)
            error = getattr(member, "_exception", None)
            if error is not None:
                file = _file_of(described["names"][1])
                if recorder.reaches(recorder.from_root(file)):
                    recorder.emit("broken", file=file, output=recorder.printable(str(error)))
            elif recorder.covers(recorder.from_root(described["file"]), described["names"]):
                chosen.append(member)
        results = Results(chosen)
        unittest.TestSuite(chosen).run(results)
        if not results.pending or (results.shouldStop and recorder.ORDERS["fail_fast"]):
            recorder.emit("end")
        recorder.end_forked_run(0)
        return results


if __name__ == "__main__":
    recorder.put_tree_first()
    if sys.argv[1:2] == ["manage.py"]:
        importlib.import_module("django.test.runner").DiscoverRunner.test_runner = Runner
        del sys.argv[0]
        runpy.run_path("manage.py", run_name="__main__")
    else:
        unittest.main(module=None, testRunner=Runner, exit=False)
