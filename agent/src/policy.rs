//! What an agent may read, write, reach and see of the environment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shipmoor_core::dirs;
use shipmoor_core::mask::mask;
use shipmoor_sandbox::{self as sandbox, Confined};

use crate::command::{Command, dependency_folder};
use crate::egress::{Egress, Pattern, is_proxy_variable};
use crate::environment::{Environment, is_among};
use crate::preset::Profile;
use crate::{Error, Options, Result, Subject, state};

/// How far an agent's connections could go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Network {
    /// To the hosts on its allowlist alone.
    Allowlist,
    /// Wherever this machine's can.
    Host,
    /// It has an allowlist, but this machine's sandbox could not hold it to that.
    Unenforced,
}

/// Beneath HOME, and hidden from an agent that may otherwise read everything.
const CREDENTIAL_STORES: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".netrc",
    ".git-credentials",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".vault-token",
    ".password-store",
    ".terraform.d",
    ".gem/credentials",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".m2/settings.xml",
    ".gradle/gradle.properties",
    ".config/gh",
    ".config/glab-cli",
    ".config/gcloud",
    ".config/git/credentials",
    ".config/op",
    ".config/sops",
    ".config/rclone",
    ".config/containers/auth.json",
    ".local/share/keyrings",
    ".mozilla",
    ".config/chromium",
    ".config/google-chrome",
    ".bash_history",
    ".zsh_history",
    ".config/anthropic",
    ".claude",
    ".claude.json",
    ".codex",
    ".cursor",
    ".config/cursor",
];

/// Variables that name a credential store. GitHub's runner keeps the checkout's token in its
/// temporary folder.
const STORE_VARIABLES: &[&str] = &[
    "SHIPMOOR_SIGN_KEY",
    "RUNNER_TEMP",
    "SSH_AUTH_SOCK",
    "GNUPGHOME",
    "GH_CONFIG_DIR",
    "DOCKER_CONFIG",
    "KUBECONFIG",
    "ANTHROPIC_CONFIG_DIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
];

/// What any program needs, beside a preset's own variables.
const COMMON_VARIABLES: &[&str] = &["PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ"];
const CERTIFICATE_VARIABLES: &[&str] = &["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"];

/// Set for every agent, since a wrapper may run claude too. Without the first, an `@path` in a line
/// of the change makes claude read that file and send it, unmasked.
const CLAUDE_SAFETY: [(&str, &str); 3] = [
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_SAFE_MODE", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
];

/// An agent and the setting that it runs in.
pub(crate) struct Policy<'a> {
    pub(crate) command: &'a Command,
    /// Empty for a program that we do not know.
    pub(crate) profile: &'a Profile,
    /// Whether the profile is all that the agent needs. A command of the user's own gets more.
    pub(crate) is_strict: bool,
    pub(crate) options: &'a Options,
    pub(crate) subject: Subject<'a>,
    pub(crate) environment: &'a Environment,
}

