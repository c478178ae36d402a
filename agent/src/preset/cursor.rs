//! Cursor's CLI, as its documentation describes it.

use super::{Preset, Profile, items, owned};
use crate::environment::Environment;

pub(super) const PRESET: Preset = Preset {
    name: "cursor",
    program: "cursor-agent",
    override_variable: "SHIPMOOR_REVIEW_CURSOR_CMD",
    system_flag: None,
    schema_flag: None,
    hook_files: &[
        ("hooks.json", "{\"version\": 1, \"hooks\": {}}\n"),
        ("mcp.json", "{\"mcpServers\": {}}\n"),
    ],
    profile,
};

fn profile(environment: &Environment) -> Profile {
    let config = environment
        .path("CURSOR_CONFIG_DIR")
        .or_else(|| environment.in_home(".cursor"));
    let mut hosts = owned(&[
        "*.cursor.sh:443",
        "*.cursor.com:443",
        "cursor.com:443",
        "*.cursorapi.com:443",
    ]);
    hosts.extend(environment.get("CURSOR_API_ENDPOINT").map(str::to_owned));
    Profile {
        flags: items(&[
            &["-p"],
            &["--mode", "ask"],
            &["--trust"],
            &["--output-format", "json"],
        ]),
        variables: owned(&["CURSOR_*", "XDG_CONFIG_HOME"]),
        hosts,
        reads: environment
            .in_home(".local/share/cursor-agent")
            .into_iter()
            .collect(),
        state: config
            .into_iter()
            .chain(environment.in_config_home("cursor"))
            .collect(),
        ..Profile::default()
    }
}
