//! Which untracked files belong to the change.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::working_copy::Edits;
use super::{Ignores, Oid, Repo};
use crate::{Result, dirs, files, text};

pub(super) struct UntrackedFilter<'a> {
    repo: &'a Repo,
    ignores: Ignores,
    outputs: &'a [String],
    /// Whether each folder seen so far was made by a tool.
    folders: HashMap<PathBuf, bool>,
    /// The included files that look like the report of an earlier run.
    reports: Vec<PathBuf>,
}

impl<'a> UntrackedFilter<'a> {
    /// Leaves out what `base` ignores, and the `outputs` of this run.
    pub(super) fn new(repo: &'a Repo, base: Oid, outputs: &'a [String]) -> Self {
        Self {
            repo,
            ignores: repo.ignores(base),
            outputs,
            folders: HashMap::new(),
            reports: Vec::new(),
        }
    }

    pub(super) fn includes(&mut self, path: &Path) -> Result<bool> {
        let root = self.repo.root();
        for folder in path
            .ancestors()
            .skip(1)
            .filter(|folder| !folder.as_os_str().is_empty())
        {
            let made_by_a_tool = self.folders.entry(folder.to_owned()).or_insert_with(|| {
                let folder = root.join(folder);
                files::is_dependency_folder(&folder)
                    || dirs::cache().is_ok_and(|cache| cache == folder)
            });
            if *made_by_a_tool {
                return Ok(false);
            }
        }
        let is_ours = self.outputs.iter().any(|output| Path::new(output) == path);
        if is_ours || self.ignores.hides(path, false)? {
            return Ok(false);
        }
        if looks_like_our_output(&root.join(path)) {
            self.reports.push(path.to_owned());
        }
        Ok(true)
    }

    /// Takes the reports of earlier runs out of `edits`. A file that only looks like one stays if
    /// it lies among test data, or if another edited file names it or its folder.
    pub(super) fn leave_out_reports(&self, edits: &mut Edits) -> Result<()> {
        const DATA_FOLDERS: [&str; 6] = ["test", "spec", "fixture", "snapshot", "data", "resource"];
        let reports = &self.reports;
        if reports.is_empty() {
            return Ok(());
        }
        let mut texts = Vec::new();
        for (path, object) in edits.iter().filter(|(path, _)| !reports.contains(path)) {
            // An ignore file or a workflow names a report without reading it.
            if let Some(object) = object.filter(|_| !path.to_string_lossy().starts_with('.')) {
                texts.extend(self.repo.content(object)?.text());
            }
        }
        for report in reports {
            let name = report.file_name().unwrap_or_default().to_string_lossy();
            let folder = report.parent().unwrap_or(report).to_string_lossy();
            let is_named = |text: &String| {
                let names_folder = ['/', '"', '\'']
                    .iter()
                    .any(|end| !folder.is_empty() && text.contains(&format!("{folder}{end}")));
                names_folder || text.contains(&*name)
            };
            let is_data = DATA_FOLDERS.iter().any(|word| folder.contains(word));
            if !is_data && !texts.iter().any(is_named) {
                edits.remove(report);
            }
        }
        Ok(())
    }
}

/// Each of our formats names itself near its start.
fn looks_like_our_output(path: &Path) -> bool {
    const MARKS: [&str; 4] = [
        "\"schema_version\": \"shipmoor.",
        "\"name\": \"shipmoor\",",
        "<!-- shipmoor",
        "\"payloadType\": \"application/vnd.in-toto+json\"",
    ];
    if path.is_symlink() {
        return false;
    }
    let mut start = Vec::new();
    if File::open(path)
        .and_then(|file| file.take(512).read_to_end(&mut start))
        .is_err()
    {
        return false;
    }
    let start = text::decode(&start);
    let is_sarif = start.contains("sarif");
    start.starts_with(['{', '<'])
        && MARKS
            .iter()
            .any(|mark| start.contains(mark) && (is_sarif || !mark.starts_with("\"name")))
}
