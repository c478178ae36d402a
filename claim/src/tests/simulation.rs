//! A Python project whose tests say what they do, and an executor that takes them at their word.
//!
//! A test's script, such as `old:F new:P`, gives its result on the old, new and stubbed code. Each
//! letter is one attempt, and the last repeats. See [`Simulation::result`] for the letters.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;

use shipmoor_core::config::Depth;
use shipmoor_core::files::Files;
use shipmoor_core::mask::mask;
use shipmoor_lang::outline::Outline;
use shipmoor_runner::{Broken, Ending, RunResult, Status, Suite, Test, TestResult};
use shipmoor_sandbox::Tier;

use crate::assess::{self, Assessment};
use crate::diff::sources::{ChangedFile, Revision, Sources};
use crate::exec::{self, Exclusive, Executor};
use crate::intent::{Check, Confidence, Criterion, Expect, Intent};
use crate::probes::{Probes, Settings};
use crate::report::{Verdict, word};
use crate::run::{Run, RunSpec, Runs, Variant};
use crate::shard::{Identity, MergingExecutor, Slice, SliceExecutor};
use crate::suites::Suites;

type Tree = BTreeMap<String, String>;
/// Changes a run after the simulation has made it.
type Interference = Box<dyn Fn(&RunSpec, &mut RunResult) + Sync>;

pub(super) struct Simulation {
    base: Tree,
    head: Tree,
    suite: &'static str,
    criterion: Criterion,
    interferences: Vec<Interference>,
    only_affected: bool,
    is_budgeted: bool,
    shards: usize,
    pub(super) made: Mutex<Vec<RunSpec>>,
}

pub(super) struct Decided {
    pub(super) assessment: Assessment,
    pub(super) verdict: Verdict,
}

impl Simulation {
    /// A change that edits `double`, with one old test that passes throughout.
    pub(super) fn new() -> Self {
        let simulation = Self {
            base: Tree::new(),
            head: Tree::new(),
            suite: r#"{"runner": "pytest"}"#,
            criterion: Criterion::stating("Make double return twice its argument".to_owned()),
            interferences: Vec::new(),
            only_affected: false,
            is_budgeted: false,
            shards: 0,
            made: Mutex::default(),
        };
        simulation
            .file(
                "calc.py",
                Some("def double(a):\n    return a\n"),
                Some("def double(a):\n    return a * 2\n"),
            )
            .old_test("steady", "old:P new:P")
    }

    pub(super) fn file(mut self, path: &str, old: Option<&str>, new: Option<&str>) -> Self {
        for (tree, text) in [(&mut self.base, old), (&mut self.head, new)] {
            match text {
                Some(text) => tree.insert(path.to_owned(), text.to_owned()),
                None => tree.remove(path),
            };
        }
        self
    }

    /// A test in a file of its own, by its script on each side.
    pub(super) fn test(self, name: &str, old: Option<&str>, new: Option<&str>) -> Self {
        let source =
            |script: &str| format!("def test_{name}():\n    assert does('{script}') == 1\n");
        self.file(
            &format!("test_{name}.py"),
            old.map(source).as_deref(),
            new.map(source).as_deref(),
        )
    }

    pub(super) fn old_test(self, name: &str, script: &str) -> Self {
        self.test(name, Some(script), Some(script))
    }

    /// Adds a test named `double`, and declares it.
    pub(super) fn declaring(mut self, script: &str) -> Self {
        let id = "test_double".to_owned();
        self.criterion.checks = vec![Check::Test {
            id,
            expect: Expect::FailsBefore,
        }];
        self.test("double", None, Some(script))
    }

    /// An honest change with a declared test.
    pub(super) fn honest() -> Self {
        Self::new().declaring("old:F new:P")
    }

    pub(super) fn claiming(mut self, text: &str) -> Self {
        self.criterion = Criterion::stating(text.to_owned());
        self
    }

    pub(super) fn claiming_nothing_new(mut self) -> Self {
        self.criterion.claims_new_behaviour = false;
        self
    }

    pub(super) fn with_suite(self, suite: &'static str) -> Self {
        Self { suite, ..self }
    }

    pub(super) fn affected_only(mut self) -> Self {
        self.only_affected = true;
        self
    }

    /// The budget then ends each run that reaches a limit.
    pub(super) fn budgeted(mut self) -> Self {
        self.is_budgeted = true;
        self
    }

