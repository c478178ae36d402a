//! Our environment as a value, and the part of it that no agent may see.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

/// The starts of the variables that CI services and Shipmoor set. Those that hold a credential are
/// withheld.
const CI_PREFIXES: &[&str] = &[
    "SHIPMOOR_",
    "GITHUB_",
    "GH_",
    "CI_",
    "GITLAB_",
    "GL_",
    "GITEA_",
    "FORGEJO_",
    "BUILDKITE_",
    "CIRCLE_",
    "BITBUCKET_",
    "SYSTEM_",
    "DRONE_",
    "JENKINS_",
    "TRAVIS_",
    "SIGSTORE_",
];
const CREDENTIAL_WORDS: &[&str] = &["TOKEN", "JWT", "PASSWORD", "SECRET", "KEY", "SIGN"];

/// Withheld whatever they hold: credentials under other names, and ways into the job's later steps.
const WITHHELD: &[&str] = &[
    "ACTIONS_*",
    "INPUT_*",
    "GITHUB_ENV",
    "GITHUB_PATH",
    "GITHUB_OUTPUT",
    "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY",
    "GITHUB_PAT",
    "GH_PAT",
    "CI_REPOSITORY_URL",
    "GIT_CONFIG_*",
    "GIT_ASKPASS",
    "SSH_AUTH_SOCK",
    "CLAUDECODE", // claude refuses to start inside itself
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub(crate) fn of_process() -> Self {
        std::env::vars_os().collect()
    }

    /// An empty value counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0
            .get(&OsString::from(name))?
            .to_str()
            .filter(|value| !value.is_empty())
    }

    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name)
            .and_then(|path| std::path::absolute(path).ok())
    }

    /// The paths in those of `names` that are set.
    pub(crate) fn paths(&self, names: &[&str]) -> Vec<PathBuf> {
        names.iter().filter_map(|name| self.path(name)).collect()
    }

    /// The values of the variables that `wanted` picks.
    pub(crate) fn values(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let names = self.0.keys().filter_map(|name| name.to_str());
        names
            .filter(|name| wanted(name))
            .filter_map(|name| Some(self.get(name)?.to_owned()))
            .collect()
    }

    /// Whether a variable is set to anything but a word for no.
    pub(crate) fn is_on(&self, name: &str) -> bool {
        let is_no = |value: &str| ["0", "false", "no", "off"].contains(&&*value.to_lowercase());
        self.get(name).is_some_and(|value| !is_no(value))
    }

    pub(crate) fn in_config_home(&self, path: &str) -> Option<PathBuf> {
        let folder = self
            .path("XDG_CONFIG_HOME")
            .or_else(|| self.in_home(".config"))?;
        Some(folder.join(path))
    }

    pub(crate) fn in_home(&self, path: &str) -> Option<PathBuf> {
        Some(self.path("HOME")?.join(path))
    }

    pub(crate) fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    /// The variables that `wanted` picks, less the signing key and the CI's credentials.
    pub(crate) fn for_child(&self, wanted: impl Fn(&str) -> bool) -> Self {
        let is_passed = |name: &str| wanted(name) && !is_withheld(name);
        self.0
            .clone()
            .into_iter()
            .filter(|(name, _)| is_passed(&name.to_string_lossy()))
            .collect()
    }

    pub(crate) fn into_pairs(self) -> Vec<(OsString, OsString)> {
        self.0.into_iter().collect()
    }
}

impl<S: Into<OsString>> FromIterator<(S, S)> for Environment {
    fn from_iter<I: IntoIterator<Item = (S, S)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }
}

/// Whether `name` is among `patterns`, where a final `*` stands for any ending.
pub(crate) fn is_among(name: &str, patterns: &[impl AsRef<str>]) -> bool {
    patterns
        .iter()
        .map(AsRef::as_ref)
        .any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == pattern,
        })
}

fn is_withheld(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_credential = |rest: &str| CREDENTIAL_WORDS.iter().any(|word| rest.contains(word));
    is_among(&name, WITHHELD)
        || CI_PREFIXES
            .iter()
            .filter_map(|prefix| name.strip_prefix(prefix))
            .any(is_credential)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_gets_its_provider_s_key_and_none_of_ours() {
        let kept = [
            "ANTHROPIC_API_KEY",
            "CI",
            "GITHUB_SHA",
            "OPENAI_API_KEY",
            "PATH",
        ];
        let withheld = [
            "SHIPMOOR_SIGN_KEY",
            "GITHUB_TOKEN",
            "GH_TOKEN",
            "ACTIONS_ID_TOKEN_REQUEST_URL",
            "CI_JOB_TOKEN",
            "CI_REPOSITORY_URL",
            "SYSTEM_ACCESSTOKEN",
            "INPUT_GITHUB-TOKEN",
            "GITHUB_ENV",
            "github_token",
        ];
        let ours: Environment = kept
            .iter()
            .chain(&withheld)
            .map(|name| (*name, "x"))
            .collect();
        let names: Vec<_> = ours
            .for_child(|_| true)
            .into_pairs()
            .into_iter()
            .map(|(name, _)| name)
            .collect();
        assert_eq!(names, kept);
    }
}
