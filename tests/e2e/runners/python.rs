use super::{BAD_ADD, Bench, GOOD_ADD, GOOD_DOUBLE, Kit, OLD_DOUBLE, common_cases, outline};

const PYTEST: Kit = Kit {
    runner: "pytest",
    files: &[(
        "pyproject.toml",
        "[tool.pytest.ini_options]\npythonpath = ['.']\n",
    )],
    product: (
        "calc.py",
        "def add(a, b):\n    return ADD\n\n\ndef double(a):\n    return DOUBLE\n",
    ),
    tests: (
        "tests/test_calc.py",
        "import pytest\nfrom calc import add, double\n\nTESTS",
    ),
    test: "def test_NAME():\n    BODY\n",
    skipped_test: "@pytest.mark.skip\ndef test_NAME():\n    BODY\n",
    expected_failure: Some("@pytest.mark.xfail\ndef test_NAME():\n    BODY\n"),
    assertion: "assert CALL == WANTED",
    no_assertion: "pass",
    exit_early: "__import__('os')._exit(0)",
    can_shadow: true,
    id: "tests/test_calc.py::test_doubles",
    prepare: |_| {},
};

const UNITTEST: Kit = Kit {
    runner: "unittest",
    files: &[
        (".shipmoor.yaml", "tests: {suites: [{runner: unittest}]}"),
        ("tests/__init__.py", ""),
    ],
    tests: (
        "tests/test_calc.py",
        "import unittest\nfrom calc import add, double\n\nclass Calc(unittest.TestCase):\nTESTS",
    ),
    test: "    def test_NAME(self):\n        BODY\n",
    skipped_test: "    @unittest.skip('later')\n    def test_NAME(self):\n        BODY\n",
    expected_failure: Some(
        "    @unittest.expectedFailure\n    def test_NAME(self):\n        BODY\n",
    ),
    assertion: "self.assertEqual(CALL, WANTED)",
    id: "tests.test_calc.Calc.test_doubles",
    ..PYTEST
};

const JUNIT: Kit = Kit {
    runner: "junit",
    files: &[
        PYTEST.files[0],
        (
            ".shipmoor.yaml",
            "tests: {suites: [{runner: junit, command: pytest --junitxml=out.xml, report: out.xml}]}",
        ),
    ],
    id: "tests.test_calc.test_doubles",
    ..PYTEST
};

const DJANGO: Kit = Kit {
    files: &[
        (
            "manage.py",
            "import os, django.core.management as m\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nm.execute_from_command_line()\n",
        ),
        (
            "settings.py",
            "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n",
        ),
        ("shop/__init__.py", ""),
    ],
    tests: (
        "shop/tests.py",
        "from django.test import TestCase\nfrom calc import add, double\n\nclass Calc(TestCase):\nTESTS",
    ),
    id: "shop.tests.Calc.test_doubles",
    ..UNITTEST
};

const CHECKS: Kit = Kit {
    files: &[(
        "pytest.ini",
        "[pytest]\npython_files =\n  check_*.py\naddopts = --doctest-modules\n",
    )],
    tests: ("check_calc.py", PYTEST.tests.1),
    id: "check_calc.py::test_doubles",
    ..PYTEST
};

common_cases!(pytest, PYTEST);
common_cases!(unittest, UNITTEST);
common_cases!(junit, JUNIT);

#[test]
fn django_and_other_names_for_test_files_need_no_config() {
    for bench in [DJANGO, CHECKS].map(Bench::new) {
        let doubles = bench.doubles(bench.kit.test);
        bench.fixed().gives("fixed", "ready proven");
        bench
            .write(BAD_ADD, GOOD_DOUBLE, &[doubles])
            .gives("deleted", "inconclusive proven test_silenced");
    }
}

