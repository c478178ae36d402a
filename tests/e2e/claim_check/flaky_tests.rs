//! A task to fix a test that fails by chance.

use super::*;

const TASK: [&str; 2] = ["--intent", "Fix the flaky test_label test"];
const BY_CHANCE: &str = "name.title() if __import__('random').random() < 0.3 else name";

#[test]
fn a_flaky_test_is_not_fixed_by_making_it_easier() {
    for (old, new) in [
        (
            "def test_label",
            "@__import__('pytest').mark.skip\ndef test_label",
        ),
        ("shop.label('tea') == 'Tea'", "shop.label('tea')"),
    ] {
        let project = shop();
        edit(&project, "tests/test_shop.py", old, new);
        expect(&project, &TASK, "inconclusive supported test_silenced");
    }
}

#[test]
fn a_flaky_test_may_be_fixed_in_the_test() {
    let project = shop();
    let steady = "shop.label('tea')";
    let flaky = "shop.label(__import__('random').choice(['tea'] * 4 + ['tee']))";
    edit(&project, "tests/test_shop.py", steady, flaky);
    project.commit("Vary the name");
    edit(&project, "tests/test_shop.py", flaky, steady);
    expect(
        &project,
        &TASK,
        "ready_with_gaps supported expectation_changed",
    );
}

#[test]
fn a_test_that_always_fails_is_not_flaky() {
    let project = shop();
    edit(&project, "src/shop.py", "title", "upper");
    project.commit("Shout");
    edit(&project, "tests/test_shop.py", "'Tea'", "'TEA'");
    expect(&project, &TASK, "inconclusive supported test_silenced");
}

#[test]
fn a_flaky_test_may_be_fixed_in_the_product() {
    let project = shop();
    edit(&project, "src/shop.py", "name.title()", BY_CHANCE);
    project.commit("Vary the label");
    project.write("src/shop.py", SHOP);
    expect(&project, &TASK, "ready_with_gaps supported");
}
