//! The variables that tests get: a list of harmless ones, and those that the config names.

use std::env;

use shipmoor_core::config::{SandboxConfig, SandboxNetwork};
use shipmoor_core::mask;

use crate::plan::Environment;
use crate::{Error, Result};

/// Whitespace separates names, and `*` ends a prefix. A build is reused only if these are as they
/// were for it.
const PASSED: &str = "
    PATH LANG LANGUAGE LC_* TZ TERM USER LOGNAME SHELL CI SOURCE_DATE_EPOCH
    CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH
    VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYENV_ROOT PYENV_VERSION
    PYTHONPATH PYTHONHASHSEED PYTHONUTF8 UV_PROJECT_ENVIRONMENT UV_PYTHON UV_PYTHON_INSTALL_DIR
    RUSTUP_TOOLCHAIN RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE RUST_MIN_STACK
    CARGO_INCREMENTAL CARGO_BUILD_JOBS CARGO_ENCODED_RUSTFLAGS CARGO_PROFILE_*
    GOROOT GOFLAGS GOTOOLCHAIN GOEXPERIMENT GOMAXPROCS CGO_*
    NODE_PATH NODE_ENV NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR JAVA_HOME";

const PASSED_WITH_NETWORK: &str =
    "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR";

/// No config allows these: with them a test could sign or publish its own verdict.
const NEVER: &str = "
    SHIPMOOR_* GITHUB_TOKEN GH_TOKEN GITLAB_TOKEN ACTIONS_*
    CI_JOB_TOKEN CI_JOB_JWT* CI_REPOSITORY_URL";

/// Without these, each tool waits and retries before it uses what it already has, and `uv run` sets
/// out to install the project again.
const OFFLINE: [(&str, &str); 4] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("UV_OFFLINE", "1"),
    ("UV_NO_SYNC", "1"),
];

/// Also tells the masker of the values that the config adds, since a test may print them.
pub(crate) fn for_tests(config: &SandboxConfig) -> Result<Environment> {
    for name in &config.env {
        let refused = |reason| {
            Err(Error::Config {
                key: "env",
                value: name.clone(),
                reason,
            })
        };
        if name.is_empty() || name.contains(['=', ' ', '$']) {
            return refused("it takes the names of variables, and no values");
        }
        if is_listed(name, NEVER) {
            return refused("tests never get Shipmoor's own variables or the CI's tokens");
        }
    }
    let is_online = config.network == SandboxNetwork::Host;
    let configured = config.env.join(" ");
    let lists = [
        PASSED,
        &configured,
        if is_online { PASSED_WITH_NETWORK } else { "" },
    ];
    let is_passed =
        |name: &str| !is_listed(name, NEVER) && lists.iter().any(|list| is_listed(name, list));

    let mut passed = Environment::from([("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into())]);
    passed.extend(
        OFFLINE
            .iter()
            .filter(|_| !is_online)
            .map(|(name, value)| (name.into(), value.into())),
    );
    passed.extend(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed)));
    mask::register_variables(
        passed
            .iter()
            .filter_map(|(name, value)| name.to_str().zip(value.to_str()))
            .filter(|(name, _)| !is_listed(name, PASSED)),
    );
    Ok(passed)
}

/// Whether we have the variable, and the config could pass it on.
pub(crate) fn can_be_passed(name: &str) -> bool {
    env::var_os(name).is_some() && !is_listed(name, NEVER)
}

fn is_listed(name: &str, list: &str) -> bool {
    list.split_whitespace().any(|entry| {
        entry
            .strip_suffix('*')
            .map_or(entry == name, |prefix| name.starts_with(prefix))
    })
}
