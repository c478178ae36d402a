//! What a second check runs again.

use super::{PYTHON, check, edit};
use crate::support::Project;

const WHOLE_RUN: &str = "running the suite on head";

#[test]
fn an_edit_that_no_test_can_see_repeats_no_run() {
    let project = Project::with(PYTHON);
    edit(&project, "tax.py", "10", "5 + 5");
    check(&project, &[]).exits(0).warns(WHOLE_RUN);

    project.write("README.md", "# The shop\n");
    let again = check(&project, &[]).exits(0);
    assert!(!again.stderr.contains("running"), "{again}");
}

#[test]
fn an_edit_to_a_document_that_a_test_reads_repeats_the_suite() {
    let test = "def test_title():\n    assert open('README.md').read() == '# Shop\\n'\n";
    let project = Project::with(&[PYTHON, &[("test_docs.py", test)]].concat());
    edit(&project, "tax.py", "10", "5 + 5");
    check(&project, &[]).exits(0);

    project.write("README.md", "# The shop\n");
    check(&project, &[]).exits(1).prints("test_title");
}
