//! A scripted model API on loopback, for the real `claude` and `codex` to talk to.
//!
//! ```text
//! isolated(|| {
//!     let api = MockApi::start(|request| Reply::text("hello"));
//!     Run::of(api.connect(&project, &mut project.command(&["review", "--agent", "claude"])));
//!     assert!(api.requests()[0].text().contains("..."));
//! });
//! ```

mod events;
mod namespace;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

pub(crate) use namespace::isolated;
use serde_json::{Value, json};

use crate::support::{Project, Run, tool};

/// The made-up key that [`MockApi::connect`] gives an agent.
pub(crate) const KEY: &str = "mock-key-for-loopback";

/// One request for a model's turn.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// By lower-case name.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Value,
}

impl Request {
    /// Every string in the body, a line each: the system prompt, the messages and tools' results.
    pub(crate) fn text(&self) -> String {
        fn strings(value: &Value) -> String {
            match value {
                Value::String(text) => format!("{text}\n"),
                Value::Array(items) => items.iter().map(strings).collect(),
                Value::Object(fields) => fields.values().map(strings).collect(),
                _ => String::new(),
            }
        }
        strings(&self.body)
    }

    /// How many of the model's tool calls have been answered so far in this conversation.
    pub(crate) fn tool_results(&self) -> usize {
        let body = self.body.to_string();
        let kinds = [
            "tool_result",
            "function_call_output",
            "custom_tool_call_output",
        ];
        kinds
            .iter()
            .map(|kind| body.matches(&format!(r#""type":"{kind}""#)).count())
            .sum()
    }
}

/// The model's turn.
#[derive(Clone, Debug)]
pub(crate) enum Reply {
    Text(String),
    /// A tool's name and input. For codex a string is a free-form tool's input, as `apply_patch` takes.
    Tool(&'static str, Value),
    /// An HTTP error.
    Status(u16),
}

impl Reply {
    pub(crate) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }
}

/// Serves Anthropic's `/v1/messages` and OpenAI's `/v1/responses` and `/v1/chat/completions`
/// until the test's process ends.
pub(crate) struct MockApi {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl MockApi {
    pub(crate) fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        namespace::assert_inside();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&api.requests);
        let answer = move |request: Request| {
            requests.lock().unwrap().push(request.clone());
            script(&request)
        };
        thread::spawn(move || {
            thread::scope(|scope| {
                for stream in listener.incoming().flatten() {
                    scope.spawn(|| serve(stream, &answer));
                }
            });
        });
        api
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Points any `claude` or `codex` that `command` runs at this API. Writes `~/.codex/config.toml`.
    pub(crate) fn connect<'a>(
        &self,
        project: &Project,
        command: &'a mut Command,
    ) -> &'a mut Command {
        let provider = format!(
            "name = \"mock\"\nbase_url = \"{}/v1\"\nwire_api = \"responses\"\nenv_key = \"MOCK_KEY\"\n",
            self.url
        );
        let config = format!("model_provider = \"mock\"\n[model_providers.mock]\n{provider}");
        project.write(project.home().join(".codex/config.toml"), config);
        command.envs([
            ("ANTHROPIC_BASE_URL", self.url()),
            ("ANTHROPIC_API_KEY", KEY),
            ("MOCK_KEY", KEY),
        ])
    }
}

/// Answers one request. `None` if the client left, or sent no HTTP.
fn serve(mut stream: TcpStream, answer: &dyn Fn(Request) -> Reply) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let mut head = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let first_line = head.next()?;
    let header = |line: String| {
        line.split_once(':')
            .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
    };
    let headers: BTreeMap<_, _> = head.filter_map(header).collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(Some(0), |length| length.parse().ok())?
    ];
    reader.read_exact(&mut body).ok()?;

    let request = Request {
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    let turn = request.tool_results();
    let stream_of = |events: Vec<Value>| {
        let event = |data: &Value| {
            format!(
                "event: {}\ndata: {data}\n\n",
                data["type"].as_str().unwrap()
            )
        };
        (
            "text/event-stream",
            events.iter().map(event).collect::<String>(),
        )
    };
    let response = match first_line.split([' ', '?']).take(2).collect::<Vec<_>>()[..] {
        ["POST", path] if path.ends_with("/v1/messages") => {
            events::anthropic(answer(request), turn).map(stream_of)
        }
        ["POST", path] if path.ends_with("/v1/responses") => {
            events::openai(answer(request), turn).map(stream_of)
        }
        ["POST", "/v1/chat/completions"] => {
            events::chat(answer(request), turn).map(|body| ("application/json", body.to_string()))
        }
        _ => Err(404),
    };
    let (status, kind, body) = match response {
        Ok((kind, body)) => (200, kind, body),
        Err(status) => {
            let error = json!({"type": "error", "error": {"type": "api_error", "message": "scripted failure"}});
            (status, "application/json", error.to_string())
        }
    };
    let head = format!(
        "HTTP/1.1 {status} Mock\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close",
        body.len()
    );
    stream
        .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
        .ok()
}

/// The tests that rely on a tool having had no effect need to know that it otherwise has one.
#[test]
fn the_real_clis_run_a_scripted_tool_call() {
    isolated(|| {
        let project = Project::with(&[("a.txt", "")]);
        let file = project.root().join("b.txt");
        let claude = Reply::Tool("Write", json!({"file_path": file, "content": "written\n"}));
        let codex = Reply::Tool("exec_command", json!({"cmd": "echo written > b.txt"}));
        for (program, args, call) in [
            (
                "claude",
                ["-p", "--permission-mode", "acceptEdits", "go"],
                claude,
            ),
            (
                "codex",
                ["exec", "--sandbox", "danger-full-access", "go"],
                codex,
            ),
        ] {
            let api = MockApi::start(move |request| {
                if request.tool_results() == 0 {
                    call.clone()
                } else {
                    Reply::text("all done")
                }
            });
            Run::of(api.connect(&project, project.program(tool(program)).args(args)))
                .exits(0)
                .prints("all done");
            assert_eq!(project.read("b.txt"), "written\n", "{program}");
            project.remove("b.txt");
        }
    });
}
