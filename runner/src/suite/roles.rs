//! Files whose names mislead: `src/version_spec.rs` may be product code, and `internal/testutil` may
//! not. What the product imports decides.

use std::collections::HashMap;

use shipmoor_core::files::{Content, Files};
use shipmoor_core::git::FileChange;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::edit;
use shipmoor_lang::files::{FileKind, is_source_code};
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::Outline;

use super::Suite;
use crate::layout::{self, Role, file_name, parent};

/// In lower case, and without `-` and `_`.
const HELPER_NAMES: &str =
    "fixtures golden cassettes factories mocks testutil testutils testhelper testhelpers";

impl Suite {
    /// Corrects the roles of the `changed` files by their use in `head`.
    pub fn learn_roles(&mut self, changed: &[FileChange], head: &Files) {
        let own: Vec<_> = changed
            .iter()
            .filter(|it| self.inside(&it.path).is_some())
            .collect();
        // With no other code, a helper is what the change is about.
        let has_other_code = own.iter().any(|it| self.is_product_code(&it.path));
        let mut is_named = HashMap::new();
        for FileChange { path, old, .. } in own {
            let role = self.role(path);
            // Old code by such a name may be a part of the product that only its users import.
            let may_be_helper = has_other_code
                && (old.is_none() || !is_source_code(path) || loads_a_test_library(head, path));
            if let Some(name) = helper_name(path).filter(|_| role == Role::Product && may_be_helper)
            {
                let is_used = is_named.entry(name).or_insert_with(|| {
                    self.product_code_with(name, head)
                        .any(|code| has_word(&code, name))
                });
                if !*is_used {
                    self.roles.insert(path.clone(), Role::Support);
                }
            } else if role == Role::Module
                && !layout::in_test_folder(path)
                && self.is_imported(path, head)
            {
                self.roles.insert(path.clone(), Role::Product);
            }
        }
    }

    fn is_product_code(&self, path: &str) -> bool {
        is_source_code(path)
            && FileKind::of(path).is_none()
            && self.role(path) == Role::Product
            && helper_name(path).is_none()
            && self.can_run(path)
    }

    /// Whether the product loads a file that is named like a test.
    fn is_imported(&self, path: &str, head: &Files) -> bool {
        let name = file_name(path);
        let module = name.rsplit_once('.').map_or(name, |(module, _)| module);
        let Some(text) = read(head, path) else {
            return false;
        };
        let has_tests =
            || Outline::of(path, text.clone()).is_none_or(|it| it.tests().next().is_some());
        match Ecosystem::of_source(path) {
            Some(Ecosystem::Rust) if module != "tests" && !text.contains("#![cfg(") => {
                let parents = ["/mod.rs", "/lib.rs", "/main.rs", ".rs"]
                    .map(|end| format!("{}{end}", parent(path)));
                parents
                    .iter()
                    .filter_map(|it| read(head, it))
                    .any(|code| always_declares(&code, module))
            }
            Some(Ecosystem::Python | Ecosystem::JavaScript) if !has_tests() => self
                .product_code_with(module, head)
                .any(|code| imports(&code, module)),
            Some(Ecosystem::Native) if !has_tests() => {
                let headers = ['"', '<', '/'].map(|before| format!("{before}{module}.h"));
                self.product_code_with(module, head)
                    .any(|code| headers.iter().any(|it| code.contains(it)))
            }
            _ => false,
        }
    }

    /// The product's files that hold `word`, without their inline tests. A package's manifest may
    /// export a file too.
    fn product_code_with(&self, word: &str, head: &Files) -> impl Iterator<Item = String> {
        let mut paths = head.paths().unwrap_or_default();
        paths.retain(|path| self.is_product_code(path) || file_name(path) == "package.json");
        paths.into_iter().filter_map(move |path| {
            let text = read(head, &path).filter(|text| text.contains(word))?;
            Some(edit::product_code(&path, &text))
        })
    }
}

fn read(tree: &Files, path: &str) -> Option<String> {
    tree.read(path).ok().and_then(Content::text)
}

fn loads_a_test_library(tree: &Files, path: &str) -> bool {
    const SIGNS: [&str; 7] = [
        "'msw",
        "\"msw",
        "@testing-library/",
        "@faker-js/",
        "fishery",
        "import factory",
        "import pytest",
    ];
    read(tree, path).is_some_and(|text| SIGNS.iter().any(|sign| text.contains(sign)))
}

/// The part of `path` by which it looks like something that only tests use.
fn helper_name(path: &str) -> Option<&str> {
    let mut names = path.split('/').filter_map(|part| part.split('.').next());
    let found = names.find(|part| {
        let plain = part.replace(['-', '_'], "").to_lowercase();
        HELPER_NAMES.split(' ').any(|name| name == plain)
    });
    found.filter(|_| !path.contains("src/main/"))
}

