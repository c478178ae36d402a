//! Which files of a CMake project are its tests.

use shipmoor_core::escape;
use shipmoor_core::files::Content;
use shipmoor_lang::syntax::Language;

use crate::Role;
use crate::layout::{self, file_name, parent};
use crate::session::{Session, Step};

const TEST_FOLDERS: [&str; 7] = [
    "unittest",
    "unittests",
    "unit_tests",
    "unit-tests",
    "Test",
    "Tests",
    "testsuite",
];
/// A copy of one of these in the project holds none of its tests.
const FRAMEWORKS: [&str; 6] = [
    "gtest",
    "gmock",
    "googletest",
    "catch_amalgamated",
    "Catch2",
    "unity",
];
const ENDING_IN_TEST: [&str; 7] = [
    "latest", "contest", "protest", "attest", "fastest", "shortest", "greatest",
];

pub(super) fn is_cmake_script(path: &str) -> bool {
    file_name(path) == "CMakeLists.txt" || path.ends_with(".cmake")
}

pub(super) fn role(path: &str) -> Role {
    let (stem, extension) = file_name(path).rsplit_once('.').unwrap_or_default();
    let is_source = matches!(Language::of_path(path), Some(Language::C | Language::Cpp));
    let is_compiled = is_source && extension.starts_with('c');
    let in_test_folder = layout::in_test_folder(path) || layout::in_folder(path, &TEST_FOLDERS);
    let singular = stem.trim_end_matches('s');
    let is_named = layout::is_named_like_a_test(path)
        || stem.starts_with("test-")
        || singular.ends_with("test") && !ENDING_IN_TEST.iter().any(|it| singular.ends_with(it));
    let is_framework = path.split('/').any(|name| {
        FRAMEWORKS.iter().any(|it| name.starts_with(it)) && !layout::is_named_like_a_test(name)
    });
    if is_compiled && (is_named || in_test_folder) && !is_framework {
        Role::Module
    } else if in_test_folder {
        Role::Support
    } else {
        Role::Product
    }
}

/// One revision's build scripts may list a test file that the other's tests lack, and CMake would
/// refuse a tree that mixes the two. Such a tree gets the file back.
pub(super) fn restore_listed(session: &mut Session<'_>) -> Option<()> {
    let change = session.workspace.change();
    if [change.base_tree, change.head_tree].contains(&session.workspace.tree()) {
        return Some(());
    }
    let is_product = |path: &str| session.suite.role(path) == Role::Product;
    let scripts: String = (session.paths().iter())
        .filter(|path| is_cmake_script(path) && is_product(path))
        .map(|path| session.read(path))
        .collect();
    let is_missing = |path: &&str| {
        let stem = file_name(path).split('.').next().unwrap_or_default();
        let is_source = matches!(Language::of_path(path), Some(Language::C | Language::Cpp));
        is_source
            && !is_product(path)
            && scripts.contains(stem)
            && !session.tree.contains(path).unwrap_or(true)
    };
    let changed = change.files.iter();
    let paths = changed.flat_map(|file| [file.path.as_str(), file.old_path()]);
    let missing: Vec<_> = paths.filter(is_missing).collect();
    for path in missing {
        let mut revisions = [change.head(), change.base()].into_iter();
        let text = revisions.find_map(|files| files.read(path).ok().and_then(Content::text));
        let copy = session.provide("restored", &text.unwrap_or_default())?;
        let place = |path| session.root().join(path).to_string_lossy().into_owned();
        let script = format!(
            "{} && {}",
            escape::shell_command(&["mkdir", "-p", &place(parent(path))]),
            escape::shell_command(&["cp", &copy, &place(path)]),
        );
        session.exec(Step::Build, &script, &[], None)?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_known_by_its_name_or_folder() {
        for (path, expected) in [
            ("xmltest.cpp", Role::Module),
            ("src/pay_unittest.cc", Role::Module),
            ("test-pay.c", Role::Module),
            ("Tests/Pay.cpp", Role::Module),
            ("tests/common.h", Role::Support),
            ("tests/unity/src/unity.c", Role::Support),
            ("src/path_shortest.c", Role::Product),
            ("CMakeLists.txt", Role::Product),
        ] {
            assert_eq!(role(path), expected, "{path}");
        }
    }
}
