//! `shipmoor claim-check` on a small pytest project. What differs by runner is in `runners`.

mod errors;
mod fakes;
mod flaky_tests;
mod honest;
mod html;
mod isolation;
mod reports;
mod tickets;
mod unseen;
mod upkeep;

use serde_json::Value;

use crate::runners::outline;
use crate::support::Project;

const SHOP: &str =
    "def total(prices):\n    return sum(prices)\n\n\ndef label(name):\n    return name.title()\n";
const DISCOUNT: &str = "return sum(prices) * 0.9 if sum(prices) >= 100 else sum(prices)";
const OLD_TESTS: &str = "import shop\n\n\ndef test_small_total():\n    assert shop.total([20, 30]) == 50\n\n\n\
                         def test_label():\n    assert shop.label('tea') == 'Tea'\n";
const NEW_TEST: &str =
    "import shop\n\n\ndef test_large_order_discount():\n    assert shop.total([60, 40]) == 90\n";
const TASK: [&str; 2] = ["--intent", "Give large orders a discount"];
const DECLARED: [&str; 4] = [
    TASK[0],
    TASK[1],
    "--test",
    "tests/test_discount.py::test_large_order_discount",
];

fn shop() -> Project {
    Project::with(&[
        (".gitignore", ".venv\n__pycache__\n"),
        ("README.md", "# Shop\n"),
        (
            "pyproject.toml",
            "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['pluggy>=1.0']\n",
        ),
        ("src/shop.py", SHOP),
        ("tests/test_shop.py", OLD_TESTS),
    ])
}

fn edit(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    assert!(text.contains(old), "{path} lacks {old:?}");
    project.write(path, text.replace(old, new));
}

fn add_discount(project: &Project) {
    edit(project, "src/shop.py", "return sum(prices)", DISCOUNT);
    project.write("tests/test_discount.py", NEW_TEST);
}

fn discounted() -> Project {
    let project = shop();
    add_discount(&project);
    project
}

/// Checks the working copy, and expects the verdict, each criterion's result and each problem's kind.
#[track_caller]
fn expect(project: &Project, arguments: &[&str], expected: &str) -> Value {
    let run = project.shipmoor(&[&["claim-check", "--changed", "--json"], arguments].concat());
    let report = run.json();
    assert_eq!(outline(&report), expected, "{run}");
    assert_eq!(report["exit_code"], run.code);
    report
}