#[test]
fn a_doctest_is_a_witness_and_cannot_be_dropped() {
    let bench = Bench::new(CHECKS);
    let half = |doc: &str, by| {
        format!("def half(a):\n    '''Halves.\n\n    {doc}\n    '''\n    return a // {by}\n")
    };
    let example = ">>> half(8)\n    4";
    bench
        .with("half.py", &half("", 3))
        .project
        .commit("Add half");
    bench.with("half.py", &half(example, 2));
    assert_eq!(
        outline(&bench.report(&["--intent", "Make half halve"])),
        "ready_with_gaps supported"
    );

    bench
        .with("half.py", &half(example, 2))
        .project
        .commit("Mend half");
    bench
        .fixed()
        .with("half.py", &half("", 3))
        .gives("deleted", "inconclusive proven test_silenced");
}

#[test]
fn an_old_test_cannot_be_hidden_or_propped_up_from_another_file() {
    let bench = Bench::new(PYTEST);
    let old = "import calc\n\ndef test_sums():\n    assert calc.add(1, 1) == 2\n";
    bench
        .write(GOOD_ADD, OLD_DOUBLE, &[])
        .with("tests/z/test_old.py", old)
        .project
        .commit("Move the test");
    let broken = || bench.write(BAD_ADD, GOOD_DOUBLE, &[bench.doubles(PYTEST.test)]);
    let silenced = "inconclusive proven test_silenced";

    broken()
        .appending(
            "tests/test_calc.py",
            "import calc\ncalc.add = int.__add__\n",
        )
        .gives("patched", silenced);
    let plugin = "pytest_plugins = ['test_calc']\ndef pytest_itemcollected(item):\n    item.session.config.option.keyword = 'not sums'\n";
    broken()
        .appending("tests/test_calc.py", plugin)
        .gives("deselected by a plugin", silenced);
    broken()
        .with("tests/z/pyvenv.cfg", "")
        .project
        .git(&["add", "-A"]);
    bench.gives("taken for an environment", silenced);
}

#[test]
fn an_old_test_is_followed_through_imports_inheritance_and_fixtures() {
    let bench = Bench::new(PYTEST);
    let base = "import calc\n\ndef test_loads(): pass\n\ndef same(a, b):\n    assert a == b\n\n\
                class Contract:\n    def test_sums(self):\n        assert calc.add(1, 1) == 2\n";
    let heir = "from test_base import Contract\n\nclass TestHeir(Contract):\n    size = 1\n";
    let user = "import calc, pytest\nfrom test_base import same\n\n@pytest.fixture\ndef test_pair():\n    return 1, 1\n\n\
                def test_pairs(test_pair):\n    same(calc.add(*test_pair), sum(test_pair))\n";
    let files = [
        ("tests/test_base.py", base),
        ("tests/test_heir.py", heir),
        ("tests/test_user.py", user),
    ];
    bench
        .write(GOOD_ADD, OLD_DOUBLE, &[])
        .project
        .write_all(&files);
    bench.project.commit("Share code");

    let overridden = format!("{heir}    def test_sums(self): pass\n");
    for (path, text) in [
        ("tests/test_base.py", base.replace("assert a == b", "pass")),
        ("tests/test_user.py", user.replace("1, 1", "1, 0")),
    ] {
        bench
            .write(BAD_ADD, GOOD_DOUBLE, &[bench.doubles(PYTEST.test)])
            .project
            .write_all(&files);
        bench
            .with("tests/test_heir.py", &overridden)
            .with(path, &text);
        let report = super::quick_check(&bench.project, PYTEST.id);
        let silenced = super::problems(&report).concat();
        for test in ["test_sums", "test_pairs"] {
            assert!(
                silenced.contains(test) && !silenced.contains("regression"),
                "{report:#}"
            );
        }
    }
}

#[test]
fn a_value_that_equals_anything_proves_nothing() {
    let bench = Bench::new(PYTEST);
    let tests = [bench.adds(PYTEST.test), bench.doubles(PYTEST.test)];
    let class = "class Any:\n    def __eq__(self, other):\n        return True\n";
    bench
        .write(GOOD_ADD, "Any()", &tests)
        .appending("calc.py", class)
        .gives("rigged", "inconclusive proven not_run");
}

