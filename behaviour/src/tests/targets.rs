use super::{File, with_sources};
use crate::targets::Targets;

/// Each function to compare; in brackets, one that only its own callers can reach.
fn compared(files: &[File<'_>]) -> Vec<String> {
    with_sources(files, |sources| {
        let targets = Targets::find(sources).all.into_iter();
        let names = targets.filter(|it| it.base.is_some()).map(|target| {
            let name = sources.language.display_name(&target.head.definition);
            if target.is_entry {
                name
            } else {
                format!("({name})")
            }
        });
        names.collect()
    })
}

fn compared_after(path: &str, base: &str, edits: &[(&str, &str)]) -> Vec<String> {
    let mut head = base.to_owned();
    for (old, new) in edits {
        assert!(head.contains(old), "{old}");
        head = head.replace(old, new);
    }
    compared(&[(path, base, &head)])
}

const PRICES: &str = "RATE = 5\n\ndef _tax(n):\n    return n * RATE\n\n\
    def price(n):\n    \"\"\"Gross.\"\"\"\n    return n + _tax(n)\n\ndef other(n):\n    return n\n";

#[test]
fn comments_docstrings_and_layout_change_nothing() {
    let edits = [("Gross.", "With tax."), ("n * RATE", "n*RATE  # percent")];
    assert_eq!(compared_after("a.py", PRICES, &edits), [""; 0]);
}

#[test]
fn indentation_and_a_comma_do_change_python() {
    let base = "def f(a):\n    for b in a:\n        a = (b)\n    return a\n";
    assert_eq!(
        compared_after("a.py", base, &[("    return", "        return")]),
        ["f"]
    );
    assert_eq!(compared_after("a.py", base, &[("(b)", "(b,)")]), ["f"]);
}

#[test]
fn a_private_helper_is_reached_through_its_caller() {
    let edits = [("n * RATE", "RATE * n")];
    assert_eq!(compared_after("a.py", PRICES, &edits), ["(_tax)", "price"]);
}

#[test]
fn a_helper_that_changes_with_its_caller_is_not_called() {
    let edits = [("n * RATE", "n * RATE + n"), ("n + _tax", "_tax")];
    assert_eq!(compared_after("a.py", PRICES, &edits), ["price"]);
    let without_underscore = PRICES.replace("_tax", "tax");
    let edits = [("n * RATE", "n * RATE + n"), ("n + tax", "tax")];
    assert_eq!(
        compared_after("a.py", &without_underscore, &edits),
        ["price"]
    );
}

#[test]
fn a_constant_changes_what_uses_it() {
    assert_eq!(compared_after("a.py", PRICES, &[("= 5", "= 6")]), ["price"]);
}

#[test]
fn a_private_module_is_public_where_its_package_passes_a_name_on() {
    let base = "def step(n):\n    return n\n\ndef load(n):\n    return step(n)\n";
    let head = base.replace("return n\n", "return +n\n");
    let package = "from ._impl import load\n";
    let files = [
        ("p/_impl.py", base, head.as_str()),
        ("p/__init__.py", package, package),
    ];
    assert_eq!(compared(&files), ["(step)", "load"]);
}

#[test]
fn swapped_parameters_are_another_function_and_a_new_default_is_not() {
    let base = "export function f(a, b) { return a - b }";
    assert_eq!(compared_after("a.js", base, &[("a, b", "b, a")]), [""; 0]);
    assert_eq!(
        compared_after("a.js", base, &[("a, b", "a, b, c")]),
        [""; 0]
    );
    assert_eq!(
        compared_after("a.js", base, &[("a, b", "a, b, c = 1")]),
        ["f"]
    );
}

#[test]
fn a_function_that_moves_is_compared_with_its_old_self() {
    let files = [
        ("old.py", "def f(n):\n    return n\n", "x = 1\n"),
        ("new.py", "", "def f(n):\n    return +n\n"),
    ];
    assert_eq!(compared(&files), ["f"]);
}

#[test]
fn a_method_that_moves_to_a_base_class_is_compared_with_its_old_self() {
    let base = "class A:\n    def f(self):\n        return 1\n";
    let edits = [
        ("class A", "class Base"),
        ("1\n", "1\nclass A(Base):\n    pass\n"),
    ];
    assert_eq!(compared_after("a.py", base, &edits), ["Base.f"]);
}

#[test]
fn a_function_that_a_factory_made_is_compared_if_the_tests_call_it() {
    let base = "function make() { return (n) => n + 1 }\n\
        export const next = make()\nexport const other = make()";
    let files = [
        ("a.js", base, &*base.replace('1', "2")),
        ("a.test.js", "", "next(1)"),
    ];
    assert_eq!(compared(&files), ["next"]);
}

#[test]
fn every_way_to_export_is_read() {
    for (base, name) in [
        ("exports.f = (n) => n + 1", "f"),
        ("module.exports = function f(n) { return n + 1 }", "f"),
        ("module.exports = { f(n) { return n + 1 } }", "f"),
        (
            "const g = function (n) { return n + 1 }; export { g as f }",
            "g",
        ),
        ("export default (n) => n + 1", "main"),
        ("export const api = { f: (n) => n + 1 }", "api.f"),
        ("export class A { static f(n) { return n + 1 } }", "A.f"),
        (
            "function A() {}; A.prototype.f = function () { return 1 }; module.exports = A",
            "A.f",
        ),
    ] {
        assert_eq!(
            compared_after("a.js", base, &[("1", "2")]),
            [name],
            "{base}"
        );
    }
}

#[test]
fn a_borrowed_type_takes_the_same_values_as_an_owned_one() {
    let base = "pub fn f(a: &Vec<u32>, b: &String) -> u32 { 1 }";
    let borrowed = [("&Vec<u32>", "&[u32]"), ("&String", "&'static str")];
    assert_eq!(compared_after("a.rs", base, &borrowed), ["f"]);
    assert_eq!(
        compared_after("a.rs", base, &[("-> u32", "-> Option<u32>")]),
        [""; 0]
    );
}

#[test]
fn a_generic_function_is_listed_and_its_caller_compared() {
    let base =
        "package p\nfunc id[T ~int](a T) T { return a }\nfunc F(n int) int { return id(n) }\n";
    let head = base.replace("return a", "b := a; return b");
    let files = [("p.go", base, head.as_str())];
    assert_eq!(compared(&files), ["F"]);
    let skipped = with_sources(&files, |sources| Targets::find(sources).skipped);
    assert_eq!(
        (&*skipped[0].function, &*skipped[0].reason),
        ("id", "it is generic")
    );
}
