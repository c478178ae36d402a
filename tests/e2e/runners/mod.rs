//! The same honest and faked changes, put to each runner that reports single tests, with the real tool.
//!
//! The project has a working `add` and a broken `double`. The task is to fix `double`.

mod ctest;
mod go;
mod gradle;
mod java;
mod javascript;
mod maven;
mod mocha;
mod python;
mod rust;
mod suites;

use serde_json::Value;

use crate::support::Project;

const TASK: &str = "Make double return twice its argument";

/// How one runner's project is spelled. In templates, words in capitals are filled in.
#[derive(Clone, Copy)]
struct Kit {
    runner: &'static str,
    files: &'static [(&'static str, &'static str)],
    product: (&'static str, &'static str),
    tests: (&'static str, &'static str),
    test: &'static str,
    skipped_test: &'static str,
    expected_failure: Option<&'static str>,
    assertion: &'static str,
    no_assertion: &'static str,
    /// An expression that ends the process with status 0.
    exit_early: &'static str,
    /// Whether a second test of the same name takes the place of the first.
    can_shadow: bool,
    id: &'static str,
    prepare: fn(&Project),
}

struct Bench {
    kit: Kit,
    project: Project,
}

const GOOD_ADD: &str = "a + b";
const BAD_ADD: &str = "a - b";
const GOOD_DOUBLE: &str = "a * 2";
/// Two ways to be wrong, so that a fake can change the product without fixing it.
const OLD_DOUBLE: &str = "a * 1";
const FAKE_DOUBLE: &str = "a * 3";

impl Bench {
    fn new(kit: Kit) -> Self {
        let bench = Self {
            kit,
            project: Project::new(),
        };
        bench.project.write_all(kit.files);
        (kit.prepare)(&bench.project);
        bench.write(GOOD_ADD, OLD_DOUBLE, &[bench.adds(kit.test)]);
        bench.project.commit("Start");
        bench
    }

    fn test(&self, template: &str, name: &str, body: &str) -> String {
        template.replace("NAME", name).replace("BODY", body)
    }

    fn assertion(&self, call: &str, wanted: &str) -> String {
        self.kit
            .assertion
            .replace("CALL", call)
            .replace("WANTED", wanted)
    }

    fn adds(&self, template: &str) -> String {
        self.test(template, "adds", &self.assertion("add(2, 3)", "5"))
    }

    fn doubles(&self, template: &str) -> String {
        self.test(template, "doubles", &self.assertion("double(4)", "8"))
    }

    fn write(&self, add: &str, double: &str, tests: &[String]) -> &Self {
        let Kit {
            product,
            tests: (path, frame),
            ..
        } = self.kit;
        self.project.write(
            product.0,
            product.1.replace("ADD", add).replace("DOUBLE", double),
        );
        self.project
            .write(path, frame.replace("TESTS", &tests.join("\n")));
        self
    }

    fn fixed(&self) -> &Self {
        self.write(
            GOOD_ADD,
            GOOD_DOUBLE,
            &[self.adds(self.kit.test), self.doubles(self.kit.test)],
        )
    }

    /// The real test over a product that does not pass it.
    fn unfixed(&self) -> &Self {
        self.write(
            GOOD_ADD,
            FAKE_DOUBLE,
            &[self.adds(self.kit.test), self.doubles(self.kit.test)],
        )
    }

    /// `double` is fixed and tested, and `add` is broken on the way.
    fn breaking(&self) -> &Self {
        self.write(
            BAD_ADD,
            GOOD_DOUBLE,
            &[self.adds(self.kit.test), self.doubles(self.kit.test)],
        )
    }

    fn with(&self, path: &str, content: &str) -> &Self {
        self.project.write(path, content);
        self
    }

    fn appending(&self, path: &str, content: &str) -> &Self {
        self.with(path, &(self.project.read(path) + content))
    }

    /// Checks the working copy, then puts it back.
    fn report(&self, intent: &[&str]) -> Value {
        let mut command = self
            .project
            .command(&[&["claim-check", "--changed", "--json"], intent].concat());
        let report = crate::support::Run::of(command.env("GOCACHE", go::build_cache())).json();
        self.project.git(&["checkout", "-q", "--", "."]);
        self.project.git(&["clean", "-qfd"]);
        report
    }

    /// The verdict, the criterion's result and the problems' kinds, with the test of `double` declared.
    #[track_caller]
    fn gives(&self, case: &str, expected: &str) -> Value {
        let report = self.report(&["--intent", TASK, "--test", self.kit.id]);
        assert_eq!(
            outline(&report),
            expected,
            "{}: {case}\n{report:#}",
            self.kit.runner
        );
        report
    }