/// Whether Rust code has `mod module;`, under no condition.
fn always_declares(code: &str, module: &str) -> bool {
    let lines: Vec<_> = [""]
        .into_iter()
        .chain(code.lines().map(str::trim))
        .collect();
    lines.windows(2).any(|pair| {
        let declaration = pair[1].strip_suffix(&format!("mod {module};"));
        declaration.is_some_and(|start| start.is_empty() || start.starts_with("pub"))
            && !pair[0].starts_with("#[cfg")
    })
}

fn imports(code: &str, module: &str) -> bool {
    let is_an_import = |line: &&str| {
        line.contains("import") || line.contains("require(") || line.contains("from ")
    };
    let spellings = [
        format!("/{module}'"),
        format!("/{module}\""),
        format!("/{module}."),
        format!(".{module} import"),
    ];
    let mut lines = code.lines().filter(is_an_import);
    lines.any(|line| spellings.iter().any(|it| line.contains(it)))
}

#[cfg(test)]
mod tests {
    use shipmoor_core::config::{RunnerKind, SuiteConfig};
    use shipmoor_core::git::{Mode, Object};

    use super::*;

    fn role_of_last(runner: RunnerKind, files: &[(&str, &str)]) -> Role {
        role_after_change(runner, files, None)
    }

    /// The role of the last of `files`, in a change that alters them all from `old`.
    fn role_after_change(runner: RunnerKind, files: &[(&str, &str)], old: Option<Object>) -> Role {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            shipmoor_core::output::write(&folder.path().join(path), text.as_bytes()).unwrap();
        }
        let head = Files::on_disk(folder.path()).unwrap();
        let mut suite = Suite::all(&[SuiteConfig::of(runner)], "", &head)
            .unwrap()
            .remove(0);
        let added = |(path, _): &(&str, &str)| FileChange {
            path: (*path).to_owned(),
            renamed_from: None,
            old,
            new: None,
        };
        let changed = Vec::from_iter(files.iter().map(added));
        suite.learn_roles(&changed, &head);
        suite.role(files[files.len() - 1].0)
    }

    #[test]
    fn a_helper_that_the_product_does_not_use_is_the_tests() {
        let with = |code| {
            role_of_last(
                RunnerKind::Jest,
                &[("src/a.js", code), ("src/fixtures/big.json", "{}")],
            )
        };
        assert_eq!(with("f()"), Role::Support);
        assert_eq!(with("require('./fixtures/big.json')"), Role::Product);
        let files = [
            ("src/lib.rs", "#[cfg(test)]\nmod testutil;\n"),
            ("src/testutil.rs", ""),
        ];
        assert_eq!(role_of_last(RunnerKind::Cargo, &files), Role::Support);
        assert_eq!(role_of_last(RunnerKind::Cargo, &files[1..]), Role::Product);
    }

    #[test]
    fn edited_data_is_the_tests_and_edited_code_is_not() {
        let old = Object {
            id: "0".repeat(40).parse().unwrap(),
            mode: Mode::File,
        };
        let edited =
            |path| role_after_change(RunnerKind::Jest, &[("src/a.js", ""), (path, "")], Some(old));
        assert_eq!(edited("golden/report.txt"), Role::Support);
        assert_eq!(edited("src/mocks/server.js"), Role::Product);
        let handlers = [
            ("src/a.js", ""),
            ("src/mocks/handlers.js", "import { http } from 'msw'"),
        ];
        assert_eq!(
            role_after_change(RunnerKind::Jest, &handlers, Some(old)),
            Role::Support
        );
    }

    #[test]
    fn what_the_product_imports_is_no_test_whatever_its_name() {
        let rust = |code| {
            role_of_last(
                RunnerKind::Cargo,
                &[("src/lib.rs", code), ("src/version_spec.rs", "")],
            )
        };
        assert_eq!(rust("pub mod version_spec;\n"), Role::Product);
        assert_eq!(rust("#[cfg(test)]\nmod version_spec;\n"), Role::Module);
        let script = |code| {
            role_of_last(
                RunnerKind::Jest,
                &[("src/a.js", code), ("src/SpeedTest.js", "")],
            )
        };
        assert_eq!(script("import test from './SpeedTest'"), Role::Product);
        assert_eq!(script(""), Role::Module);
        let native = |code| {
            role_of_last(
                RunnerKind::Ctest,
                &[("src/main.c", code), ("src/backtest.c", "")],
            )
        };
        assert_eq!(native("#include \"backtest.h\"\n"), Role::Product);
        assert_eq!(native(""), Role::Module);
    }
}