impl Policy<'_> {
    /// The run with no input yet, and its proxy if it has an allowlist.
    pub(crate) fn confinement(&self) -> Result<(Confined, Option<Arc<Egress>>)> {
        let mut run = Confined::new(&self.command.argv);
        run.read_everything = !self.is_strict;
        run.read = self.reads()?;
        run.write = existing("--agent-write", &self.options.write)?;
        run.write.extend(self.profile.state.iter().cloned());
        let granted: Vec<_> = run
            .read
            .iter()
            .chain(&run.write)
            .map(|path| real(path))
            .collect();
        run.hide = self
            .hidden()
            .into_iter()
            .filter(|path| !granted.contains(&real(path)))
            .collect();
        for secret in self.options.secrets.iter().map(|path| real(path)) {
            run.read.retain(|path| real(path) != secret);
            run.write.retain(|path| real(path) != secret);
            run.hide.push(secret);
        }

        let egress = self.egress()?.map(Arc::new);
        run.env = self.child_environment(egress.is_some()).into_pairs();
        run.forward = egress
            .iter()
            .flat_map(|egress| egress.loopback_ports())
            .collect();
        run.network = match egress.clone() {
            Some(egress) => sandbox::Network::Proxy(Arc::new(move |client| egress.serve(&client))),
            None => sandbox::Network::Host,
        };
        Ok((run, egress))
    }

    fn reads(&self) -> Result<Vec<PathBuf>> {
        let mut reads = existing("--agent-read", &self.options.read)?;
        reads.extend(
            self.command
                .reads
                .iter()
                .chain(&self.profile.reads)
                .cloned(),
        );
        reads.extend(
            self.profile
                .state
                .iter()
                .flat_map(|folder| state::settings_in(folder)),
        );
        let configured = self.as_configured();
        reads.extend(
            CERTIFICATE_VARIABLES
                .iter()
                .filter_map(|name| configured.path(name)),
        );
        if !self.is_strict {
            // A script's `#!/usr/bin/env python3` may well mean the repository's virtual
            // environment.
            let path = self.environment.get("PATH").unwrap_or_default();
            let folders = std::env::split_paths(path).filter(|folder| folder.is_absolute());
            reads.extend(folders.filter_map(|folder| dependency_folder(&folder)));
        }
        // A dependency folder can be one that the repository lies in.
        let root = self.subject.root();
        reads.retain(|path| {
            !root.starts_with(path) || self.options.read.iter().any(|asked| real(asked) == *path)
        });
        Ok(reads)
    }

    fn hidden(&self) -> Vec<PathBuf> {
        let mut hidden = vec![self.subject.root().to_owned()];
        if let Subject::Change(change) = self.subject {
            // For a linked work tree, the main one is the same repository.
            let common = change.repo.common_dir();
            hidden.push(real(
                common
                    .parent()
                    .filter(|_| common.ends_with(".git"))
                    .unwrap_or(common),
            ));
        }
        // These hold copies of repositories, and the prompts of earlier sessions.
        hidden.extend([dirs::cache(), dirs::state()].into_iter().flatten());
        hidden.extend(
            CREDENTIAL_STORES
                .iter()
                .filter_map(|store| self.environment.in_home(store)),
        );
        hidden.extend(
            STORE_VARIABLES
                .iter()
                .filter_map(|name| self.environment.path(name)),
        );
        // These follow XDG_CONFIG_HOME, where it is set.
        let in_config = CREDENTIAL_STORES
            .iter()
            .filter_map(|store| store.strip_prefix(".config/"));
        hidden.extend(in_config.filter_map(|store| self.environment.in_config_home(store)));
        hidden.retain(|path| path.exists());
        hidden
    }

    fn egress(&self) -> Result<Option<Egress>> {
        let listed = self.options.allow_hosts.iter().flatten();
        let parse = |host: &String| Pattern::parse(host).ok_or_else(|| Error::BadHost(mask(host)));
        let mut allowed = listed.map(parse).collect::<Result<Vec<_>>>()?;
        if self.options.unconfined || (!self.is_strict && self.options.allow_hosts.is_none()) {
            return Ok(None);
        }
        allowed.extend(
            self.profile
                .hosts
                .iter()
                .filter_map(|host| Pattern::parse(host)),
        );
        Egress::new(allowed, &self.as_configured()).map(Some)
    }

    /// The environment once the agent has applied its own settings file.
    fn as_configured(&self) -> Environment {
        let mut environment = self.environment.clone();
        for (name, value) in &self.profile.configured {
            environment.set(name, value);
        }
        environment
    }

    fn child_environment(&self, is_proxied: bool) -> Environment {
        let mut environment = self.environment.for_child(|name| {
            if is_proxy_variable(name) {
                return !is_proxied;
            }
            !self.is_strict
                || self.options.unconfined
                || is_among(name, COMMON_VARIABLES)
                || is_among(name, CERTIFICATE_VARIABLES)
                || is_among(name, &self.profile.variables)
                || is_among(name, &self.options.env)
        });
        if let Some(model) = &self.options.model {
            environment.set("SHIPMOOR_MODEL", model);
        }
        for (name, value) in CLAUDE_SAFETY {
            environment.set(name, value);
        }
        // Left alone, claude retries a refused key for three minutes.
        if environment.get("CLAUDE_CODE_MAX_RETRIES").is_none() {
            environment.set("CLAUDE_CODE_MAX_RETRIES", "2");
        }
        environment
    }
}

fn existing(flag: &'static str, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let resolve = |path: &PathBuf| {
        path.canonicalize().map_err(|source| Error::BadPath {
            flag,
            path: path.clone(),
            source,
        })
    };
    paths.iter().map(resolve).collect()
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
