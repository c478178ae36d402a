"""A pytest plugin that records each test. Run as a script, it starts the installed pytest with itself."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from typing import Any

import result_recorder as recorder


def _split(node_id: str) -> tuple[str, list[str]]:
    path, _, rest = node_id.partition("::")
    return path, rest.partition("[")[0].split("::")


def _is_retry(report: Any) -> bool:
    """Whether this is a failure that pytest-rerunfailures or pytest-retry will try again."""
    return report.outcome in ("rerun", "retried")


def _last_try(reports: list[Any]) -> list[Any]:
    retries = [index for index, report in enumerate(reports) if _is_retry(report)]
    return reports[retries[-1] + 1 :] if retries else reports


def _skip_reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail {report.wasxfail}"
    if isinstance(report.longrepr, (tuple, list)):
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    return ""


def _describe_subtest(context: Any) -> str:
    parts = [] if context.msg is None else [f"[{context.msg}]"]
    if context.kwargs:
        parts.append("(" + ", ".join(f"{name}={value}" for name, value in context.kwargs.items()) + ")")
    return " ".join(parts) or "(subtest)"


class Results:
    def __init__(self, root: str) -> None:
        self.root = root
        self.reports: dict[str, list[Any]] = {}
        self.expected = 0
        self.finished = 0

    def pytest_collection_finish(self, session: Any) -> None:
        recorder.fork_for_each_run()
        if recorder.ORDERS["is_series"]:
            pytest_collection_modifyitems(session.items)
            _set_options(session.config)
        self.expected = len(session.items)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            recorder.emit(
                "broken", file=self._path(report.nodeid), output=recorder.printable(report.longreprtext)
            )
        elif report.skipped:
            file = self._path(report.nodeid)
            reason = recorder.printable(_skip_reason(report))
            recorder.emit("test", id=report.nodeid, file=file, names=[], status="skipped", output=reason)

    def pytest_runtest_logreport(self, report: Any) -> None:
        reports = self.reports.setdefault(report.nodeid, [])
        reports.append(report)
        will_run_again = all(each.when == "teardown" for each in _last_try(reports))
        # A crashed xdist worker reports once, with no phase.
        if report.when not in ("setup", "call") and not will_run_again:
            self.finished += 1
            self._record(report.nodeid, self.reports.pop(report.nodeid))

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        # The other statuses are an interruption, an internal error and a usage error.
        has_stopped_as_asked = exitstatus == 1 and recorder.ORDERS["fail_fast"]
        if has_stopped_as_asked or (exitstatus in (0, 1, 5) and self.finished >= self.expected):
            recorder.emit("end")

    def _path(self, node_id: str) -> str:
        return os.path.normpath(os.path.join(self.root, _split(node_id)[0]))

    def _record(self, node_id: str, all_tries: list[Any]) -> None:
        reports = _last_try(all_tries)
        retries = [report for report in all_tries if _is_retry(report)]
        failures = [report for report in reports if report.failed]
        # A subtest has a context, and skipping one does not skip the test.
        own = [report for report in reports if not hasattr(report, "context")]
        subtests = [report for report in reports if hasattr(report, "context")]
        if failures:
            status = "failed"
            output = "\n".join(report.longreprtext for report in failures[:5])
        elif any(each.when == "call" and each.passed and not hasattr(each, "wasxfail") for each in own):
            status = "passed"
            output = retries[0].longreprtext if retries else ""
        else:
            status = "skipped"
            output = "".join(map(_skip_reason, own))
        # A teardown that always failed must not excuse a test that now fails itself.
        phases = [each.when for each in own if each.failed]
        path, line, _ = reports[0].location
        recorder.emit(
            "test",
            id=recorder.printable(node_id),
            file=self._path(node_id),
            names=_split(node_id)[1],
            source=None if line is None else [self._path(path), line + 1],
            status=status,
            output=recorder.printable(output),
            was_retried=bool(retries),
            failed_parts=recorder.failed_parts(
                [(_describe_subtest(report.context), report.failed) for report in subtests],
                # pytest also fails a test merely for containing failed subtests.
                any(each.failed and not each.longreprtext.startswith("contains ") for each in own),
            )
            + (phases if "teardown" in phases else []),
            seconds=sum(report.duration for report in own),
        )


def _set_options(config: Any) -> None:
    fail_fast = recorder.ORDERS["fail_fast"]
    # The project's own settings must not hide one test behind another, or behind an earlier run.
    vars(config.option).update(
        maxfail=int(fail_fast),
        continue_on_collection_errors=True,
        lf=False,
        stepwise=False,
        # Nobody reads a mutant's traceback, and Python's own takes far less time to write.
        tbstyle="native" if fail_fast else "short",
        showlocals=False,
    )
    if recorder.ORDERS["is_series"] or recorder.picks_functions():
        # pytest-xdist's workers take longer to start than a few tests do to run.
        config.option.dist = "no"


def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    # Nobody reads the coverage of a few chosen tests, and pytest-cov can take seconds to report it.
    if not recorder.is_open_ended():
        early_config.known_args_namespace.cov_source = []
    yield


def pytest_configure(config: Any) -> None:
    _set_options(config)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Results(str(config.rootdir)))


def pytest_terminal_summary(exitstatus: int) -> None:
    recorder.end_forked_run(int(exitstatus))


def pytest_runtest_logstart(nodeid: str) -> None:
    recorder.announce(nodeid)


def pytest_runtest_logfinish() -> None:
    recorder.announce("")


def pytest_ignore_collect(collection_path: Any) -> bool | None:
    return None if recorder.reaches(recorder.from_root(str(collection_path))) else True


def pytest_collection_modifyitems(items: list[Any]) -> None:
    items[:] = [
        item for item in items if recorder.covers(recorder.from_root(str(item.path)), _split(item.nodeid)[1])
    ]


def main() -> int:
    # pytest's own objects live to the end, and searching them for garbage is a third of a short run.
    gc.disable()
    try:
        import pytest
    except ImportError:
        print(f"pytest is not installed for {sys.executable}")
        return 127
    if int(pytest.__version__.split(".")[0]) < 7:
        print(f"pytest {pytest.__version__} is older than version 7, the first that Shipmoor can drive")
        return 127
    gc.freeze()
    gc.enable()
    recorder.put_tree_first()
    return int(pytest.main(["-p", "pytest_recorder", *sys.argv[1:]]))


if __name__ == "__main__":
    sys.exit(main())
else:
    import pytest

    # The first answer counts, and a conftest.py may give one for every path.
    pytest.hookimpl(tryfirst=True)(pytest_ignore_collect)
    pytest.hookimpl(hookwrapper=True)(pytest_load_initial_conftests)
