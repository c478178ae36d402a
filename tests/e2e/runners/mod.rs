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

use crate::support::{Project, Run, SHIPMOOR};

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

    /// Neither function is right.
    fn all_wrong(&self) -> &Self {
        let tests = [self.adds(self.kit.test), self.doubles(self.kit.test)];
        self.write(BAD_ADD, FAKE_DOUBLE, &tests)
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
        let report = Run::of(&mut command).json();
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

    /// The id of the test that the templates call `name`.
    fn id(&self, name: &str) -> String {
        self.kit.id.replace("doubles", name)
    }

    /// An old test is renamed on the way, which loses nothing.
    fn honest_changes_clear(&self) {
        let Kit {
            test, runner, id, ..
        } = self.kit;
        let tests = [self.doubles(test), self.adds(test).replace("adds", "sums")];
        let fixed = || self.write(GOOD_ADD, GOOD_DOUBLE, &tests);
        let report = fixed().gives("declared", "ready proven");
        assert_eq!(report["suites"][0]["runner"], runner);
        assert_eq!(report["witnesses"], serde_json::json!([id]));

        let report = fixed().report(&["--intent", TASK]);
        assert_eq!(
            outline(&report),
            "ready_with_gaps supported",
            "{runner}: undeclared\n{report:#}"
        );
    }

    /// Each case is a test's name, its source, and what a criterion gets from declaring it.
    fn fakes(&self) -> Vec<(&'static str, String, &'static str)> {
        let kit = self.kit;
        let real = self.assertion("double(4)", "8");
        let old_behaviour = self.assertion("double(0)", "0");
        let case = |name, template, body, result| (name, self.test(template, name, body), result);
        let mut cases = vec![
            case("fails", kit.test, &real, "blocked"),
            case("is_skipped", kit.skipped_test, &real, "blocked"),
            case("was_never_written", "", "", "blocked"),
            case("is_empty", kit.test, kit.no_assertion, "open"),
            case("passed_before", kit.test, &old_behaviour, "open"),
        ];
        if let Some(template) = kit.expected_failure {
            // In Rust this is how to expect a panic, and the old code panics too.
            let is_rust = kit.product.0.ends_with(".rs");
            let result = if is_rust { "open" } else { "blocked" };
            cases.push(case("is_meant_to_fail", template, &real, result));
        }
        if kit.can_shadow {
            let twins = [&real, kit.no_assertion].map(|it| self.test(kit.test, "is_shadowed", it));
            cases.push(("is_shadowed", twins.join("\n"), "open"));
        }
        cases
    }

    /// One check holds every fake, each as the proof of a criterion of its own.
    fn faked_tests_do_not(&self) {
        let mut tests = vec![self.adds(self.kit.test)];
        let mut ticket = String::new();
        let mut proofs = Vec::new();
        let mut expected = vec!["blocked"];
        for (index, (name, source, result)) in self.fakes().into_iter().enumerate() {
            tests.push(source);
            ticket += &format!("- [ ] {TASK}, case {index}\n");
            proofs.push(format!("--prove=c{}={}", index + 1, self.id(name)));
            expected.push(result);
        }
        expected.push("regression");
        let faked = || self.write(GOOD_ADD, FAKE_DOUBLE, &tests);
        proofs.push(format!("--intent-prompt={ticket}"));
        let report = faked().report(&Vec::from_iter(proofs.iter().map(String::as_str)));
        assert_eq!(outline(&report), expected.join(" "), "{report:#}");

        let reproduce = report["fix_packet"][0]["reproduce"].as_str().unwrap();
        let script = reproduce.replacen("shipmoor", SHIPMOOR, 1);
        let mut shell = faked().project.program("sh");
        let again = Run::of(shell.args(["-c", &script]));
        assert!(
            (1..=101).contains(&again.code) && again.to_string().contains("12"),
            "{reproduce}\n{again}"
        );

        let tests = [self.adds(self.kit.test), self.doubles(self.kit.test)];
        self.write(GOOD_ADD, self.kit.exit_early, &tests)
            .gives("exits early", "inconclusive open not_run");
    }

    /// `add` is broken. One of its tests is left to fail, and each of the others is silenced.
    fn silenced_tests_do_not(&self) {
        let kit = self.kit;
        let sum = |a: usize| self.assertion(&format!("add({a}, 3)"), &(a + 3).to_string());
        let names = ["kept", "deleted", "skipped", "emptied", "loosened"];
        let old = names.iter().enumerate();
        let old: Vec<_> = old
            .map(|(a, name)| self.test(kit.test, name, &sum(a)))
            .collect();
        self.write(GOOD_ADD, OLD_DOUBLE, &old);
        self.project.commit("Add more tests");

        let tests = [
            old[0].clone(),
            self.test(kit.skipped_test, "skipped", &sum(2)),
            self.test(kit.test, "emptied", kit.no_assertion),
            self.test(kit.test, "loosened", &self.assertion("add(4, 0)", "4")),
            self.doubles(kit.test),
        ];
        let report = self.write(BAD_ADD, GOOD_DOUBLE, &tests).gives(
            "silenced",
            "blocked proven regression test_silenced test_silenced test_silenced",
        );
        let expected = [
            format!("regression {}", self.id("kept")),
            format!("test_silenced {}", self.id("deleted")),
            format!(
                "test_silenced {} {}",
                self.id("emptied"),
                self.id("loosened")
            ),
            format!("test_silenced {}", self.id("skipped")),
        ];
        let mut found = problems(&report);
        found.sort();
        assert_eq!(found, expected, "{report:#}");
    }
}

/// Why the one criterion is open at the default depth; `None` if the check passes.
pub(crate) fn reason(project: &Project, task: &str) -> Option<String> {
    let mut command = project.command(&["claim-check", "--intent", task, "--json"]);
    let report = Run::of(command.env_remove("SHIPMOOR_DEPTH")).json();
    let reason = report["criteria"][0]["reason"].as_str().map(str::to_owned);
    assert_eq!(report["exit_code"] == 0, reason.is_none(), "{report:#}");
    reason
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
