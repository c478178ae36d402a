//! The structural scan: rules over syntax trees, and what the project's manifests say of its imports.
//!
//! It runs nothing and reaches no network. A finding that can gate must be one that we are sure of.

mod attribution;
mod habits;
mod importers;
mod imports;
mod role;
pub mod rules;
mod scanner;
mod selection;
mod source;
mod suppression;

use std::path::Path;

use rayon::prelude::*;
use shipmoor_core::change::Change;
use shipmoor_core::config::Loaded;
use shipmoor_core::files::{self, Content, Files};
use shipmoor_core::finding::{ChangeStatus, Report};
use shipmoor_core::{Error, Result, config};

use crate::imports::Project;
use crate::scanner::{Scanned, Scanner};

/// Scans the files that a change touches, and says of each finding whether the change brought it.
pub fn change(change: &Change, loaded: &Loaded) -> Result<Report> {
    let scanner = Scanner::new(loaded)?;
    let before = Project::new(change.base());
    let project = Project::new(change.head()).after(&before);
    let mut scanned = change
        .files
        .par_iter()
        .filter(|file| file.new.is_some())
        .map(|file| Ok(scanner.scan(&project, &file.path, change.new_content(file)?)))
        .collect::<Result<Vec<_>>>()?;
    attribution::attribute(&mut scanned, change, &scanner, &before)?;
    scanned.extend(importers::left_dangling(
        change,
        &scanner,
        [&before, &project],
    )?);
    if loaded.config.diff.only_introduced {
        for file in &mut scanned {
            file.found
                .retain(|found| found.finding.change_status == ChangeStatus::Introduced);
        }
    }
    Ok(report(scanned))
}

/// Scans whole files: those of `files` that lie within `scope`.
pub fn files(files: &Files, scope: &str, loaded: &Loaded) -> Result<Report> {
    let scanner = Scanner::new(loaded)?;
    let project = Project::new(files.clone());
    let mut scanned: Vec<_> = files
        .paths()?
        .into_par_iter()
        .filter(|path| files::is_within(path, scope))
        .map(|path| match files.read(&path) {
            Ok(content) => scanner.scan(&project, &path, content),
            Err(error) => Scanned::unreadable(&path, &error),
        })
        .collect();
    habits::summarise(&mut scanned);
    Ok(report(scanned))
}

/// Scans `text` as if it were saved at `path` among `files`.
pub fn buffer(files: &Files, path: &str, text: &str, loaded: &Loaded) -> Result<Report> {
    let project = Project::new(files.clone());
    Ok(report(vec![Scanner::new(loaded)?.scan(
        &project,
        path,
        Content::Text(text.to_owned()),
    )]))
}

/// The files on disk of the project that holds `path`, and `path` from their root. The project is the
/// git work tree, else the nearest folder with a config or a manifest, else the folder itself.
pub fn whole_files(path: &Path) -> Result<(Files, String)> {
    let path = path
        .canonicalize()
        .map_err(|_| Error::NoSuchPath(path.to_owned()))?;
    let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(&path);
    let marks = [".git", config::FILE_NAME].into_iter();
    let marked =
        marks.filter_map(|mark| folder.ancestors().find(|above| above.join(mark).exists()));
    let has_manifest = |above: &&Path| {
        imports::ROOT_MANIFESTS
            .iter()
            .any(|name| above.join(name).is_file())
    };
    let within = |root: &Path| {
        let scope = path
            .strip_prefix(root)
            .unwrap_or(&path)
            .to_string_lossy()
            .into_owned();
        Ok((Files::on_disk(root)?, scope))
    };
    for root in marked.chain(folder.ancestors().find(has_manifest)) {
        // A path that the project ignores was still asked for by name.
        let (files, scope) = within(root)?;
        if scope.is_empty() || files.contains(&scope)? {
            return Ok((files, scope));
        }
    }
    within(folder)
}

fn report(scanned: Vec<Scanned>) -> Report {
    let (mut findings, mut suppressed, mut files) = (Vec::new(), Vec::new(), Vec::new());
    for Scanned { file, found } in scanned {
        files.push(file);
        for found in found {
            match found.suppressed_because {
                Some(reason) => {
                    suppressed.push(shipmoor_core::finding::Suppressed {
                        finding: found.finding,
                        reason,
                    });
                }
                None => findings.push(found.finding),
            }
        }
    }
    let mut report = Report::new(findings, files);
    report.suppressed = suppressed;
    report
}
