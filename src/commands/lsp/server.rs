//! The language server's loop. It scans a buffer when it is opened or saved, and watches for a
//! saved review. It starts no agent and runs none of the project's code.

use std::collections::HashMap;
use std::error::Error;
use std::time::Duration;

use gen_lsp_types::{
    CodeActionParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, DidSaveTextDocumentParams, MessageType, PublishDiagnosticsParams,
    ShowMessageParams, TextDocumentContentChangeEvent as Edit, Uri,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde_json::{from_value, json};

use super::diagnostics;
use super::document::Document;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// How often a saved review is looked for while the editor is quiet.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// `TextDocumentSyncKind.Full`: each edit carries the whole text.
const WHOLE_TEXT: u8 = 1;

pub(super) fn serve() -> Result {
    let (connection, threads) = Connection::stdio();
    let (id, _) = connection.initialize_start()?;
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT, "save": true},
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
    });
    let about = json!({"name": "shipmoor", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(
        id,
        json!({"capabilities": capabilities, "serverInfo": about}),
    )?;
    Server {
        connection,
        documents: HashMap::new(),
        last_warning: String::new(),
    }
    .run()?;
    Ok(threads.join()?)
}

struct Server {
    connection: Connection,
    documents: HashMap<Uri, Document>,
    last_warning: String,
}

impl Server {
    fn run(mut self) -> Result {
        loop {
            match self.connection.receiver.recv_timeout(LOOK_EVERY) {
                Ok(Message::Request(request)) if self.connection.handle_shutdown(&request)? => {
                    return Ok(());
                }
                Ok(Message::Request(request)) => {
                    self.connection.sender.send(self.answer(request).into())?
                }
                Ok(Message::Notification(notification)) => {
                    if let Err(error) = self.notice(notification) {
                        self.warn(error.to_string())?;
                    }
                }
                Ok(Message::Response(_)) => {}
                Err(error) if error.is_disconnected() => return Ok(()),
                Err(_) => {
                    let stale = self
                        .documents
                        .iter()
                        .filter(|(_, document)| document.has_a_new_review());
                    for uri in stale.map(|(uri, _)| uri.clone()).collect::<Vec<_>>() {
                        self.check(uri)?;
                    }
                }
            }
        }
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        if method != "textDocument/codeAction" {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("no method {method}"),
            );
        }
        match from_value::<CodeActionParams>(params) {
            Ok(CodeActionParams {
                text_document,
                range,
                ..
            }) => {
                let document = self.documents.get(&text_document.uri);
                let fixes = document
                    .map(|document| diagnostics::fixes(&text_document.uri, document, range));
                Response::new_ok(id, fixes.unwrap_or_default())
            }
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    fn notice(&mut self, Notification { method, params }: Notification) -> Result {
        match method.as_str() {
            "textDocument/didOpen" => {
                let opened = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                if let Some(document) = Document::open(&opened.uri, opened.text) {
                    self.documents.insert(opened.uri.clone(), document);
                }
                self.check(opened.uri)
            }
            "textDocument/didChange" => {
                let mut change: DidChangeTextDocumentParams = from_value(params)?;
                if let Some(document) = self
                    .documents
                    .get_mut(&change.text_document.text_document_identifier.uri)
                    && let Some(Edit::TextDocumentContentChangeWholeDocument(whole)) =
                        change.content_changes.pop()
                {
                    document.text = whole.text;
                }
                Ok(())
            }
            "textDocument/didSave" => {
                let saved: DidSaveTextDocumentParams = from_value(params)?;
                if let Some((document, text)) = self
                    .documents
                    .get_mut(&saved.text_document.uri)
                    .zip(saved.text)
                {
                    document.text = text;
                }
                self.check(saved.text_document.uri)
            }
            "textDocument/didClose" => {
                let uri = from_value::<DidCloseTextDocumentParams>(params)?
                    .text_document
                    .uri;
                self.documents.remove(&uri);
                self.publish(PublishDiagnosticsParams {
                    uri,
                    version: None,
                    diagnostics: Vec::new(),
                })
            }
            _ => Ok(()),
        }
    }

    fn check(&mut self, uri: Uri) -> Result {
        let Some(document) = self.documents.get_mut(&uri) else {
            return Ok(());
        };
        let errors = document.check();
        let diagnostics = diagnostics::of(document);
        if !errors.is_empty() {
            self.warn(errors.join("\n"))?;
        }
        self.publish(PublishDiagnosticsParams {
            uri,
            version: None,
            diagnostics,
        })
    }

    fn publish(&self, diagnostics: PublishDiagnosticsParams) -> Result {
        self.notify("textDocument/publishDiagnostics", diagnostics)
    }

    /// A broken config is said once, and not again for each file and each save.
    fn warn(&mut self, message: String) -> Result {
        if message == self.last_warning {
            return Ok(());
        }
        self.last_warning = message;
        let message = format!("Shipmoor: {}", self.last_warning);
        self.notify(
            "window/showMessage",
            ShowMessageParams {
                kind: MessageType::Warning,
                message,
            },
        )
    }

    fn notify(&self, method: &str, params: impl Serialize) -> Result {
        Ok(self
            .connection
            .sender
            .send(Notification::new(method.to_owned(), params).into())?)
    }
}
