//! Claude Code.

use std::path::PathBuf;

use serde_json::Value;

use super::{Preset, Profile, items, owned, read_settings};
use crate::environment::Environment;
use crate::login::Login;

pub(super) const PRESET: Preset = Preset {
    name: "claude",
    program: "claude",
    override_variable: "SHIPMOOR_REVIEW_CLAUDE_CMD",
    system_flag: Some("--system-prompt"),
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
    let files = [
        read_settings(state.as_ref().map(|folder| folder.join("settings.json"))),
        read_settings(Some(PathBuf::from(MANAGED).join("managed-settings.json"))),
    ];
    let configured: Vec<_> = files.iter().flat_map(|text| variables_in(text)).collect();
    let mut environment = environment.clone();
    configured
        .iter()
        .for_each(|(name, value)| environment.set(name, value));

    let login_folder = environment.path(LOGIN_FOLDER).or_else(|| state.clone());
    let mut profile = Profile {
        flags: items(FLAGS),
        variables: owned(&[
            "ANTHROPIC_*",
            "CLAUDE_*",
            "API_TIMEOUT_MS",
            "MAX_THINKING_TOKENS",
            "DISABLE_*",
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
        state: state
            .into_iter()
            .chain(environment.path(LOGIN_FOLDER))
            .collect(),
        login: login_folder.map(|folder| Login {
            file: folder.join(".credentials.json"),
            folder_variable: LOGIN_FOLDER,
        }),
        settings: files.concat() + environment.get("ANTHROPIC_MODEL").unwrap_or_default(),
        configured,
    };
    for provider in ["", "BEDROCK_", "VERTEX_", "FOUNDRY_"] {
        profile.hosts.extend(
            environment
                .get(&format!("ANTHROPIC_{provider}BASE_URL"))
                .map(str::to_owned),
        );
    }
    let client_certificate = ["CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"];
    profile.reads.extend(
        client_certificate
            .iter()
            .filter_map(|name| environment.path(name)),
    );
    add_cloud(&mut profile, &environment);
    profile
}

/// Cloud credentials are let in only when claude is set to use that cloud.
fn add_cloud(profile: &mut Profile, environment: &Environment) {
    let is_on = |name| {
        environment
            .get(name)
            .is_some_and(|value| !matches!(value, "0" | "false"))
    };
    if is_on("CLAUDE_CODE_USE_BEDROCK") {
        let region = environment
            .get("AWS_REGION")
            .or(environment.get("AWS_DEFAULT_REGION"))
            .unwrap_or("us-east-1");
        let services = ["bedrock-runtime", "bedrock", "sts", "portal.sso", "oidc"];
        profile
            .hosts
            .extend(services.map(|service| format!("{service}.{region}.amazonaws.com:443")));
        profile.variables.push("AWS_*".to_owned());
        let files = [
            "AWS_CONFIG_FILE",
            "AWS_SHARED_CREDENTIALS_FILE",
            "AWS_WEB_IDENTITY_TOKEN_FILE",
        ];
        profile
            .reads
            .extend(files.iter().filter_map(|name| environment.path(name)));
        profile.reads.extend(environment.in_home(".aws"));
    }
    if is_on("CLAUDE_CODE_USE_VERTEX") {
        let regional = format!(
            "{}-aiplatform",
            environment.get("CLOUD_ML_REGION").unwrap_or("us-east5")
        );
        let services = [&regional, "aiplatform", "oauth2", "sts", "iamcredentials"];
        profile
            .hosts
            .extend(services.map(|service| format!("{service}.googleapis.com:443")));
        profile.variables.extend(owned(&[
            "GOOGLE_*",
            "GCLOUD_PROJECT",
            "CLOUD_ML_REGION",
            "VERTEX_REGION_*",
        ]));
        profile
            .reads
            .extend(environment.path("GOOGLE_APPLICATION_CREDENTIALS"));
        profile.reads.extend(environment.in_home(".config/gcloud"));
    }
    if let Some(resource) = environment.get("ANTHROPIC_FOUNDRY_RESOURCE") {
        profile
            .hosts
            .push(format!("{resource}.services.ai.azure.com:443"));
    }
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
