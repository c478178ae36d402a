//! What a line of plain words asks for.

use std::collections::BTreeSet;

use shipmoor_lang::edit_kind::EditKind;

use crate::intent::asides::{asks_for_docs, forbids_new_dependencies};
use crate::intent::requests::restructures;
use crate::intent::topics::is_about;
use crate::intent::unchanged::{guards, preserves};

#[track_caller]
fn sorts(question: impl Fn(&str) -> bool, yes: &[&str], no: &[&str]) {
    for text in yes {
        assert!(question(text), "{text}");
    }
    for text in no {
        assert!(!question(text), "not {text}");
    }
}

#[test]
fn plain_words_for_a_change_of_form() {
    sorts(
        restructures,
        &[
            "Extract a helper",
            "Extract unit parsing",
            "Use a list comprehension in transform",
            "Use template literals instead of string concatenation",
            "Use early return in get_ticket",
            "Make Store a dataclass",
            "Replace the magic number 100 with a named constant",
            "convert ticket_list to a class based ListView",
            "use async/await in api.ts rather than .then chains",
            "report.py does too much. Split the totals out into their own module",
            "Re-order the imports",
            "money() is a bad name, call it formatCents",
            "lib.rs is getting big, give the parser its own module",
            "pull the order routes out into their own router file",
            "replace the Status enum with an as const object",
            "use generics instead of dyn Fee",
            "make OrderService.create async",
            "Mark Cart::total and Cart::count const",
            "Make ring_len take a const pointer",
            "Make parse_line static",
            "Pass Item by const reference in Cart::add",
            "Move the body of Cart::count out of the header into cart.cpp",
            "Fix the unused variable warning in ring.c",
            "Turn on -Wall -Wextra for the library",
            "Replace the include guard in kv.h with #pragma once",
            "Lint fixes",
            "Fix formatting with cargo fmt",
            "Rename x to y",
            "Apply the linter's rule",
            "Remove dead code (#12)",
            "parser: simplify the loop and the checks",
            "Fix typos and update README",
            "Release 1.2.0",
            "Drop Python 3.8",
            "Add a test for zero",
        ],
        &[
            "Add refunds",
            "Extract the date from an invoice",
            "Convert prices to euros",
            "Make invoices final",
            "Move the token from the header into a constant cookie",
            "Use pathlib to expand the home folder",
            "Use pathlib in load_config to expand the home folder",
            "The error message is hard to read. Simplify it",
            "The report is too long. Show only the first page",
            "Reorder payment methods by last use",
            "Split large CSV imports into batches of 500",
            "Lint the uploaded files",
            "Rename total and add refunds",
            "Remove the surcharge",
            "Move money between accounts",
            "Add refunds and update README",
            "Release the lock on error",
            "Add a docs endpoint",
            "Rename the --fast flag",
            "Add test mode",
            "Give each tenant its own module",
            "Make uploads async",
            "Replace the Role enum with a database table",
            "Rename the Add button to Save",
            "Clean up temp files when the upload fails",
            "Delete unused uploads after 30 days",
            "Extract the invoice date from PDF files",
            "Refactor the client to retry on 503",
        ],
    );
}

#[test]
fn asking_that_nothing_else_changes() {
    sorts(
        preserves,
        &[
            "Below 100, behaviour is unchanged.",
            "Existing tests still pass",
            "Old callers keep working",
            "No breaking changes",
            "Other endpoints (list, get, delete) are unchanged",
            "The public API, including Cart.total, is unchanged",
            "Login, password reset, signup still work",
        ],
        &[
            "Expired tokens return 401; valid tokens still work",
            "Orders over 100 ship free, other orders are unchanged",
            "Return 404, existing behaviour is unchanged",
            "The balance is unchanged (if the refund fails)",
            "The balance is unchanged if the refund fails",
            "Large orders get a discount and small ones are unchanged",
        ],
    );
}

#[test]
fn what_the_old_code_may_have_met_by_doing_nothing() {
    sorts(
        guards,
        &[
            "Admins are exempt from the limit",
            "A blank name is not saved",
        ],
        &["A blank name raises an exception", "Show the allowed sizes"],
    );
}

#[test]
fn asking_for_docs() {
    sorts(
        asks_for_docs,
        &[
            "The changelog mentions the discount.",
            "Document the flag in the README",
            "Add a changelog entry",
            "The option is documented",
            "docs/grading.md explains the policy.",
            "Usage is added to the README.",
        ],
        &[
            "Documents are signed on upload",
            "`history` lists every state visited.",
            "Changes are saved at once",
            "Add refunds and document them",
            "The README parser handles tables",
        ],
    );
}

#[test]
fn a_topic_counts_only_over_edits_of_its_kind() {
    let over =
        |kind| move |text: &str| is_about(text, &BTreeSet::from([kind]), &["tox.ini".to_owned()]);
    sorts(
        over(EditKind::Docs),
        &[
            "Clarify pager usage",
            "Simplify the quick start",
            "Fix broken links",
            "README: say how to install",
        ],
        &[
            "Add refunds",
            "Add refunds and examples",
            "Simplify the discount calculation",
            "Test on Windows",
            "fix(links): follow redirects",
            "Fix and document the cache key",
        ],
    );
    sorts(
        over(EditKind::Metadata),
        &["Start 2.1.0"],
        &["TOML 1.1: Allow trailing commas"],
    );
    sorts(
        over(EditKind::Tooling),
        &["Test on Windows", "Sort tox.ini", "fix(ci): use the app"],
        &["Fix broken links"],
    );
}

#[test]
fn a_feature_is_not_about_comments_for_a_word_that_it_shares_with_them() {
    let kinds = BTreeSet::from([EditKind::Cosmetic, EditKind::Tooling, EditKind::Metadata]);
    sorts(
        |text| is_about(text, &kinds, &["cart.py".to_owned()]),
        &[
            "Update cart.py",
            "Fix a comment",
            "Update the version",
            "Show coverage in CI",
        ],
        &[
            "Return 404 when the page is out of range",
            "Reject URLs without a scheme",
            "Show the latest order first",
            "Fix the off-by-one in cart.py",
            "Retry failed jobs three times",
            "Add a --version flag",
            "Add a counter flag type",
            "feat: add links",
        ],
    );
}

#[test]
fn what_a_prompt_says_beside_its_task() {
    sorts(
        preserves,
        &[
            "Run the test suite and make sure everything passes",
            "Don't touch the default output",
            "Plain integers keep parsing as they do today",
            "Column order stays the same",
            "Existing tests pass without edits.",
            "Leave `total` alone",
            "Keep the signature of `push`",
            "`push` keeps its current signature, since the kiosk calls it",
            "The signature of `Sign` must not change, as the driver calls it.",
        ],
        &[
            "Run the tests and upload the report",
            "Don't touch existing records",
            "The total stays the same",
            "Totals are still wrong",
            "Old codes keep working, as they are now converted on load",
            "Old links keep working, as well as short ones",
            "Leave drafts alone",
            "Treat a missing date as today",
            "Keep the email signature below the quote",
        ],
    );
    sorts(
        forbids_new_dependencies,
        &[
            "No new dependencies",
            "Do not add any third-party libraries.",
            "No new npm dependencies.",
            "Standard library only, please.",
            "Standard library only, no new dependencies.",
        ],
        &[
            "No packages are shipped on Sundays",
            "No new packages for banned users",
        ],
    );
}
