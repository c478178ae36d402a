use std::fs;

use serde_json::{Value, json};

use super::*;

struct Checkout {
    folder: tempfile::TempDir,
    agent: CodingAgent,
}

impl Checkout {
    fn with(agent: CodingAgent, saved: Option<&[u8]>) -> Self {
        let checkout = Self {
            folder: tempfile::tempdir().unwrap(),
            agent,
        };
        fs::create_dir_all(checkout.root().join(".git")).unwrap();
        saved.inspect(|bytes| checkout.save(bytes));
        checkout
    }

    fn root(&self) -> std::path::PathBuf {
        self.folder.path().canonicalize().unwrap().join("repo")
    }

    fn save(&self, bytes: &[u8]) {
        shipmoor_core::output::write(&self.root().join(self.agent.settings_file()), bytes).unwrap();
    }

    fn text(&self) -> Option<String> {
        fs::read_to_string(self.root().join(self.agent.settings_file())).ok()
    }

    fn store(&self) -> Store {
        Store::at(self.folder.path().join("state"))
    }

    fn install(&self, program: &str) -> Result<bool> {
        install(&self.root(), self.agent, program)?.write(&self.store())
    }

    fn uninstall(&self) -> bool {
        uninstall(&self.root(), self.agent)
            .unwrap()
            .write(&self.store())
            .unwrap()
    }

    fn presence(&self) -> Presence {
        presence(&self.root(), self.agent).unwrap()
    }

    fn parsed(&self) -> Value {
        text::parse_yaml("settings", &self.text().unwrap()).unwrap()
    }
}

fn some_json(random: &mut fastrand::Rng, agent: CodingAgent) -> String {
    let (stop, theirs) = match agent {
        CodingAgent::Cursor => ("stop", json!({"command": "make fmt"})),
        _ => (
            "Stop",
            json!({"hooks": [{"type": "command", "command": "make fmt"}]}),
        ),
    };
    let mut settings = json!({"version": 1});
    let choices = [
        ("env", json!({"NAME": "Zoë \"q\" \\"})),
        ("limit", json!(1.5)),
        ("allow", json!([])),
    ];
    for (key, value) in choices.into_iter().filter(|_| random.bool()) {
        settings[key] = value;
    }
    if random.bool() {
        settings["hooks"] = json!({random.choice([stop, "SessionStart"]).unwrap(): [theirs]});
    }
    match random.choice(["", "  ", "    ", "\t"]).unwrap() {
        "" => settings.to_string(),
        indent => format!("{settings:#}").replace("  ", indent),
    }
}

fn some_yaml(random: &mut fastrand::Rng) -> String {
    let linters = [
        "",
        "#lint-cmd: xxx\n",
        "lint-cmd: \"rust: cargo clippy\"\n",
        "lint-cmd: ['c: splint', 'ruby: rubocop']\n",
        "lint-cmd: [\n  'c: splint',\n]\n",
        "lint-cmd:\n- 'c: splint' # mine\n\n# more\n",
        "lint-cmd:   # linters\n    # first\n    - \"c: splint\"\n",
    ];
    let mut parts = [
        "model: sonnet\n",
        "# a comment\n\n",
        "read:\n  - NOTES.md\n",
        random.choice(linters).unwrap(),
    ];
    random.shuffle(&mut parts);
    format!(
        "{}{}",
        random.choice(["", "---\n"]).unwrap(),
        parts.concat().trim_end()
    )
}

#[test]
fn any_settings_come_back_to_the_byte_or_keep_later_edits() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let agent = random.choice(CodingAgent::ALL).unwrap();
        let clean = if agent == CodingAgent::Aider {
            some_yaml(&mut random)
        } else {
            some_json(&mut random, agent)
        };
        let [mark, end, newline] =
            [["", "\u{feff}"], ["", "\n\n"], ["\n", "\r\n"]].map(|it| random.choice(it).unwrap());
        let saved = format!("{mark}{clean}{end}").replace('\n', newline);
        let checkout = Checkout::with(agent, Some(saved.as_bytes()));
        let mut theirs = checkout.parsed();

        assert!(
            checkout.install("/old place/shipmoor").unwrap()
                && checkout.install("shipmoor").unwrap(),
            "{saved}"
        );
        let installed = checkout.text().unwrap();
        assert!(
            !checkout.install("shipmoor").unwrap() && !installed.contains("old place"),
            "{installed}"
        );
        assert_eq!(checkout.presence(), Presence::Installed);
        assert!(
            !saved.contains('\r') || !installed.replace("\r\n", "").contains('\n'),
            "{installed:?}"
        );
        assert!(checkout.uninstall() && !checkout.uninstall());
        assert_eq!(checkout.text().unwrap(), saved);

        checkout.install("shipmoor").unwrap();
        let edited = match agent {
            CodingAgent::Aider => format!("{installed}later: 1\n"),
            _ => installed.replacen('{', "{\"later\": 1,", 1),
        };
        checkout.save(edited.as_bytes());
        assert!(checkout.uninstall());
        theirs["later"] = json!(1);
        if theirs["lint-cmd"].is_string() {
            theirs["lint-cmd"] = json!([theirs["lint-cmd"]]);
        }
        assert_eq!(checkout.parsed(), theirs, "{edited}");
        assert_eq!(
            checkout.text().unwrap().matches('#').count(),
            saved.matches('#').count(),
            "{saved}"
        );
    }
}

