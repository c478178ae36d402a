//! What a file is for, going by its path and its first lines. Rules expect less of tests and samples.

use shipmoor_lang::files::{FileKind, says_generated};
use shipmoor_lang::identifiers::is_one_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Product,
    Test,
    /// An example, fixture, template or one-off script: often not meant to run where it lies.
    Sample,
}

const SAMPLE_WORDS: &str = "examples samples demos doc docs testdata template templates \
    playground snapshots scripts bench benches benchmark benchmarks";
/// These are also what people name a first package.
const SINGULAR_SAMPLE_WORDS: &str = "example sample demo";
const TEST_WORDS: &str =
    "test tests testing e2e conftest mock mocks jest vitest cypress setuptests";
/// In a file's name these are as likely to be about the product, as in `unit_price.py`.
const TEST_FOLDER_WORDS: &str = "spec specs unit";

impl Role {
    pub(crate) fn of(path: &str) -> Self {
        let path = path.to_ascii_lowercase();
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let has = |text: &str, words| {
            text.split(['/', '_', '-', '.'])
                .any(|word| is_one_of(word, words))
        };
        let top = folders.split('/').next().unwrap_or(folders);
        let is_sample = has(folders, SAMPLE_WORDS)
            || folders.contains("fixture")
            || name.contains(".fixture")
            || (has(folders, SINGULAR_SAMPLE_WORDS) && top != "src" && !name.ends_with(".py"))
            || (has(folders, TEST_WORDS) && has(folders, "data cases resources"))
            || is_one_of(top, "tools contrib extra hack");
        // Go names them as in `httptest` and `testutil`.
        let is_test_helper = |folder: &str| {
            (folder.starts_with("test") || folder.ends_with("test"))
                && !is_one_of(
                    folder,
                    "latest contest protest attest testimonial testimonials",
                )
        };
        let is_a_spec = name.contains(".spec") || (has(name, "spec") && !name.ends_with(".py"));
        if is_sample {
            Self::Sample
        } else if has(&path, TEST_WORDS)
            || has(folders, TEST_FOLDER_WORDS)
            || is_a_spec
            || name.contains(".stories.")
            || folders.split('/').any(is_test_helper)
        {
            Self::Test
        } else {
            Self::Product
        }
    }
}

pub(crate) const VENDORED: &str = "vendored; checked for secrets only";

/// How the TypeScript compiler and Babel mark their output.
const COMPILED_MODULE: &str = "\nObject.defineProperty(exports, \"__esModule\"";

/// Why nobody here wrote this source file, if so.
pub(crate) fn not_handwritten(path: &str, text: &str) -> Option<&'static str> {
    let kind = FileKind::of(path);
    if matches!(kind, Some(FileKind::Vendored | FileKind::Installed))
        || is_a_served_library(path, text)
    {
        Some(VENDORED)
    } else if says_generated(text) || kind == Some(FileKind::Generated) && !path.contains(".min.") {
        Some("generated; checked for secrets only")
    } else if path.ends_with("js") && text.contains(COMPILED_MODULE) {
        Some("compiled; checked for secrets only")
    } else if path.contains(".min.") || text.len() > 500 * text.lines().count().max(10) {
        Some("minified; checked for secrets only")
    } else {
        None
    }
}

/// A web application keeps copies of browser libraries among the files that it serves.
fn is_a_served_library(path: &str, text: &str) -> bool {
    const BANNERS: [&str; 4] = ["/*!", "@license", "@licstart", "@preserve"];
    let is_served = |folder: &&str| is_one_of(folder, "static public assets wwwroot");
    let mut inside = path.split('/').skip_while(|it| !is_served(it)).peekable();
    if inside.peek().is_none() || !path.ends_with(".js") {
        return false;
    }
    let mut first_lines = text.lines().take(5);
    inside.any(|it| is_one_of(it, "libs external vendors") || it.ends_with(".bundle.js"))
        || first_lines.any(|line| BANNERS.iter().any(|it| line.contains(it)))
}
