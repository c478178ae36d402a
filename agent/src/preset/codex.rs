//! OpenAI's Codex CLI.

use toml::{Table, Value};

use super::{Preset, Profile, items, owned, read_settings};
use crate::environment::Environment;
use crate::schema::SchemaFlag;

pub(super) const PRESET: Preset = Preset {
    name: "codex",
    program: "codex",
    override_variable: "SHIPMOOR_REVIEW_CODEX_CMD",
    system_flag: None,
    schema_flag: Some(SchemaFlag::StrictFile("--output-schema")),
    hook_files: &[("config.toml", ""), ("hooks.json", "{\"hooks\": {}}\n")],
    profile,
};

const FLAGS: &[&[&str]] = &[
    &["exec"],
    &["--sandbox", "read-only"],
    &["--skip-git-repo-check"],
    &["--ephemeral"],
    &["--color", "never"],
    &["-c", "approval_policy=\"never\""],
    &["-c", "project_doc_max_bytes=0"],
    &["-c", "web_search=\"disabled\""],
    &["-c", "notify=[]"],
];

/// Set as config keys, since `--disable` fails on a name that the installed release does not know.
const FEATURES_OFF: &[&str] = &[
    "shell_tool",
    "shell_snapshot",
    "unified_exec",
    "view_image",
    "image_generation",
    "browser_use",
    "computer_use",
    "multi_agent",
    "hooks",
    "apps",
    "plugins",
    "daemon_auto_start",
    "unbounded_connection_retries",
];

fn profile(environment: &Environment) -> Profile {
    let state = environment
        .path("CODEX_HOME")
        .or_else(|| environment.in_home(".codex"));
    let settings = read_settings(state.as_ref().map(|folder| folder.join("config.toml")));
    let config: Table = settings.parse().unwrap_or_default();
    let section = |name| {
        config
            .get(name)
            .and_then(Value::as_table)
            .into_iter()
            .flatten()
    };
    let text = |value: Option<&Value>| value.and_then(Value::as_str).map(str::to_owned);

    let mut flags = items(FLAGS);
    let features = FEATURES_OFF.iter().map(|name| format!("features.{name}"));
    let servers = section("mcp_servers").map(|(name, _)| format!("mcp_servers.{name}.enabled"));
    flags.extend(
        features
            .chain(servers)
            .map(|key| vec!["-c".to_owned(), format!("{key}=false")]),
    );

    let mut hosts = owned(&[
        "api.openai.com:443",
        "auth.openai.com:443",
        "chatgpt.com:443",
    ]);
    hosts.extend(environment.get("OPENAI_BASE_URL").map(str::to_owned));
    hosts.extend(
        ["openai_base_url", "chatgpt_base_url"]
            .iter()
            .filter_map(|key| text(config.get(*key))),
    );
    let mut variables = owned(&["CODEX_*", "OPENAI_*"]);
    for (_, provider) in section("model_providers") {
        hosts.extend(text(provider.get("base_url")));
        variables.extend(text(provider.get("env_key")));
        let headers = provider
            .get("env_http_headers")
            .and_then(Value::as_table)
            .into_iter()
            .flatten();
        variables.extend(headers.filter_map(|(_, variable)| text(Some(variable))));
    }
    let reads = environment
        .path("CODEX_CA_CERTIFICATE")
        .into_iter()
        .chain(["/etc/codex".into()])
        .collect();
    Profile {
        flags,
        variables,
        hosts,
        reads,
        state: state.into_iter().collect(),
        settings,
        ..Profile::default()
    }
}
