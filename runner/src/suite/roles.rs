//! Files whose names mislead: `src/version_spec.rs` may be product code, and `internal/testutil` may
//! not. What the product imports decides.

use shipmoor_core::files::{Content, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::{FileKind, is_source_code};
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::Outline;

use super::Suite;
use crate::layout::{self, Role, file_name};

/// In lower case, and without `-` and `_`.
const HELPER_NAMES: &str =
    "fixtures golden factories mocks testutil testutils testhelper testhelpers";

impl Suite {
    /// Corrects the roles of the `changed` files by their use in `head`.
    pub fn learn_roles(&mut self, changed: &[&str], head: &Files) {
        let is_product =
            |path: &&str| self.role(path) == Role::Product && FileKind::of(path).is_none();
        let (helpers, others): (Vec<&str>, Vec<_>) = changed
            .iter()
            .copied()
            .filter(is_product)
            .partition(|path| helper_name(path).is_some());
        // With no other code, the helper is what the change is about.
        let helpers = if others.is_empty() {
            Vec::new()
        } else {
            helpers
        };
        let named_like_tests = changed
            .iter()
            .filter(|path| self.is_only_named_like_a_test(path, head));
        let named_like_tests: Vec<_> = named_like_tests.collect();
        if helpers.is_empty() && named_like_tests.is_empty() {
            return;
        }

        let product = self.product_code(head);
        for path in helpers
            .into_iter()
            .filter(|path| self.inside(path).is_some())
            .collect::<Vec<_>>()
        {
            let is_used = helper_name(path)
                .is_some_and(|name| product.iter().any(|text| has_word(text, name)));
            if !is_used {
                self.roles.insert(path.to_owned(), Role::Support);
            }
        }
        for path in named_like_tests {
            if product.iter().any(|text| imports(text, path)) {
                self.roles.insert((*path).to_owned(), Role::Product);
            }
        }
    }

    fn is_only_named_like_a_test(&self, path: &str, head: &Files) -> bool {
        if self.role(path) != Role::Module || layout::in_test_folder(path) {
            return false;
        }
        let outline = || Outline::of(path, head.read(path).ok().and_then(Content::text)?);
        match Ecosystem::of_source(path) {
            Some(Ecosystem::Rust) => true,
            Some(Ecosystem::Python | Ecosystem::JavaScript) => {
                outline().is_some_and(|it| it.tests().next().is_none())
            }
            _ => false,
        }
    }

    /// The text of each source file of the product, without its inline tests, and what its packages
    /// export.
    fn product_code(&self, head: &Files) -> Vec<String> {
        let mut paths = head.paths().unwrap_or_default();
        paths.retain(|path| {
            (is_source_code(path) || file_name(path) == "package.json")
                && self.role(path) == Role::Product
                && helper_name(path).is_none()
        });
        let code = |path: &String| {
            let text = head.read(path).ok().and_then(Content::text)?;
            if path.ends_with(".rs") && text.contains("cfg(test)") {
                return Some(Outline::of(path, text)?.product_text().collect());
            }
            Some(text)
        };
        paths.iter().filter_map(code).collect()
    }
}

/// The part of `path` by which it looks like something that only tests use.
fn helper_name(path: &str) -> Option<&str> {
    let mut parts = path.split(['/', '.']);
    parts.find(|part| {
        let plain = part.replace(['-', '_'], "").to_lowercase();
        HELPER_NAMES.split(' ').any(|name| name == plain)
    })
}

fn imports(code: &str, path: &str) -> bool {
    let name = file_name(path);
    let module = name.rsplit_once('.').map_or(name, |(module, _)| module);
    if path.ends_with(".rs") {
        return has_word(code, &format!("mod {module};"));
    }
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

    use super::*;

    /// The role of the last of `files`, in a change to them all.
    fn role_of_last(runner: RunnerKind, files: &[(&str, &str)]) -> Role {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            shipmoor_core::output::write(&folder.path().join(path), text.as_bytes()).unwrap();
        }
        let head = Files::on_disk(folder.path()).unwrap();
        let mut suite = Suite::all(&[SuiteConfig::of(runner)], "", &head)
            .unwrap()
            .remove(0);
        let changed = Vec::from_iter(files.iter().map(|(path, _)| *path));
        suite.learn_roles(&changed, &head);
        suite.role(changed[changed.len() - 1])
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
    }
}
