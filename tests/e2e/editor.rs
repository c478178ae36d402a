//! `shipmoor lsp`, in headless Neovim with the set-up in `editors/`, and over a bare pipe.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, Run, SHIPMOOR, source, tool};

/// Prints the buffer's diagnostics after each step of a short session.
const SESSION: &str = r#"
local function shown()
  return vim.tbl_map(function(it)
    return ("%d %s %s"):format(it.lnum + 1, it.source, vim.diagnostic.severity[it.severity])
  end, vim.diagnostic.get(0))
end
local function step(action)
  local before = shown()
  action()
  vim.wait(120000, function() return not vim.deep_equal(shown(), before) end)
  io.stdout:write(table.concat(shown(), ", "), "\n")
end
local function set_line(index, lines)
  return function()
    vim.api.nvim_buf_set_lines(0, index, index + 1, true, lines)
    vim.cmd.write()
  end
end

step(function() vim.cmd.edit("é dir/calc.py") end)
step(function() vim.cmd("ShipmoorReview --scan --agent ../agent --agent-unconfined") end)
step(set_line(0, {}))
vim.api.nvim_win_set_cursor(0, { 2, 0 })
vim.lsp.buf.code_action({ apply = true })
vim.wait(120000, function() return vim.bo.modified end)
step(vim.cmd.write)
"#;

const AGENT: &str = r#"#!/bin/sh
echo '{"choices": [{"message": {"tool_calls": [{"name": "task_done"}, {"name": "code_comment", "arguments": {
    "content": "Wrong sign", "severity": "high",
    "existing_code": "    return a - b  # 😀", "suggestion_code": "    return a + b"}}]}}]}'
"#;

#[test]
fn neovim_shows_the_scan_and_the_review_apart_and_applies_a_suggestion() {
    let project = Project::with(&[("requirements.txt", "requests\n")]);
    project.write(
        "é dir/calc.py",
        "import quantum_ledger_sdk\ndef add(a, b):\n    return a - b  # 😀\n",
    );
    project.write_script("../agent", AGENT);
    project.write("../session.lua", SESSION);
    project.write(
        project.home().join(".config/nvim/init.lua"),
        "vim.opt.runtimepath:append(vim.env.PLUGIN)",
    );
    let path = format!(
        "{}:{}",
        Path::new(SHIPMOOR).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );

    let mut nvim = project.program(tool("nvim"));
    nvim.args([
        "--headless",
        "-n",
        "-c",
        "luafile ../session.lua",
        "-c",
        "qall!",
    ]);
    let run = Run::of(
        nvim.env("PATH", path)
            .env("PLUGIN", source("editors/neovim")),
    )
    .exits(0);
    let steps = [
        "1 shipmoor ERROR",
        "1 shipmoor ERROR, 3 shipmoor review INFO",
        "2 shipmoor review INFO",
        "",
    ];
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), steps, "{run}");
    assert_eq!(
        project.read("é dir/calc.py"),
        "def add(a, b):\n    return a + b\n"
    );
}

#[test]
fn bad_input_is_answered_and_the_server_goes_on() {
    let project = Project::with(&[(".shipmoor/review.json", "{")]);
    let open = |uri: String| {
        let document = json!({"uri": uri, "languageId": "python", "version": 1, "text": "def todo():\n    pass\n"});
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}})
    };
    let messages = [
        json!({"id": 1, "method": "initialize", "params": {"capabilities": {}}}),
        json!({"method": "initialized", "params": {}}),
        json!({"id": 2, "method": "textDocument/hover", "params": {}}),
        json!({"method": "textDocument/didSave", "params": {}}),
        open("untitled:1".to_owned()),
        open(format!("file://{}/not/saved.py", project.root().display())),
        json!({"id": 3, "method": "shutdown"}),
        json!({"method": "exit"}),
    ];
    let framed = |message: Value| {
        format!(
            "Content-Length: {}\r\n\r\n{message}",
            message.to_string().len()
        )
    };
    Run::with_input(
        &mut project.command(&["lsp"]),
        messages.map(framed).concat().as_bytes(),
    )
    .exits(0)
    .prints("no method textDocument/hover")
    .prints(".shipmoor/review.json is not valid")
    .prints("python.placeholder.empty_body");
    Run::with_input(&mut project.command(&["lsp"]), b"hello\n")
        .exits(2)
        .warns("an editor starts this command");
}
