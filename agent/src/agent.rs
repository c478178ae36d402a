//! An agent that is ready to be asked: chosen, located and confined once, then called many times.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use shipmoor_core::Diagnose;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_sandbox::Launcher;

use crate::choice::{self, Choice};
use crate::environment::Environment;
use crate::process::Process;
use crate::{
    Answer, Ask, Cancel, Error, Failure, Network, Prompt, Result, Role, Spec, Subject, Transcript,
    Usage,
};

/// What the user grants an agent, and how it is run.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Files of ours that stay hidden whatever else is granted, such as a signing key.
    pub secrets: Vec<PathBuf>,
    pub allow_hosts: Option<Vec<String>>,
    /// Variables that a preset gets beside its own.
    pub env: Vec<String>,
    pub model: Option<String>,
    /// For one call. Unset, it depends on the role.
    pub timeout: Option<Duration>,
    pub unconfined: bool,
    pub keeps_transcript: bool,
}

/// The user's agent. Every call to a model goes through one.
pub struct Agent {
    name: Masked,
    model: Option<Masked>,
    /// The error is what each call fails with.
    process: Result<Process, Failure>,
    usage: Mutex<Usage>,
    transcript: Option<Mutex<Transcript>>,
}

impl Agent {
    /// Finds the program, checks that it may run, and prepares its confinement. It makes no call.
    pub fn resolve(
        spec: Spec<'_>,
        role: Role,
        options: &Options,
        launcher: &Launcher,
        subject: Subject<'_>,
    ) -> Result<Self> {
        let environment = Environment::of_process();
        if environment.is_on("SHIPMOOR_OFFLINE") {
            return Err(Error::Offline);
        }
        if let Some(model) = &options.model
            && !choice::is_model_name(model)
        {
            return Err(Error::BadModel(mask(model)));
        }
        let choice = Choice::of(spec, role, subject, &environment)?;
        let timeout = options.timeout.unwrap_or(match role {
            Role::Judge => Duration::from_secs(120),
            Role::Review => Duration::from_secs(300),
        });
        let process = Process::prepare(choice, options, timeout, launcher, subject, &environment)?;
        let name = mask(spec.text());
        let model = options.model.as_deref().map(Masked::identifier);
        let transcript = Transcript::new(name.clone(), model.clone());
        Ok(Self {
            name,
            model,
            transcript: options.keeps_transcript.then(|| Mutex::new(transcript)),
            process: Ok(process),
            usage: Mutex::default(),
        })
    }

    /// An agent that was asked for and cannot run. Each call fails with `error` and its fix, so
    /// that a check can finish and say why it had no judge.
    pub fn unavailable(name: &str, error: &Error) -> Self {
        let failure = match (error, error.fix()) {
            (Error::NotFound(program), _) => Failure::Missing(program.clone()),
            (_, Some(fix)) => Failure::Unavailable(mask(&format!("{error}; {fix}"))),
            (_, None) => Failure::Unavailable(mask(&error.to_string())),
        };
        Self {
            name: mask(name.trim()),
            model: None,
            transcript: None,
            process: Err(failure),
            usage: Mutex::default(),
        }
    }

    /// The preset or command, as the user gave it.
    pub fn name(&self) -> &Masked {
        &self.name
    }

    /// The model that the user named, if any.
    pub fn model(&self) -> Option<&Masked> {
        self.model.as_ref()
    }

    /// Whether it takes a prompt and answers in prose, as opposed to speaking a protocol of ours.
    pub fn is_preset(&self) -> bool {
        (self.process.as_ref()).is_ok_and(|process| process.choice.preset.is_some())
    }

    /// Whether earlier answers may stand in for calls. A transcript is of the whole run, or of no
    /// use.
    pub fn may_use_cache(&self) -> bool {
        self.transcript.is_none()
    }

    /// Changes when its answers could: a key for cached ones.
    pub fn identity(&self) -> &str {
        self.process
            .as_ref()
            .map_or("", |process| &process.identity)
    }

    /// What the user should hear before it is used.
    pub fn notices(&self) -> &[String] {
        (self.process.as_ref()).map_or(&[], |process| &process.choice.command.notices)
    }

    /// Why no call can succeed, if that is known without making one.
    pub fn defect(&self) -> Option<&Failure> {
        self.process.as_ref().err()
    }

    /// How far its connections could go in the calls made so far. `None` if it cannot run.
    pub fn network(&self) -> Option<Network> {
        self.process.as_ref().ok().map(Process::network)
    }

    /// The total of the calls made so far.
    pub fn usage(&self) -> Usage {
        *self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The calls made so far. There are none unless [`Options::keeps_transcript`] was set.
    pub fn transcript(&self) -> Transcript {
        match &self.transcript {
            Some(transcript) => transcript
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone(),
            None => Transcript::new(self.name.clone(), self.model.clone()),
        }
    }
}

impl Ask for Agent {
    fn ask(&self, prompt: &Prompt, cancel: &Cancel) -> Result<Answer, Failure> {
        let process = self.process.as_ref().map_err(Failure::clone)?;
        let answer = process.call(prompt, cancel);
        *self.usage.lock().unwrap_or_else(PoisonError::into_inner) +=
            Usage::of_call(prompt, &answer);
        if let Some(transcript) = &self.transcript {
            transcript
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .add(prompt, &answer);
        }
        answer
    }
}
