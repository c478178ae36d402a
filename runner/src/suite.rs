//! One test suite: a runner, where it runs, and how it is started.

mod roles;
mod scope;
mod validation;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use shipmoor_core::config::{FILE_NAME, RunnerKind, SuiteConfig};
use shipmoor_core::files::{self, Content, Files};
use shipmoor_core::{Error, Result, escape};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::VIRTUAL_ENVIRONMENTS;
use shipmoor_sandbox::{Job, Limits, Workspace};

use self::scope::Scope;
use self::validation::validate;
use crate::layout::{self, Globs, Role};
use crate::prepare::{self, Purpose};
use crate::projects::Projects;
use crate::runners::{self, Runner};
use crate::session::{RunOptions, Session};
use crate::{RunResult, Selection, Test, TestFilter, left_out, script};

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// From the repository's root.
    pub dir: String,
    pub config: SuiteConfig,
    /// The folder of the config file, where the globs in `paths` start.
    config_dir: String,
    /// The files that hold tests by the runner's settings, beside those that do by convention.
    module_globs: Globs,
    /// The changed files whose names mislead, each with the role that its use shows.
    roles: BTreeMap<String, Role>,
    /// The shell command that installs its dependencies, from the repository's root.
    pub install_command: Option<String>,
    /// The suite as base has it, where the change alters its command. Base's tests run under that.
    pub former: Option<Box<Self>>,
    pub(crate) scope: Scope,
}

/// One line of a suite's `command` that starts the runner.
pub(crate) struct Invocation {
    /// The suite, with that line as its whole command.
    pub(crate) suite: Suite,
    /// The other lines that come before it.
    pub(crate) lines_before: Vec<String>,
    /// For the last invocation, the lines that follow it.
    pub(crate) lines_after: Vec<String>,
}

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1800);

impl Suite {
    /// Checks the suites of a config file that lies in `config_dir`, and names those without a name.
    pub fn all(configs: &[SuiteConfig], config_dir: &str, tree: &Files) -> Result<Vec<Self>> {
        let mut suites: Vec<Self> = Vec::new();
        let mut projects = HashMap::new();
        for config in configs {
            let runner = runners::of(config.runner).name();
            let parts: Vec<_> = config
                .dir
                .iter()
                .flat_map(|dir| dir.split('/'))
                .filter(|part| !matches!(*part, "" | "."))
                .collect();
            let name = config
                .name
                .clone()
                .unwrap_or_else(|| files::join(&parts.join("/"), runner));
            let invalid = |what: &str| Error::Invalid {
                name: FILE_NAME.to_owned(),
                reason: format!("the suite `{name}` {what}"),
            };
            validate(config).map_err(|what| invalid(&what))?;
            if suites.iter().any(|suite| suite.name == name) {
                return Err(invalid("is there twice; give each suite its own `name`"));
            }
            let dir = files::join(config_dir, &parts.join("/"));
            let read = |name: &str| {
                tree.read(&files::join(&dir, name))
                    .ok()
                    .and_then(Content::text)
                    .unwrap_or_default()
            };
            let module_globs = Globs::anywhere(runners::of(config.runner).module_globs(&read));
            let mut suite = Self {
                name,
                dir,
                config: config.clone(),
                config_dir: config_dir.to_owned(),
                module_globs,
                roles: BTreeMap::new(),
                install_command: None,
                former: None,
                scope: Scope::default(),
            };
            suite.scope = Scope::of(&suite, tree, |ecosystem| {
                let known = projects.entry(ecosystem);
                known.or_insert_with(|| Projects::read(tree, ecosystem))
            });
            suite.install_command = prepare::installed::install_command(&suite, tree);
            suites.push(suite);
        }
        Ok(suites)
    }

