//! An agent that is ready to be asked: chosen, located and confined once, then called many times.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use shipmoor_core::change::Change;
use shipmoor_core::config::{Loaded, Origin};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{digest, masked};
use shipmoor_sandbox::{Confined, Launcher, Tier};

use crate::command::{self, Command, Source};
use crate::egress::Egress;
use crate::environment::Environment;
use crate::login::LoginCopy;
use crate::policy::Policy;
use crate::preset::{Preset, Profile};
use crate::state::StandIns;
use crate::{Answer, Ask, Cancel, Error, Failure, Network, Result, Usage, outcome};

/// Linux takes 128 KiB in one argument.
const LONGEST_ARGUMENT: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Judge,
    Review,
}

/// A preset's name or a command, and who chose it.
#[derive(Clone, Copy, Debug)]
pub enum Spec<'a> {
    Flag(&'a str),
    Config(&'a str, &'a Loaded),
}

/// What the agent will be asked about. It is hidden from the agent.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Change(&'a Change),
    /// Whole files, with no base revision.
    Folder(&'a Path),
}

impl Subject<'_> {
    pub(crate) fn root(&self) -> &Path {
        match self {
            Self::Change(change) => change.repo.root(),
            Self::Folder(root) => root,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Files of ours that stay hidden whatever else is granted, such as a signing key.
    pub secrets: Vec<PathBuf>,
    pub allow_hosts: Option<Vec<String>>,
    /// For one call. Unset, it depends on the role.
    pub timeout: Option<Duration>,
    pub unconfined: bool,
}

pub struct Agent {
    name: Masked,
    identity: String,
    preset: Option<&'static Preset>,
    /// The flag that takes the system prompt, where the command line is ours to extend.
    system_flag: Option<&'static str>,
    command: Command,
    run: Confined,
    is_confined: bool,
    launcher: Launcher,
    egress: Option<Arc<Egress>>,
    has_run_unenforced: AtomicBool,
    usage: Mutex<Usage>,
    _stand_ins: Vec<StandIns>,
    _login_copy: Option<LoginCopy>,
}

impl Agent {
    /// A missing program is an error for a review. For the judge each call fails with that cause instead,
    /// since a broken judge must leave the floor's verdict standing.
    pub fn resolve(
        spec: Spec<'_>,
        role: Role,
        options: &Options,
        launcher: &Launcher,
        subject: Subject<'_>,
    ) -> Result<Self> {
        let environment = Environment::of_process();
        let (Spec::Flag(text) | Spec::Config(text, _)) = spec;
        let text = text.trim();
        if role == Role::Judge && matches!(text, "codex" | "cursor" | "aider") {
            return Err(Error::NoJudgePreset(text.to_owned()));
        }
        let preset = Preset::named(text);
        let replacement = preset
            .filter(|_| role == Role::Review)
            .and_then(|preset| environment.get(preset.override_variable));
        let words = command::split(
            replacement
                .or(preset.map(|preset| preset.program))
                .unwrap_or(text),
        )?;
        let chooser = replacement.map_or(spec, Spec::Flag);
        let mut command = Command::locate(&words, &source(chooser, subject)?, &environment)?;
        if role == Role::Review && !command.is_found {
            return Err(Error::NotFound(mask(&words[0])));
        }
        if command.is_found && !options.unconfined && launcher.tier() == Tier::None {
            return Err(Error::NoSandbox);
        }

        // A known CLI keeps its login when the user spells its command out, and in a preset its flags too.
        let running = Preset::running(&words[0]);
        let known = running.or(preset);
        let profile = known.map_or_else(Profile::default, |known| (known.profile)(&environment));
        if running.is_some() && preset.is_some() {
            command.argv.extend(profile.flags_beside(&words));
        }
        let hook_files = known
            .filter(|_| command.is_found && !options.unconfined)
            .map_or(&[][..], |known| known.hook_files);
        let stand_ins = profile
            .state
            .iter()
            .map(|folder| StandIns::place(folder, hook_files))
            .collect();
        let is_strict = preset.is_some() && replacement.is_none();
        let policy = Policy {
            command: &command,
            profile: &profile,
            is_strict,
            options,
            subject,
            environment: &environment,
        };
        let (mut run, egress) = policy.confinement()?;
        let login = profile
            .login
            .as_ref()
            .filter(|_| !options.unconfined && launcher.tier() == Tier::Landlock);
        // With no login, or none that the user could save either, there is nothing to keep.
        let login_copy = login.and_then(|login| {
            let copy = LoginCopy::of(&login.file).ok()?;
            run.env
                .push((login.folder_variable.into(), copy.folder().into()));
            Some(copy)
        });
        run.timeout = options
            .timeout
            .unwrap_or(Duration::from_secs(if role == Role::Judge {
                120
            } else {
                300
            }));
        Ok(Self {
            name: mask(text),
            identity: digest::of_fields([
                text,
                &command.digest,
                &profile.settings,
                &profile.hosts.join(" "),
            ]),
            preset,
            system_flag: preset
                .filter(|_| is_strict)
                .and_then(|preset| preset.system_flag),
            command,
            run,
            is_confined: !options.unconfined,
            launcher: launcher.clone(),
            egress,
            has_run_unenforced: AtomicBool::new(false),
            usage: Mutex::default(),
            _stand_ins: stand_ins,
            _login_copy: login_copy,
        })
    }

    /// The preset or command, as the user gave it.
    pub fn name(&self) -> &Masked {
        &self.name
    }

    /// Whether it takes a prompt and answers in prose, as opposed to speaking a protocol of ours.
    pub fn is_preset(&self) -> bool {
        self.preset.is_some()
    }

    /// A digest of its command, the scripts that it names and its own settings: a key for cached answers.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// What the user should hear before it is used.
    pub fn notices(&self) -> &[String] {
        &self.command.notices
    }

    /// Why no call can succeed, if that is known without making one.
    pub fn defect(&self) -> Option<Failure> {
        (!self.command.is_found).then(|| Failure::Missing(mask(&self.command.argv[0])))
    }

    /// How far its connections could go in the calls made so far.
    pub fn network(&self) -> Network {
        match self.egress {
            None => Network::Host,
            Some(_) if self.has_run_unenforced.load(Ordering::Relaxed) => Network::Unenforced,
            Some(_) => Network::Allowlist,
        }
    }

    /// The total of the calls made so far.
    pub fn usage(&self) -> Usage {
        *self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn call(
        &self,
        system: &Masked,
        prompt: &Masked,
        cancel: Option<&Cancel>,
    ) -> Result<Answer, Failure> {
        if let Some(defect) = self.defect() {
            return Err(defect);
        }
        let mut run = Confined {
            cancel: cancel.cloned(),
            ..self.run.clone()
        };
        let input = match self.system_flag {
            _ if system.is_empty() => prompt.clone(),
            Some(flag) if system.len() < LONGEST_ARGUMENT && !system.contains('\0') => {
                run.argv.extend([flag.to_owned(), system.to_string()]);
                prompt.clone()
            }
            _ => masked!("{}\n\n{}", system, prompt),
        };
        // To a coding CLI, input that starts with a slash is one of its own commands.
        let lead = if self.is_preset() && input.trim_start().starts_with('/') {
            "Input:\n"
        } else {
            ""
        };
        run.stdin = [lead, &input].concat().into_bytes();

        let start = if self.is_confined {
            shipmoor_sandbox::confine
        } else {
            shipmoor_sandbox::unconfined
        };
        let ended = start(&self.launcher, &run);
        let is_unenforced = !ended.network_enforced;
        let refused = self
            .egress
            .as_ref()
            .map(|egress| egress.refused())
            .unwrap_or_default();
        let answer = outcome::read(ended, self.is_preset(), run.timeout, &refused);
        if is_unenforced
            && !matches!(
                answer,
                Err(Failure::Missing(_) | Failure::NotStarted(_) | Failure::Cancelled)
            )
        {
            self.has_run_unenforced.store(true, Ordering::Relaxed);
        }
        *self.usage.lock().unwrap_or_else(PoisonError::into_inner) +=
            Usage::of_call(system, prompt, answer.as_ref().ok());
        answer
    }
}

impl Ask for Agent {
    fn ask(&self, system: &Masked, prompt: &Masked) -> Result<Answer, Failure> {
        self.call(system, prompt, None)
    }

    fn ask_until(
        &self,
        system: &Masked,
        prompt: &Masked,
        cancel: &Cancel,
    ) -> Result<Answer, Failure> {
        self.call(system, prompt, Some(cancel))
    }
}

fn source<'a>(spec: Spec<'_>, subject: Subject<'a>) -> Result<Source<'a>> {
    let change = match subject {
        Subject::Change(change) => Some(change),
        Subject::Folder(_) => None,
    };
    Ok(match spec {
        Spec::Flag(_) => Source {
            folder: std::env::current_dir()?,
            change,
            is_vouched_for: true,
        },
        Spec::Config(_, loaded) => Source {
            folder: subject.root().join(&loaded.folder),
            change,
            // Such a config is read only for a person, and is itself the working copy's.
            is_vouched_for: loaded.origin == Origin::Uncommitted,
        },
    })
}