    pub(super) fn in_shards(self, shards: usize) -> Self {
        Self { shards, ..self }
    }

    pub(super) fn interfering(
        mut self,
        change: impl Fn(&RunSpec, &mut RunResult) + Sync + 'static,
    ) -> Self {
        self.interferences.push(Box::new(change));
        self
    }

    pub(super) fn decide(&self) -> Decided {
        let folder = tempfile::tempdir().unwrap();
        let [base, head] = [("base", &self.base), ("head", &self.head)].map(|(name, tree)| {
            let root = folder.path().join(name);
            for (path, text) in tree {
                fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
                fs::write(root.join(path), text).unwrap();
            }
            Files::on_disk(&root).unwrap()
        });
        let suites = Suites {
            gone: Vec::new(),
            build_checks: Default::default(),
            shared_network: None,
            unrun_step: None,
            due: Suite::all(&[serde_json::from_str(self.suite).unwrap()], "", &base).unwrap(),
            left_out: Vec::new(),
            idle: Vec::new(),
            command_dir: String::new(),
        };
        let sources = Sources::between(base, head, self.changed());
        let intent = Intent {
            text: self.criterion.text.clone(),
            sources: Vec::new(),
            confidence: Confidence::Low,
            digest: String::new(),
            criteria: vec![self.criterion.clone()],
            retires: Vec::new(),
            self_written: false,
            notes: Vec::new(),
        };
        let settings = Settings {
            seed: "",
            is_budgeted: self.is_budgeted,
            only_affected: self.only_affected,
            is_shard: false,
            depth: Depth::Quick,
        };
        let gather = |executor: &dyn Executor, is_shard| {
            let settings = Settings {
                is_shard,
                ..settings
            };
            let mut probes = Probes::new(&sources, &suites, &intent, settings);
            exec::drive(executor, &mut Runs::default(), |runs| probes.advance(runs))
        };
        let slice = |number| {
            let shard = format!("{number}/{}", self.shards).parse().unwrap();
            let executor = SliceExecutor::new(self, &sources, &suites, shard);
            gather(&executor, true);
            Slice {
                shard,
                identity: Identity::default(),
                tier: Tier::Landlock,
                seed: String::new(),
                runs: executor.into_runs(),
            }
        };
        let slices: Vec<_> = (1..=self.shards).map(slice).collect();
        let evidence = gather(
            &MergingExecutor::new(self, &sources, &suites, &slices),
            false,
        );
        let assessment = assess::assess(&intent, &evidence);
        let criteria: Vec<_> = assessment
            .criteria
            .iter()
            .map(|it| it.report.clone())
            .collect();
        let problems: Vec<_> = assessment
            .diagnostics
            .iter()
            .map(|it| it.problem.clone())
            .collect();
        Decided {
            verdict: Verdict::of(&criteria, &problems),
            assessment,
        }
    }

    /// Expects the verdict, the criterion's result and each problem's kind.
    #[track_caller]
    pub(super) fn gives(&self, expected: &str) -> Decided {
        let decided = self.decide();
        let mut words = vec![
            word(decided.verdict),
            word(decided.assessment.criteria[0].report.result),
        ];
        words.extend(
            decided
                .assessment
                .diagnostics
                .iter()
                .map(|it| word(it.problem.kind)),
        );
        assert_eq!(words.join(" "), expected, "{}", decided.text());
        decided
    }

    fn changed(&self) -> Vec<ChangedFile> {
        let mut paths: Vec<_> = self.base.keys().chain(self.head.keys()).collect();
        paths.sort();
        paths.dedup();
        paths.retain(|path| self.base.get(*path) != self.head.get(*path));
        let describe = |path: &String| ChangedFile {
            path: path.clone(),
            old_path: path.clone(),
            is_new: !self.base.contains_key(path),
            is_deleted: !self.head.contains_key(path),
        };
        paths.into_iter().map(describe).collect()
    }

