//! An agent's confined process: prepared once, then started for each call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use shipmoor_core::digest;
use shipmoor_core::mask::mask;
use shipmoor_sandbox::{Confined, Launcher, Tier};

use crate::choice::Choice;
use crate::egress::Egress;
use crate::environment::Environment;
use crate::login::LoginCopy;
use crate::policy::Policy;
use crate::preset::{Preset, Profile};
use crate::state::PlaceholderFiles;
use crate::{Answer, Cancel, Error, Failure, Network, Options, Prompt, Result, Subject, outcome};

/// Linux takes 128 KiB in one argument.
const LONGEST_ARGUMENT: usize = 100_000;

pub(crate) struct Process {
    pub(crate) choice: Choice,
    /// A digest of its command, the scripts that it names, its model, its own settings and
    /// what it can reach.
    pub(crate) identity: String,
    run: Confined,
    is_confined: bool,
    launcher: Launcher,
    egress: Option<Arc<Egress>>,
    has_run_unenforced: AtomicBool,
    _placeholders: Vec<PlaceholderFiles>,
    _login_copy: Option<LoginCopy>,
}

impl Process {
    pub(crate) fn prepare(
        mut choice: Choice,
        options: &Options,
        timeout: Duration,
        launcher: &Launcher,
        subject: Subject<'_>,
        environment: &Environment,
    ) -> Result<Self> {
        let is_confined = !options.unconfined;
        if is_confined && launcher.tier() == Tier::None {
            return Err(Error::NoSandbox);
        }
        let profile = match choice.preset {
            Some(preset) => (preset.profile)(environment),
            None => Profile::default(),
        };
        if choice.is_presets_cli {
            if let Some(model) = &options.model {
                set_model(&mut choice.command.argv, model);
            }
            profile.add_flags(&mut choice.command.argv);
        }
        let mut placeholders = Vec::new();
        if let Some(preset) = choice.preset.filter(|_| is_confined) {
            let place = |folder| PlaceholderFiles::place(folder, preset.hook_files);
            placeholders.extend(profile.state.iter().map(|folder| place(folder.as_path())));
        }
        let policy = Policy {
            command: &choice.command,
            profile: &profile,
            is_strict: choice.is_presets_cli,
            options,
            subject,
            environment,
        };
        let (mut run, egress) = policy.confinement()?;
        run.timeout = timeout;

        let mut login_copy = None;
        // With no login, or none that the user could save either, there is nothing to keep.
        if is_confined
            && launcher.tier() == Tier::Landlock
            && let Some(login) = &profile.login
            && let Ok(copy) = LoginCopy::of(&login.file)
        {
            run.env
                .push((login.folder_variable.into(), copy.folder().into()));
            login_copy = Some(copy);
        }
        Ok(Self {
            identity: digest::of_fields([
                &choice.command.digest,
                options.model.as_deref().unwrap_or_default(),
                &profile.settings,
                &profile.hosts.join(" "),
                &format!(
                    "{:?}",
                    (launcher.tier(), is_confined, &options.read, &options.write)
                ),
            ]),
            choice,
            run,
            is_confined,
            launcher: launcher.clone(),
            egress,
            has_run_unenforced: AtomicBool::new(false),
            _placeholders: placeholders,
            _login_copy: login_copy,
        })
    }

    pub(crate) fn network(&self) -> Network {
        match self.egress {
            None => Network::Host,
            Some(_) if self.has_run_unenforced.load(Ordering::Relaxed) => Network::Unenforced,
            Some(_) => Network::Allowlist,
        }
    }

    pub(crate) fn call(&self, prompt: &Prompt, cancel: &Cancel) -> Result<Answer, Failure> {
        let mut run = self.run.clone();
        run.cancel = Some(Arc::clone(cancel));
        let system = &prompt.system;
        let fits_an_argument =
            (1..LONGEST_ARGUMENT).contains(&system.len()) && !system.contains('\0');
        let input = match self.cli().and_then(|preset| preset.system_flag) {
            Some(flag) if fits_an_argument => {
                run.argv.extend([flag.to_owned(), system.to_string()]);
                prompt.input.clone()
            }
            _ => prompt.joined(),
        };
        let schema_flag = self.cli().and_then(|preset| preset.schema_flag);
        let _schema_file = match schema_flag.zip(prompt.schema) {
            Some((flag, schema)) => flag
                .add(schema, &mut run)
                .map_err(|error| Failure::NotStarted(mask(&error.to_string())))?,
            None => None,
        };
        let is_preset = self.choice.preset.is_some();
        // To a coding CLI, input that starts with a slash is one of its own commands.
        if is_preset && input.trim_start().starts_with('/') {
            run.stdin.extend(b"Input:\n");
        }
        run.stdin.extend(input.as_bytes());

        let ended = if self.is_confined {
            shipmoor_sandbox::confine(&self.launcher, &run)
        } else {
            shipmoor_sandbox::unconfined(&self.launcher, &run)
        };
        let is_enforced = ended.network_enforced;
        let refused = self.egress.as_ref().map(|egress| egress.refused());
        let answer = outcome::read(ended, is_preset, run.timeout, &refused.unwrap_or_default());
        let has_run = !matches!(
            answer,
            Err(Failure::Missing(_) | Failure::NotStarted(_) | Failure::Cancelled)
        );
        if has_run && !is_enforced {
            self.has_run_unenforced.store(true, Ordering::Relaxed);
        }
        answer
    }

    /// The preset, where its command line is ours to extend.
    fn cli(&self) -> Option<&'static Preset> {
        self.choice.preset.filter(|_| self.choice.is_presets_cli)
    }
}

/// Every preset's CLI takes `--model`, and codex refuses it twice.
fn set_model(argv: &mut Vec<String>, model: &str) {
    argv.retain(|word| !word.starts_with("--model="));
    while let Some(at) = argv
        .iter()
        .position(|word| word == "--model" || word == "-m")
    {
        argv.drain(at..argv.len().min(at + 2));
    }
    argv.extend(["--model".to_owned(), model.to_owned()]);
}