    pub fn runner_name(&self) -> &'static str {
        self.runner().name()
    }

    /// The folders of the project's own tools, such as `.venv/bin`, from the repository's root.
    /// Commands look in them first, and in this order. `root` is the working copy.
    pub fn tool_folders(&self, root: &Path) -> Vec<String> {
        let mut found = Vec::new();
        for folder in self.folders() {
            found.push(files::join(folder, "node_modules/.bin"));
            for name in VIRTUAL_ENVIRONMENTS {
                let environment = files::join(folder, name);
                if files::is_dependency_folder(&root.join(&environment)) {
                    found.push(files::join(&environment, "bin"));
                }
            }
        }
        found.retain(|bin| root.join(bin).is_dir());
        found
    }

    /// A sentence for when the runner is not there.
    pub fn how_to_install(&self) -> String {
        if let Some(command) = &self.install_command
            && self.scope.is_npm_package
            && self.config.runner != RunnerKind::Node
        {
            return format!("Install the project's dependencies: `{command}`.");
        }
        let sentence = match self.config.runner {
            RunnerKind::Pytest => {
                "Install pytest in the project's environment: `python -m pip install pytest`."
            }
            RunnerKind::Unittest => "Install Python 3.",
            RunnerKind::Cargo => "Install Rust.",
            RunnerKind::Nextest => "Install cargo-nextest.",
            RunnerKind::Go => "Install Go.",
            RunnerKind::Node => "Install Node.js 20 or later.",
            RunnerKind::Maven => "Install a JDK and Maven, or run `./mvnw test` once.",
            RunnerKind::Gradle => "Install a JDK and Gradle, or run `./gradlew test` once.",
            RunnerKind::Ctest => "Install a compiler, and CMake 3.22 or later.",
            RunnerKind::Jest | RunnerKind::Vitest | RunnerKind::Mocha => {
                "Install the project's dependencies: `npm ci`."
            }
            RunnerKind::Junit | RunnerKind::Command => {
                "Install the tools that the suite's command uses."
            }
        };
        sentence.to_owned()
    }

    /// Whether trees are built before they run, so that runs should share one build folder.
    pub fn compiles(&self) -> bool {
        self.runner().build_command(self).is_some()
    }

    /// A sentence for when the runner passes over a new test.
    pub fn how_to_include(&self) -> &'static str {
        self.runner().how_to_include()
    }

    /// Whether each run takes seconds before its first test, however few it has.
    pub fn starts_slowly(&self) -> bool {
        self.runner().starts_slowly()
    }

    /// Whether the suite gives one result as a whole, and none for each test.
    pub fn is_opaque(&self) -> bool {
        self.config.runner == RunnerKind::Command
    }

    /// Whether it can run some tests without the rest.
    pub fn selects(&self) -> bool {
        !matches!(self.config.runner, RunnerKind::Junit | RunnerKind::Command)
    }

    /// What the runner really runs for `selection`, so that two wishes with one outcome share a run.
    pub fn widened(&self, selection: &Selection) -> Selection {
        let widen = |path| TestFilter::whole(if self.selects() { path } else { "" });
        let picks_functions =
            self.selects() && !matches!(self.config.runner, RunnerKind::Node | RunnerKind::Maven);
        if picks_functions || self.selects() && selection.is_open_ended() {
            selection.clone()
        } else {
            selection.paths().map(widen).collect()
        }
    }

    /// Whether product code can make a test skip itself.
    pub fn skips_at_run_time(&self) -> bool {
        !matches!(self.config.runner, RunnerKind::Cargo | RunnerKind::Nextest)
    }

    pub fn role(&self, path: &str) -> Role {
        if let Some(role) = self.roles.get(path) {
            return *role;
        }
        match self
            .inside(path)
            .map(|inner| self.runner().role(self, inner))
        {
            Some(Role::Product | Role::Support) if self.module_globs.cover(path) => Role::Module,
            Some(role) => role,
            None if layout::in_test_folder(path) => Role::Support,
            None => Role::Product,
        }
    }

    /// Whether the file is one of this suite's modules, or source that can have tests inline.
    pub fn may_hold_tests(&self, path: &str) -> bool {
        self.inside(path).is_some()
            && (self.role(path) == Role::Module
                || self.runner().ecosystem() == Some(Ecosystem::Rust) && path.ends_with(".rs"))
    }

    /// Whether the file lists tests that only a run can name, as a CMake script does.
    pub fn registers_tests(&self, path: &str) -> bool {
        self.inside(path)
            .is_some_and(|path| self.runner().registers_tests(path))
    }

    /// The tests that a support or settings file can affect; `None` if it is another suite's.
    pub fn reach(&self, path: &str) -> Option<TestFilter> {
        let folder = files::join(&self.dir, &self.runner().reach(self.inside(path)?));
        Some(TestFilter::whole(if folder == self.dir {
            ""
        } else {
            &folder
        }))
    }

    /// What picks the examples in the documentation of `owner`, or of the file itself, if they can run here.
    pub fn examples(&self, path: &str, owner: Option<&str>) -> Option<TestFilter> {
        self.inside(path)
            .and_then(|_| self.runner().examples(path, owner))
    }

    /// A manifest's text with the runner's section taken from `donor`; `None` if that changes nothing.
    pub fn with_settings_of(&self, path: &str, host: &str, donor: &str) -> Option<String> {
        self.runner()
            .with_settings_of(self.inside(path)?, host, donor)
    }

    /// What this added line does that could decide results behind the runner's back, if anything.
    pub fn tampering(&self, path: &str, line: &str) -> Option<&'static str> {
        let (role, path) = (self.role(path), self.inside(path)?);
        let lower = path.to_lowercase();
        let serves_tests = [
            "test", "spec", "mock", "bench", "fixture", "example", "docs/", "stories",
        ]
        .iter()
        .any(|word| lower.contains(word));
        self.runner()
            .tampering(path, line, !serves_tests && role == Role::Product)
    }

    /// A shell command, from the repository's root, that starts the runner for `test` or the whole suite.
    pub fn reproduce(&self, tree: &Files, test: Option<&Test>) -> String {
        let change_dir = (!self.dir.is_empty()).then(|| format!("cd {}", escape::shell(&self.dir)));
        let mut lines = Vec::from_iter(change_dir);
        match (test, self.invocations().as_slice()) {
            (None, [only]) if only.lines_before.is_empty() && only.lines_after.is_empty() => {
                lines.push(self.runner().reproduce(self, tree, None));
            }
            (Some(_), [only]) => {
                lines.extend_from_slice(&only.lines_before);
                lines.push(self.runner().reproduce(&only.suite, tree, test));
            }
            _ => lines.push(self.command_or("")),
        }
        script::in_turn(&lines)
    }

    /// Whether [`Self::reproduce`] may need services, variables or a build around it.
    pub fn needs_preparing(&self, tree: &Files) -> bool {
        self.config.setup.is_some()
            || !self.config.services.is_empty()
            || !self.config.env.is_empty()
            || self.scope.is_npm_package && prepare::npm_builds::may_be_needed(self, tree)
    }

    /// A job that builds every test and runs none, for a runner that compiles.
    pub fn build_job(&self, deadline: Option<Instant>) -> Option<Job> {
        let first = self.invocations().into_iter().next()?;
        // A `setup` that follows services would fail without them.
        let setup = self.config.setup.clone();
        let mut lines = Vec::from_iter(setup.filter(|_| self.config.services.is_empty()));
        lines.extend(first.lines_before);
        lines.push(self.runner().build_command(&first.suite)?);
        let script = script::in_turn(&lines);
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let limits = Limits {
            timeout: left.into_iter().fold(self.timeout(), Duration::min),
            ..Limits::default()
        };
        Some(Job {
            dir: self.dir.clone(),
            env: self.env(),
            limits,
            ..Job::new(["sh", "-c", &script])
        })
    }

    pub(crate) fn env(&self) -> Vec<(String, String)> {
        let ours = self
            .runner()
            .env()
            .iter()
            .map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
        ours.chain(self.config.env.clone()).collect()
    }

    /// Runs the selected tests in `workspace`, which holds `tree`.
    pub fn run(
        &self,
        workspace: &Workspace,
        tree: &Files,
        selection: &Selection,
        options: RunOptions,
    ) -> RunResult {
        let invocations = self.invocations();
        let (picked, skipped) = left_out::split(selection);
        thread::scope(|scope| {
            let mut session = Session::new(self, workspace, tree, &picked, options);
            session.left_out = skipped;
            prepare::around(&mut session, scope, Purpose::Tests, |session| {
                if left_out::provide_list(session).is_none() {
                    return;
                }
                for invocation in &invocations {
                    session.begin(invocation);
                    self.runner().run(session);
                }
            });
            session.finish()
        })
    }

    /// Each line of `command` that starts the runner; the last line, if none plainly does.
    pub(crate) fn invocations(&self) -> Vec<Invocation> {
        let command = self.command_or("");
        let statements = script::statements(&command);
        if statements.is_empty() || !self.selects() {
            return vec![Invocation {
                suite: self.clone(),
                lines_before: Vec::new(),
                lines_after: Vec::new(),
            }];
        }
        let starts_runner = |statement: &String| {
            let words = shlex::split(statement).unwrap_or_default();
            let programs: Vec<_> = words.iter().map(|word| layout::file_name(word)).collect();
            programs.first() != Some(&"echo") && self.runner().is_started_by(&programs)
        };
        let last = statements
            .iter()
            .rposition(starts_runner)
            .unwrap_or(statements.len() - 1);
        let mut invocations = Vec::new();
        let mut lines_before = Vec::new();
        for (index, statement) in statements[..=last].iter().enumerate() {
            if index < last && !starts_runner(statement) {
                lines_before.push(statement.clone());
                continue;
            }
            let mut suite = self.clone();
            suite.config.command = Some(statement.replace("\\\n", " "));
            let following = if index == last {
                &statements[last + 1..]
            } else {
                &[]
            };
            invocations.push(Invocation {
                suite,
                lines_before: lines_before.clone(),
                lines_after: following.to_vec(),
            });
        }
        invocations
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.config.timeout.map_or(DEFAULT_TIMEOUT, |seconds| {
            Duration::from_secs(seconds.min(u32::MAX.into()))
        })
    }

    /// `path` from the suite's folder, if it lies there.
    pub fn inside<'p>(&self, path: &'p str) -> Option<&'p str> {
        files::is_within(path, &self.dir).then(|| path[self.dir.len()..].trim_start_matches('/'))
    }

    pub(crate) fn command_or(&self, default: &str) -> String {
        self.config
            .command
            .as_deref()
            .unwrap_or(default)
            .trim()
            .to_owned()
    }

    pub(crate) fn runner(&self) -> &'static dyn Runner {
        runners::of(self.config.runner)
    }
}
