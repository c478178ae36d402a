//! The decisions, with no run. `tests/e2e/behaviour.rs` runs the recorders and the drivers.

mod inputs;
mod outcomes;
mod patches;
mod rows;
mod targets;

use shipmoor_core::config::RunnerKind;

use crate::sources::Sources;
use crate::{Comparer, Limits, Project, Side};

/// A path, with its text at base and at head. An empty text is no file.
type File<'a> = (&'a str, &'a str, &'a str);

fn comparer<'a>(files: &'a [File<'a>]) -> Comparer<'a> {
    let read = move |side, path: &str| {
        let (_, base, head) = files.iter().find(|file| file.0 == path)?;
        let text = if side == Side::Base { base } else { head };
        (!text.is_empty()).then(|| (*text).to_owned())
    };
    let paths = |wanted: fn(&File<'_>) -> bool| {
        let files = files.iter().filter(|file| wanted(file));
        files.map(|file| file.0.to_owned()).collect()
    };
    let project = Project {
        runner: match files[0].0.rsplit('.').next() {
            Some("py") => RunnerKind::Pytest,
            Some("go") => RunnerKind::Go,
            Some("rs") => RunnerKind::Cargo,
            _ => RunnerKind::Node,
        },
        dir: "",
        changed: paths(|file| !file.0.contains("test") && file.1 != file.2),
        sources: paths(|file| !file.0.contains("test") && !file.2.is_empty()),
        tests: paths(|file| file.0.contains("test")),
        limits: Limits::STANDARD,
        read: Box::new(read),
    };
    Comparer::new(project).unwrap()
}

fn with_sources<T>(files: &[File<'_>], test: impl FnOnce(&Sources<'_>) -> T) -> T {
    test(&comparer(files).sources)
}