#[test]
fn a_file_that_we_made_goes_with_its_folder_even_in_another_clone() {
    for (agent, has_receipt) in CodingAgent::ALL
        .into_iter()
        .flat_map(|agent| [(agent, true), (agent, false)])
    {
        let checkout = Checkout::with(agent, None);
        assert!(!checkout.uninstall() && checkout.text().is_none());
        checkout.install("shipmoor").unwrap();
        if !has_receipt {
            fs::remove_dir_all(checkout.store().folder()).unwrap();
        }
        assert!(checkout.uninstall());
        assert_eq!(
            fs::read_dir(checkout.root()).unwrap().count(),
            1,
            "{agent:?}"
        );
    }
}

#[test]
fn an_empty_file_is_filled_and_emptied() {
    for (agent, saved) in CodingAgent::ALL
        .into_iter()
        .flat_map(|agent| [(agent, ""), (agent, "\u{feff}\r\n")])
    {
        let checkout = Checkout::with(agent, Some(saved.as_bytes()));
        assert!(
            !checkout.uninstall() && checkout.install("shipmoor").unwrap() && checkout.uninstall()
        );
        assert_eq!(checkout.text().unwrap(), saved);
    }
}

#[test]
fn a_hook_that_the_user_put_in_our_group_stays() {
    let checkout = Checkout::with(CodingAgent::Claude, None);
    checkout.install("shipmoor").unwrap();
    let (mut settings, theirs) = (
        checkout.parsed(),
        json!({"type": "command", "command": "make fmt"}),
    );
    settings["hooks"]["Stop"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(theirs.clone());
    settings["hooks"]
        .as_object_mut()
        .unwrap()
        .remove("PostToolUse");
    checkout.save(settings.to_string().as_bytes());
    assert_eq!(checkout.presence(), Presence::Partial);
    checkout.uninstall();
    assert_eq!(
        checkout.parsed(),
        json!({"hooks": {"Stop": [{"hooks": [theirs]}]}})
    );
}

#[test]
fn what_cannot_be_merged_is_refused_with_its_cause() {
    let cases: [(CodingAgent, &[u8], &str); 10] = [
        (
            CodingAgent::Claude,
            b"{\n  // mine\n}",
            "line 2 column 3 (JSON has no comments)",
        ),
        (CodingAgent::Claude, b"{\"a\": 1,}", "trailing comma"),
        (CodingAgent::Claude, b"[]", "not a JSON object"),
        (CodingAgent::Claude, b"\xff\xfe{\0}\0", "UTF-16"),
        (
            CodingAgent::Codex,
            b"{\"hooks\": []}",
            "`hooks` is not an object",
        ),
        (
            CodingAgent::Codex,
            b"{\"hooks\": {}, \"hooks\": {}}",
            "twice",
        ),
        (
            CodingAgent::Cursor,
            b"{\"hooks\": {\"stop\": {}}}",
            "`hooks.stop` is not a list",
        ),
        (CodingAgent::Aider, b"model: [", "not valid"),
        (CodingAgent::Aider, b"{model: sonnet}", "layout"),
        (
            CodingAgent::Aider,
            b"lint-cmd: make lint",
            "for every language",
        ),
    ];
    for (agent, saved, cause) in cases {
        let checkout = Checkout::with(agent, Some(saved));
        let error = checkout.install("shipmoor").unwrap_err().to_string();
        assert!(
            error.contains(cause) && error.contains(agent.settings_file()),
            "{error}"
        );
        assert_eq!(
            fs::read(checkout.root().join(agent.settings_file())).unwrap(),
            saved
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_inside_the_repository() {
    let checkout = Checkout::with(CodingAgent::Claude, None);
    let (inside, outside, link) = (
        checkout.root().join("agents"),
        checkout.folder.path(),
        checkout.root().join(".claude"),
    );
    std::os::unix::fs::symlink(outside, &link).unwrap();
    assert!(
        checkout
            .install("shipmoor")
            .unwrap_err()
            .to_string()
            .contains("symbolic link")
    );
    assert!(!outside.join("settings.json").exists());

    fs::remove_file(&link).unwrap();
    fs::create_dir(&inside).unwrap();
    std::os::unix::fs::symlink(&inside, &link).unwrap();
    assert!(
        checkout.install("shipmoor").unwrap()
            && link.is_symlink()
            && inside.join("settings.json").exists()
    );
}

#[test]
fn what_the_user_adds_to_a_hooks_command_is_never_lost() {
    const STOP: &str = "shipmoor harness hook claude-code stop";
    for (before, can_be_removed) in [("uv run", true), ("npm run lint &&", false)] {
        let checkout = Checkout::with(CodingAgent::Claude, None);
        checkout.install("shipmoor").unwrap();
        let edited = checkout
            .text()
            .unwrap()
            .replace(STOP, &format!("{before} {STOP}"));
        checkout.save(edited.as_bytes());
        assert!(!checkout.install("shipmoor").unwrap(), "{before}");
        let removal = uninstall(&checkout.root(), checkout.agent);
        assert_eq!(removal.is_ok(), can_be_removed, "{before}");
    }
}
