//! `shipmoor mcp`, driven by the protocol's official TypeScript client and by the real `claude`.

mod cancelling;

use serde_json::{Value, json};

use crate::mock_api::{MockApi, Reply, isolated};
use crate::runners::outline;
use crate::support::{Project, Run, SHIPMOOR, source, tool};

const TASK: &str = "Give large orders a discount";
const TEST: &str = "test_shop.py::test_large_order_discount";

fn discounted() -> Project {
    let project = Project::with(&[
        ("pytest.ini", "[pytest]\n"),
        ("shop.py", "def total(price):\n    return price\n"),
    ]);
    project.write("shop.py", "def total(price):\n    return price - 10\n");
    project.write(
        "test_shop.py",
        "import shop\n\ndef test_large_order_discount():\n    assert shop.total(100) == 90\n",
    );
    project
}

/// The server's `tools`, and its `answers` to `calls`.
fn converse(project: &Project, calls: Value) -> Value {
    // The client is installed beside the linter, which is at node_modules/.bin/oxlint.
    let linter = tool("oxlint");
    let mut node = project.program(tool("node"));
    node.arg(source("tests/e2e/mcp/client.mjs"))
        .arg(linter.ancestors().nth(2).unwrap())
        .args([SHIPMOOR, &calls.to_string()]);
    Run::of(&mut node).exits(0).json()
}

fn call(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

#[track_caller]
fn assert_refused(answer: &Value, reason: &str) {
    assert_eq!(answer["isError"], true, "{answer}");
    let text = answer["content"][0]["text"].as_str().unwrap();
    assert!(text.contains(reason), "{text}");
}

#[test]
fn each_tool_gives_its_commands_report() {
    let project = discounted();
    project.write("notes/pay.py", "def pay():\n    breakpoint()\n");
    let scan = converse(&project, json!([call("scan", json!({"path": "notes"}))]));
    let report = project.shipmoor(&["scan", "--json", "notes"]).json();
    assert_eq!(report["findings"][0]["path"], "notes/pay.py");
    assert_eq!(scan["answers"][0]["structuredContent"], report);
    project.remove("notes/pay.py");

    let task = json!({"intent": TASK, "tests": [TEST]});
    let calls = json!([
        call("plan", task.clone()),
        call("claim_check", task),
        call(
            "claim_check",
            json!({"intent": "Send each receipt by email"})
        ),
    ]);
    let session = converse(&project, calls);
    let [plan, proven, open] = &session["answers"].as_array().unwrap()[..] else {
        panic!("{session}");
    };
    let flags = ["--json", "--intent-prompt", TASK, "--test", TEST];
    let command = |start: &[&str]| project.shipmoor(&[start, &flags].concat()).json();
    assert_eq!(
        plan["structuredContent"],
        command(&["claim-check", "--plan"])
    );
    assert_eq!(outline(&proven["structuredContent"]), "ready proven");
    assert_eq!(
        proven["structuredContent"]["criteria"],
        command(&["claim-check"])["criteria"]
    );
    assert!(
        proven["progress"].to_string().contains("pytest: running"),
        "{proven}"
    );
    assert_eq!(outline(&open["structuredContent"]), "inconclusive open");
    assert_eq!(open["isError"], false, "a verdict is no error");
}

#[test]
fn no_argument_reaches_another_flag_or_folder() {
    let project = discounted();
    project.write(project.outside("other/a.py"), "");
    let calls = json!([
        call("claim_check", json!({"intent": TASK, "accept": ["all"]})),
        call("claim_check", json!({"intent": TASK, "base": "--retire=*"})),
        call("claim_check", json!({"intent": " "})),
        call("scan", json!({"path": "../other"})),
        call(
            "plan",
            json!({"intent": "--accept all", "tests": ["--check=true"]})
        ),
        call("accept", json!({})),
    ]);
    let session = converse(&project, calls);
    let answers = &session["answers"];
    assert_refused(&answers[0], "unknown field `accept`");
    assert_refused(&answers[1], "`--retire=*`");
    assert_refused(&answers[2], "`intent` is empty");
    assert_refused(&answers[3], "is outside");
    let plan = &answers[4]["structuredContent"];
    assert_eq!(plan["criteria"][0]["checks"], json!(["test --check=true"]));
    assert!(
        answers[5]["thrown"]
            .to_string()
            .contains("no tool `accept`")
    );

    let arguments = |tool: &Value| {
        let properties = tool["inputSchema"]["properties"].as_object().unwrap();
        json!([tool["name"], properties.keys().collect::<Vec<_>>()])
    };
    let tools = session["tools"].as_array().unwrap();
    assert_eq!(
        tools.iter().map(arguments).collect::<Value>(),
        json!([
            ["claim_check", ["intent", "tests", "base"]],
            ["plan", ["intent", "tests", "base"]],
            ["scan", ["path"]],
        ])
    );
}

#[test]
fn the_agent_cannot_choose_the_settings() {
    let suite = |name| format!("tests: {{suites: [{{name: {name}, runner: pytest}}]}}\n");
    let planned_suite = |project: &Project, arguments| {
        let session = converse(project, json!([call("plan", arguments)]));
        session["answers"][0]["structuredContent"]["runs"][0]["suite"].clone()
    };
    let project = discounted();
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.write(".shipmoor.yaml", suite("chosen"));
    assert_eq!(planned_suite(&project, json!({"intent": TASK})), "pytest");

    project.git(&["add", ".shipmoor.yaml"]);
    project.git(&["commit", "-q", "-m", "Choose the settings"]);
    let from_head = json!({"intent": TASK, "base": "HEAD"});
    assert_eq!(planned_suite(&project, from_head), "pytest");
    let by_a_person = ["claim-check", "--plan", "--from", "HEAD", "--intent", TASK];
    project.shipmoor(&by_a_person).exits(0).prints("chosen");
}

#[test]
fn claude_calls_the_check_and_reads_the_verdict() {
    isolated(|| {
        let project = discounted();
        let api = MockApi::start(|request| match request.tool_results() {
            0 => Reply::Tool(
                "mcp__shipmoor__claim_check",
                json!({"intent": TASK, "tests": [TEST]}),
            ),
            _ => Reply::text("All done"),
        });
        let claude = |arguments: &[&str]| {
            let mut command = project.program(tool("claude"));
            Run::of(api.connect(&project, command.args(arguments))).exits(0)
        };
        claude(&["mcp", "add", "shipmoor", "--", SHIPMOOR, "mcp"]);
        claude(&["-p", TASK, "--allowedTools", "mcp__shipmoor"]).prints("All done");

        let heard = api.requests().last().unwrap().text();
        assert!(heard.contains(r#""verdict":"ready""#), "{heard}");
    });
}
