//! A throwaway repository with its own HOME, and the binary run in it with a cleared environment.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

pub(crate) const SHIPMOOR: &str = env!("CARGO_BIN_EXE_shipmoor");

const GO_CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/go-build");

/// A file of this repository.
pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A program that a test needs. Its absence fails the test.
pub(crate) fn tool(name: &str) -> PathBuf {
    which::which(name)
        .unwrap_or_else(|_| panic!("this test needs `{name}` on PATH; ci/test installs it"))
}

/// What an independent validator finds wrong with `document`.
pub(crate) fn schema_faults(schema: &Value, document: &Value) -> Vec<String> {
    const VALIDATE: &str = "import json, sys, jsonschema.validators
schema, document = json.load(sys.stdin)
validator = jsonschema.validators.validator_for(schema)(schema)
json.dump([error.message for error in validator.iter_errors(document)], sys.stdout)";
    let input = serde_json::to_vec(&[schema, document]).unwrap();
    let run = Run::with_input(Command::new(tool("python3")).args(["-c", VALIDATE]), &input);
    serde_json::from_value(run.exits(0).json()).unwrap()
}

pub(crate) struct Project {
    scratch: tempfile::TempDir,
}

impl Project {
    /// An empty folder that is no repository.
    pub(crate) fn without_git() -> Self {
        let project = Self {
            scratch: tempfile::Builder::new()
                .prefix("shipmoor-test-")
                .tempdir()
                .unwrap(),
        };
        fs::create_dir(project.root()).unwrap();
        fs::create_dir(project.home()).unwrap();
        project
    }

    /// A repository on `main` with no commits.
    pub(crate) fn new() -> Self {
        let project = Self::without_git();
        project.git(&["init", "-q", "-b", "main", "--template="]);
        project
    }

    /// A repository with one commit of `files`.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        project.write_all(files);
        project.commit("Start");
        project
    }

    pub(crate) fn root(&self) -> PathBuf {
        self.outside("repo")
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.outside("home")
    }

    /// A path beside the repository, removed with it.
    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Writes a file at `path` from the root; an absolute path is taken as it is.
    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn write_all(&self, files: &[(&str, &str)]) {
        for (path, content) in files {
            self.write(path, content);
        }
    }

    pub(crate) fn write_script(&self, path: impl AsRef<Path>, content: &str) -> PathBuf {
        let path = self.write(path, content);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    pub(crate) fn remove(&self, path: &str) {
        fs::remove_file(self.root().join(path)).unwrap();
    }

    /// Commits everything, and gives the commit's id.
    pub(crate) fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "maintenance.auto=false",
        ];
        Run::of(self.program("git").args(identity).args(args))
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    }

    /// Any program, in the repository, with only the toolchains left of the environment.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .env_clear()
            .stdin(Stdio::null());
        command.envs([
            ("HOME", self.home().as_os_str()),
            ("LANG", "C.UTF-8".as_ref()),
            ("GIT_CONFIG_NOSYSTEM", "1".as_ref()),
            ("GOCACHE", GO_CACHE.as_ref()),
            // Only the tests of strength pay for reach and mutation.
            ("SHIPMOOR_DEPTH", "quick".as_ref()),
        ]);
        command.envs(
            ["PATH", "CARGO_HOME", "RUSTUP_HOME"]
                .into_iter()
                .filter_map(|name| Some((name, env::var_os(name)?))),
        );
        command
    }

    /// Builds Go's standard library into the shared cache, which no sandboxed run writes to.
    pub(crate) fn warm_go_cache(&self) {
        // Tests that start together would each build it.
        let lock = fs::File::create(format!("{GO_CACHE}.lock")).unwrap();
        lock.lock().unwrap();
        let mut go = self.program("go");
        Run::of(go.args(["build", "testing", "testing/internal/testdeps"])).exits(0);
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(SHIPMOOR);
        command.args(args);
        command
    }

    pub(crate) fn shipmoor(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }
}

/// What a finished program left. A failed assertion shows all of it.
pub(crate) struct Run {
    /// -1 if a signal ended it.
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        command
            .output()
            .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"))
            .into()
    }

    pub(crate) fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // The program may rightly leave before it has read everything.
        child.stdin.take().unwrap().write_all(input).ok();
        child.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub(crate) fn warns(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{self}"))
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "exit {}\n--- stdout\n{}--- stderr\n{}",
            self.code, self.stdout, self.stderr
        )
    }
}
