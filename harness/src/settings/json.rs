//! The `hooks` of Claude Code, Codex and Cursor, edited in place so that the user's layout stays.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::json;
use serde_json::Value;

use super::{is_compound, is_ours, is_wrapped};
use crate::CodingAgent;
use crate::hook::Event;

/// Codex takes `Write` and `Edit` to mean its `apply_patch`. An MCP server's tool can edit files
/// too.
const EDITING_TOOLS: &str = "Write|Edit|MultiEdit|NotebookEdit|Bash|mcp__.*";

pub(super) fn with_hooks(
    text: &str,
    agent: CodingAgent,
    command: &dyn Fn(Event) -> String,
) -> Result<String, String> {
    let (root, settings) = parse(text)?;
    if agent == CodingAgent::Cursor && settings.get("version").is_none() {
        settings.insert(0, "version", json!(1));
    }
    let hooks = settings
        .object_value_or_create("hooks")
        .ok_or("its `hooks` is not an object")?;
    for event in Event::ALL {
        let key = key(agent, event);
        let command = command(event);
        let list = hooks
            .array_value_or_create(key)
            .ok_or(format!("its `hooks.{key}` is not a list"))?;
        let ours = ours_in(&list);
        let is_customised = ours.iter().any(|(_, it)| is_compound(it) || is_wrapped(it));
        if !is_customised && !matches!(&ours[..], [(_, only)] if *only == command) {
            remove_ours(&list);
            list.append(entry(agent, event, command));
        }
    }
    let text = root.to_string();
    if hooked_events(&text, agent)? < Event::ALL.len() {
        return Err("it has `hooks`, or a key in it, twice".to_owned());
    }
    Ok(text)
}

pub(super) fn without_hooks(text: &str, agent: CodingAgent) -> Result<String, String> {
    let (root, settings) = parse(text)?;
    let Some(hooks) = settings.object_value("hooks") else {
        return Ok(text.to_owned());
    };
    let mut had_ours = false;
    for event in Event::ALL
        .iter()
        .filter_map(|event| hooks.get(key(agent, *event)))
    {
        let Some(list) = event.array_value().filter(|list| !ours_in(list).is_empty()) else {
            continue;
        };
        had_ours = true;
        remove_ours(&list);
        if list.elements().is_empty() {
            event.remove();
        }
    }
    if let Some(emptied) = settings
        .get("hooks")
        .filter(|_| had_ours && hooks.properties().is_empty())
    {
        emptied.remove();
    }
    Ok(root.to_string())
}

/// How many of the events call us, as the agent reads the file.
pub(super) fn hooked_events(text: &str, agent: CodingAgent) -> Result<usize, String> {
    let settings = strictly(text)?;
    let is_hooked = |event: &&Event| is_ours(&settings["hooks"][key(agent, **event)].to_string());
    Ok(Event::ALL.iter().filter(is_hooked).count())
}

fn key(agent: CodingAgent, event: Event) -> &'static str {
    match (agent, event) {
        (CodingAgent::Cursor, Event::Prompt) => "beforeSubmitPrompt",
        (CodingAgent::Cursor, Event::Edit) => "postToolUse",
        (CodingAgent::Cursor, Event::Stop) => "stop",
        (_, Event::Prompt) => "UserPromptSubmit",
        (_, Event::Edit) => "PostToolUse",
        (_, Event::Stop) => "Stop",
    }
}

fn entry(agent: CodingAgent, event: Event, command: String) -> CstInputValue {
    let timeout: u32 = if event == Event::Stop { 60 } else { 30 };
    if agent == CodingAgent::Cursor {
        return json!({"command": command, "timeout": timeout});
    }
    let hooks = json!([{"type": "command", "command": command, "timeout": timeout}]);
    if event == Event::Edit {
        json!({"matcher": EDITING_TOOLS, "hooks": hooks})
    } else {
        json!({"hooks": hooks})
    }
}

/// Cursor lists hooks, and the others list groups of them.
fn group(node: &CstNode) -> Option<CstArray> {
    node.as_object()?.array_value("hooks")
}

fn ours_in(list: &CstArray) -> Vec<(CstNode, String)> {
    let hooks = list
        .elements()
        .into_iter()
        .flat_map(|node| group(&node).map_or(vec![node], |it| it.elements()));
    let with_command = |hook: CstNode| {
        let command = hook.to_serde_value()?["command"]
            .as_str()
            .filter(|it| is_ours(it))?
            .to_owned();
        Some((hook, command))
    };
    hooks.filter_map(with_command).collect()
}

fn remove_ours(list: &CstArray) {
    let is_empty = |node: &CstNode| group(node).is_some_and(|hooks| hooks.elements().is_empty());
    let filled: Vec<_> = list
        .elements()
        .into_iter()
        .filter(|node| !is_empty(node))
        .collect();
    for (hook, command) in ours_in(list) {
        if !is_compound(&command) {
            hook.remove();
        }
    }
    for emptied in filled.into_iter().filter(is_empty) {
        emptied.remove();
    }
}

/// The agents take neither comments nor trailing commas, and would pass over such a file with our
/// hooks in it.
fn strictly(text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(text).map_err(|error| {
        let line = text
            .lines()
            .nth(error.line().saturating_sub(1))
            .unwrap_or_default();
        let is_comment = line.as_bytes().get(error.column().saturating_sub(1)) == Some(&b'/');
        format!(
            "it is not JSON: {error}{}",
            if is_comment {
                " (JSON has no comments)"
            } else {
                ""
            }
        )
    })
}

fn parse(text: &str) -> Result<(CstRootNode, CstObject), String> {
    strictly(text)?;
    let root = CstRootNode::parse(
        if text.trim().is_empty() { "{}\n" } else { text },
        &Default::default(),
    );
    let root = root.map_err(|error| format!("it is not JSON: {error}"))?;
    let settings = root.object_value().ok_or("it is not a JSON object")?;
    Ok((root, settings))
}
