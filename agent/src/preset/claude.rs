//! Claude Code.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Preset, Profile, clouds, items, owned, read_settings};
use crate::environment::Environment;
use crate::login::Login;
use crate::schema::SchemaFlag;

pub(super) const PRESET: Preset = Preset {
    name: "claude",
    program: "claude",
    override_variable: "SHIPMOOR_REVIEW_CLAUDE_CMD",
    system_flag: Some("--system-prompt"),
    schema_flag: Some(SchemaFlag::Inline("--json-schema")),
    hook_files: &[("settings.json", "{}\n")],
    profile,
};

const FLAGS: &[&[&str]] = &[
    &["-p"],
    &["--output-format", "json"],
    &["--tools", ""],
    &["--strict-mcp-config"],
    // A project's settings can run hooks and choose the server that the key is sent to.
    &["--setting-sources", "user"],
    &["--settings", r#"{"disableAllHooks":true}"#],
    &["--disable-slash-commands"],
    &["--no-session-persistence"],
];

const MANAGED: &str = "/etc/claude-code";
const LOGIN_FOLDER: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";

fn profile(environment: &Environment) -> Profile {
    let state = environment
        .path("CLAUDE_CONFIG_DIR")
        .or_else(|| environment.in_home(".claude"));
    let files: Vec<_> = settings_files(state.as_deref())
        .map(|path| read_settings(Some(path)))
        .collect();
    let configured: Vec<_> = files.iter().flat_map(|text| variables_in(text)).collect();
    let mut environment = environment.clone();
    for (name, value) in &configured {
        environment.set(name, value);
    }

    let login_folder = environment.path(LOGIN_FOLDER).or_else(|| state.clone());
    // Where Anthropic's SDKs keep their profiles, whose tokens claude refreshes.
    let profiles = environment
        .path("ANTHROPIC_CONFIG_DIR")
        .or_else(|| environment.in_config_home("anthropic"));
    let mut profile = Profile {
        flags: items(FLAGS),
        variables: owned(&[
            "ANTHROPIC_*",
            "CLAUDE_*",
            "API_TIMEOUT_MS",
            "MAX_THINKING_TOKENS",
            "DISABLE_*",
            "XDG_CONFIG_HOME",
        ]),
        // The second and third refresh a subscription's token.
        hosts: owned(&[
            "api.anthropic.com:443",
            "platform.claude.com:443",
            "console.anthropic.com:443",
            "claude.ai:443",
        ]),
        // This file lists MCP servers, so it stays read-only; claude does without writing it.
        reads: environment
            .in_home(".claude.json")
            .into_iter()
            .chain([MANAGED.into()])
            .collect(),
        state: [state, environment.path(LOGIN_FOLDER), profiles]
            .into_iter()
            .flatten()
            .collect(),
        login: login_folder.map(|folder| Login {
            file: folder.join(".credentials.json"),
            folder_variable: LOGIN_FOLDER,
        }),
        settings: files.concat() + environment.get("ANTHROPIC_MODEL").unwrap_or_default(),
        configured,
    };
    let base_urls =
        environment.values(|name| name.starts_with("ANTHROPIC_") && name.ends_with("_BASE_URL"));
    profile.hosts.extend(base_urls);
    profile.reads.extend(environment.paths(&[
        "CLAUDE_CODE_CLIENT_CERT",
        "CLAUDE_CODE_CLIENT_KEY",
        "ANTHROPIC_IDENTITY_TOKEN_FILE",
    ]));
    clouds::add(&mut profile, &environment);
    profile
}

/// In the order in which claude applies them.
fn settings_files(state: Option<&Path>) -> impl Iterator<Item = PathBuf> {
    let managed = Path::new(MANAGED);
    let entries = fs::read_dir(managed.join("managed-settings.d"));
    let mut fragments: Vec<_> = (entries.into_iter().flatten().flatten())
        .map(|entry| entry.path())
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        })
        .collect();
    fragments.sort();
    (state.map(|folder| folder.join("settings.json")).into_iter())
        .chain([managed.join("managed-settings.json")])
        .chain(fragments)
}

fn variables_in(settings: &str) -> Vec<(String, String)> {
    let settings: Value = serde_json::from_str(settings).unwrap_or_default();
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    settings["env"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.clone(), text(value)))
        .collect()
}
