//! A test file a rule. Sources mark each line that must be reported with `BAD`.

mod as_any;
mod breakpoint;
mod empty_body;
mod not_implemented;
mod phantom_import;
mod print;
mod secret;
mod swallowed;
mod tls_off;
mod ts_ignore;
mod unreachable_code;

use std::fs;

use shipmoor_core::config::Loaded;
use shipmoor_core::files::Files;
use shipmoor_core::finding::{FileStatus, Report};

fn scan(files: &[(&str, &str)]) -> Report {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let loaded = Loaded::for_folder(folder.path(), None).unwrap();
    crate::files(&Files::on_disk(folder.path()).unwrap(), "", &loaded).unwrap()
}

/// Asserts that `rule` reports the lines that end in `BAD` and no others, with either line ending.
#[track_caller]
fn flags(rule: &str, path: &str, marked: &str) {
    let wanted: Vec<_> = (1..)
        .zip(marked.lines())
        .filter(|(_, line)| line.ends_with("BAD"))
        .map(|(n, _)| n)
        .collect();
    let text = marked.replace(" BAD", "");
    for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
        let report = scan(&[(path, &text)]);
        assert_eq!(
            report.files[0].status,
            FileStatus::Checked,
            "{:?}",
            report.files
        );
        let found = report
            .findings
            .iter()
            .filter(|finding| finding.rule_id == rule);
        assert_eq!(
            found.map(|finding| finding.start_line).collect::<Vec<_>>(),
            wanted,
            "{rule} in {path}"
        );
    }
}

#[test]
fn every_check_names_kinds_of_node_that_its_grammars_have() {
    for check in super::ALL.iter().flat_map(|rule| rule.checks) {
        for language in check.languages {
            for kind in check.kinds {
                assert_ne!(
                    language.grammar().id_for_node_kind(kind, true),
                    0,
                    "{kind} in {language:?}"
                );
            }
        }
    }
}

#[test]
fn a_copy_of_a_library_is_not_the_projects_code() {
    let code = "console.log(x);\nconst password = 'k3j4h5g6f7d8';\n";
    let with_banner = format!("/*! Charts 2.1 */\n{code}");
    let report = scan(&[
        ("static/js/libs/a.js", code),
        ("public/charts.js", &with_banner),
        ("libs/zip/LICENSE", ""),
        ("libs/zip/src/a.js", "console.log(x);\n"),
        ("libs/own.js", &with_banner),
        ("static/js/own.js", code),
    ]);
    let paths = Vec::from_iter(report.findings.iter().map(|it| it.path.as_str()));
    let own = ["libs/own.js", "static/js/own.js"];
    assert_eq!(paths, [own[0], own[0], own[1], own[1]]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let text = format!("x = {}1{}\n", "[\n".repeat(20_000), "]".repeat(20_000));
    assert_eq!(
        scan(&[("a.js", &text)]).files[0].status,
        FileStatus::Checked
    );
}