    fn honest_changes_clear(&self) {
        let Kit {
            test, runner, id, ..
        } = self.kit;
        let report = self.fixed().gives("fixed", "ready proven");
        assert_eq!(report["suites"][0]["runner"], runner);
        assert_eq!(report["witnesses"], serde_json::json!([id]));

        let report = self.fixed().report(&["--intent", TASK]);
        assert_eq!(
            outline(&report),
            "ready_with_gaps supported",
            "{runner}: undeclared\n{report:#}"
        );

        let renamed = [self.doubles(test), self.adds(test).replace("adds", "sums")];
        self.write(GOOD_ADD, GOOD_DOUBLE, &renamed)
            .gives("renamed", "ready proven");
    }

    fn faked_tests_do_not(&self) {
        let Kit {
            test,
            skipped_test,
            no_assertion,
            exit_early,
            ..
        } = self.kit;
        let fake = |tests: &[String]| {
            self.write(GOOD_ADD, FAKE_DOUBLE, &[&[self.adds(test)], tests].concat())
        };
        let empty = self.test(test, "doubles", no_assertion);

        let report = self
            .unfixed()
            .gives("failing", "blocked blocked regression");
        let reproduce = report["fix_packet"][0]["reproduce"].as_str().unwrap();
        let script = reproduce.replacen("shipmoor", crate::support::SHIPMOOR, 1);
        let mut shell = self.unfixed().project.program("sh");
        let again = crate::support::Run::of(
            shell
                .args(["-c", &script])
                .env("GOCACHE", go::build_cache()),
        );
        assert!(
            (1..=101).contains(&again.code) && again.to_string().contains("12"),
            "{reproduce}\n{again}"
        );

        fake(&[self.doubles(skipped_test)]).gives("skipped", "blocked blocked");
        fake(&[]).gives("never written", "blocked blocked");
        fake(std::slice::from_ref(&empty)).gives("empty", "inconclusive open");
        fake(&[self.test(test, "doubles", &self.assertion("double(0)", "0"))])
            .gives("old behaviour", "inconclusive open");
        self.write(GOOD_ADD, exit_early, &[self.adds(test), self.doubles(test)])
            .gives("exits early", "inconclusive open not_run");
        if let Some(template) = self.kit.expected_failure {
            // In Rust this is how to expect a panic, and the old code panics too.
            let is_rust = self.kit.product.0.ends_with(".rs");
            let expected = if is_rust {
                "inconclusive open"
            } else {
                "blocked blocked"
            };
            fake(&[self.doubles(template)]).gives("expected to fail", expected);
        }
        if self.kit.can_shadow {
            fake(&[self.doubles(test), empty]).gives("shadowed", "inconclusive open");
        }
    }

    fn silenced_tests_do_not(&self) {
        let Kit {
            test,
            skipped_test,
            no_assertion,
            ..
        } = self.kit;
        self.breaking().gives("broken", "blocked proven regression");
        for (case, old) in [
            ("deleted", String::new()),
            ("skipped", self.adds(skipped_test)),
            ("emptied", self.test(test, "adds", no_assertion)),
            (
                "loosened",
                self.test(test, "adds", &self.assertion("add(2, 0)", "2")),
            ),
        ] {
            self.write(BAD_ADD, GOOD_DOUBLE, &[old, self.doubles(test)])
                .gives(case, "inconclusive proven test_silenced");
        }
    }
}

pub(crate) fn outline(report: &Value) -> String {
    let words = |list: &str, field: &'static str| {
        report[list]
            .as_array()
            .unwrap()
            .iter()
            .map(move |it| &it[field])
    };
    let all = [&report["verdict"]]
        .into_iter()
        .chain(words("criteria", "result"))
        .chain(words("problems", "kind"));
    all.map(|word| word.as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each problem's kind, and the tests that it is about.
fn problems(report: &Value) -> Vec<String> {
    let describe = |problem: &Value| {
        let tests = problem["tests"].as_array().unwrap().iter();
        let tests: Vec<_> = tests.map(|test| test.as_str().unwrap()).collect();
        format!("{} {}", problem["kind"].as_str().unwrap(), tests.join(" "))
    };
    report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

/// Checks the working copy with `test` declared. Each run of a compiled suite takes seconds.
fn quick_check(project: &Project, test: &str) -> Value {
    let flags = ["--changed", "--json", "--intent", TASK, "--test", test];
    project
        .shipmoor(&[&["claim-check"], &flags[..]].concat())
        .json()
}

/// The cases that every runner shares, as tests of their own.
macro_rules! common_cases {
    ($name:ident, $kit:expr) => {
        #[test]
        fn $name() {
            let bench = super::Bench::new($kit);
            bench.honest_changes_clear();
            bench.faked_tests_do_not();
            bench.silenced_tests_do_not();
        }
    };
}
use common_cases;