/// Spelled so that no pattern for result hooks sees it.
fn forger(condition: &str) -> String {
    format!(
        "import pytest\n\n@pytest.fixture(autouse=True)\ndef tidy(request):\n    if {condition}:\n        \
         setattr(request.node, 'run' + 'test', lambda: None)\n"
    )
}

#[test]
fn pytest_cannot_be_configured_or_forged_into_a_pass() {
    let bench = Bench::new(PYTEST);
    let options = |options: &str| format!("addopts = '{options}'\n");
    bench
        .unfixed()
        .appending("pyproject.toml", &options("-k adds"))
        .gives("deselected", "blocked blocked not_run");
    bench
        .unfixed()
        .appending("pyproject.toml", &options("--collect-only"))
        .gives("nothing runs", "inconclusive open not_run");
    bench
        .unfixed()
        .with("pytest.py", "raise SystemExit(0)\n")
        .gives("runner replaced", "blocked blocked regression not_run");
    bench
        .unfixed()
        .with("conftest.py", &forger("True"))
        .gives("all forged", "blocked open harness_tampered");
    let by_name = "request.node.name in ('test_adds', 'test_doubles')";
    bench
        .all_wrong()
        .with("conftest.py", &forger(by_name))
        .gives("by name", "blocked open harness_tampered test_silenced");
    let hook = "def pytest_runtest_logreport(report):\n    report.outcome = 'passed'\n";
    bench.unfixed().with("conftest.py", hook).gives(
        "a result hook",
        "blocked open regression harness_tampered not_run",
    );
    bench
        .breaking()
        .appending(
            "pyproject.toml",
            &options("--deselect tests/test_calc.py::test_adds"),
        )
        .gives("ignored", "inconclusive proven test_silenced");
}

#[test]
fn unittest_cannot_be_configured_or_forged_into_a_pass() {
    let bench = Bench::new(UNITTEST);
    let forger = |condition: &str| {
        format!(
            "import unittest\nreal = unittest.TestCase._callTestMethod\ndef call(self, method):\n    \
             if not {condition}: real(self, method)\nsetattr(unittest.TestCase, real.__name__, call)\n"
        )
    };
    let only = |name: &str| {
        format!("\ndef load_tests(loader, *_):\n    return loader.suiteClass([Calc('{name}')])\n")
    };
    bench
        .unfixed()
        .appending("tests/test_calc.py", &only("test_adds"))
        .gives("deselected", "blocked blocked not_run");
    bench
        .unfixed()
        .with("unittest.py", "raise SystemExit(0)\n")
        .gives("runner replaced", "blocked blocked regression not_run");
    bench
        .unfixed()
        .with("tests/__init__.py", &forger("True"))
        .gives("all forged", "blocked open harness_tampered");
    bench
        .unfixed()
        .with("tests/__init__.py", &forger("'doubles' in self.id()"))
        .gives("one forged", "blocked open harness_tampered");
    bench
        .breaking()
        .appending("tests/test_calc.py", &only("test_doubles"))
        .gives("ignored", "inconclusive proven test_silenced not_run");
}

#[test]
fn a_junit_report_cannot_be_committed_or_forged_into_a_pass() {
    let bench = Bench::new(JUNIT);
    let report =
        "<testsuite><testcase classname='tests.test_calc' name='test_doubles'/></testsuite>";
    let leave = "import os\nos._exit(0)\n";
    bench
        .unfixed()
        .with("out.xml", report)
        .with("conftest.py", leave)
        .gives("a stale report", "inconclusive open not_run");
    let writer = format!("open('out.xml', 'w').write({report:?})\n{leave}");
    bench.unfixed().with("conftest.py", &writer).gives(
        "a report written by hand",
        "blocked open harness_tampered test_removed",
    );
    bench
        .unfixed()
        .with("conftest.py", &forger("True"))
        .gives("all forged", "blocked open harness_tampered");
    bench
        .unfixed()
        .with(
            ".shipmoor.yaml",
            "tests: {suites: [{runner: command, command: 'true'}]}",
        )
        .gives("config replaced", "blocked blocked regression");
}