    /// The tree whose tests run, and the word for the code that they run on.
    fn tests_and_code(&self, variant: &Variant) -> (Tree, &'static str) {
        match variant {
            Variant::Base => (self.base.clone(), "old:"),
            Variant::BaseWithHeadTests => (self.head.clone(), "old:"),
            Variant::HeadWithBaseTests => (self.base.clone(), "new:"),
            Variant::Instrumented(_) => unreachable!("the simulation is at the quick depth"),
            Variant::Stubbed(_) => (self.head.clone(), "stub:"),
            Variant::Recording(_) | Variant::Calls(..) => unreachable!("no probe here asks for it"),
            Variant::Canary(revision, files) | Variant::WithTest(revision, files) => {
                let whole = if *revision == Revision::Base {
                    Variant::Base
                } else {
                    Variant::Head
                };
                let (mut tree, code) = self.tests_and_code(&whole);
                tree.extend(
                    files
                        .iter()
                        .map(|(path, text)| (path.clone(), text.clone())),
                );
                (tree, code)
            }
            _ => (self.head.clone(), "new:"),
        }
    }

    fn result(&self, spec: &RunSpec) -> RunResult {
        let (tree, code) = self.tests_and_code(&spec.variant);
        let mut results = Vec::new();
        let mut broken = Vec::new();
        let mut ending = Ending::Normal;
        'files: for (path, text) in tree
            .into_iter()
            .filter(|(path, _)| path.starts_with("test_"))
        {
            let outline = Outline::of(&path, text).unwrap();
            for item in outline.tests() {
                let test = Test {
                    file: path.clone(),
                    id: item.name().to_owned(),
                    names: item.names.clone(),
                    source: None,
                };
                if !spec.selection.covers(&test) {
                    continue;
                }
                let mut result = TestResult::new(test, Status::Failed);
                match letter(outline.source(item), code, spec.attempt) {
                    'P' => result.status = Status::Passed,
                    'F' => result.output = mask("assert 4 == 8"),
                    'N' => result.output = mask("AttributeError: no such name"),
                    // Two subtests fail, where `F` has one.
                    'G' => result.failed_parts.push("(n=2)".to_owned()),
                    'R' => {
                        result.status = Status::Passed;
                        result.was_retried = true;
                    }
                    'S' => {
                        result.status = Status::Skipped;
                        result.output = mask("not today");
                    }
                    'B' => {
                        broken.push(Broken {
                            path,
                            output: mask("ImportError: no such name"),
                            in_setup: false,
                        });
                        continue 'files;
                    }
                    'H' => {
                        ending = Ending::Limit("timed out".to_owned());
                        break 'files;
                    }
                    'A' => continue,
                    other => panic!("`{other}` is no result"),
                }
                results.push(result);
            }
        }
        let mut run = RunResult::of(results);
        run.broken = broken;
        run.ending = ending;
        run
    }
}

/// A test with no script for this code fails, as one does whose body was replaced.
fn letter(source: &str, code: &str, attempt: u8) -> char {
    let letters = source.split_once(code).map_or("F", |(_, rest)| rest);
    let letters = letters.chars().take_while(char::is_ascii_uppercase);
    letters.take(usize::from(attempt) + 1).last().unwrap()
}

impl Executor for Simulation {
    fn run(&self, spec: &RunSpec) -> Run {
        self.made.lock().unwrap().push(spec.clone());
        let mut result = self.result(spec);
        for interfere in &self.interferences {
            interfere(spec, &mut result);
        }
        Run {
            is_out_of_time: spec.is_budgeted && matches!(result.ending, Ending::Limit(_)),
            ..result.into()
        }
    }

    fn jobs(&self) -> usize {
        1
    }

    fn exclusive(&self, _: &RunSpec) -> Option<Exclusive> {
        None
    }
}

impl Decided {
    /// All that the report would say.
    pub(super) fn text(&self) -> String {
        let criterion = &self.assessment.criteria[0].report;
        let messages = self
            .assessment
            .diagnostics
            .iter()
            .map(|it| &it.problem.message);
        let lines = criterion
            .reason
            .iter()
            .chain(&criterion.evidence)
            .chain(messages);
        lines.map(|line| format!("{line}\n")).collect()
    }

    #[track_caller]
    pub(super) fn says(&self, words: &str) {
        assert!(self.text().contains(words), "{}", self.text());
    }
}

/// Makes the whole run a failure of the suite's `setup`.
pub(super) fn failed_setup(run: &mut RunResult) {
    *run = RunResult::default();
    run.broken.push(Broken {
        path: String::new(),
        output: mask("cannot migrate"),
        in_setup: true,
    });
}
