use proptest::prelude::*;
use serde_json::json;

use super::{File, comparer, with_sources};
use crate::recording::Recording;
use crate::script::{Form, Script};
use crate::types::Resolver;

/// The calls of the first function in `base`, where `0` has become `1` at head.
fn calls(path: &str, base: &str, recorded: &[serde_json::Value]) -> Vec<String> {
    calls_in(&[(path, base, &base.replacen('0', "1", 1))], recorded)
}

fn calls_in(files: &[File<'_>], recorded: &[serde_json::Value]) -> Vec<String> {
    let comparer = comparer(files);
    let target = &comparer.targets.all[0];
    let recorded = serde_json::from_value(json!(recorded)).unwrap();
    let functions = vec![(target.head.clone(), recorded)];
    let (subjects, _) =
        comparer.subjects([target].into_iter(), &Recording { functions }, 4500, None);
    let inputs = subjects.iter().flat_map(|subject| &subject.inputs);
    inputs
        .map(|it| Script::of(&comparer.sources, &target.head, &it.call, Form::Plain).display())
        .collect()
}

fn call(values: &[serde_json::Value]) -> serde_json::Value {
    json!({"arguments": values.iter().map(|it| json!({"value": it})).collect::<Vec<_>>()})
}

#[track_caller]
fn assert_has(calls: &[String], wanted: &[&str]) {
    for call in wanted {
        assert!(calls.iter().any(|it| it == call), "no {call} in {calls:#?}");
    }
}

#[test]
fn the_constants_of_both_sides_are_tried_with_their_neighbours() {
    let source = "def f(n):\n    return n > 470\n";
    let made = calls("a.py", source, &[call(&[json!({"int": 7})])]);
    assert_has(
        &made,
        &["f(7)", "f(469)", "f(470)", "f(471)", "f(472)", "f(0)"],
    );
    assert_eq!(made, calls("a.py", source, &[call(&[json!({"int": 7})])]));
}

#[test]
fn strings_and_lists_get_their_neighbours() {
    let source = "def f(text):\n    return 0 if text.endswith('min') else 45\n";
    let made = calls("a.py", source, &[call(&[json!({"str": "2h"})])]);
    assert_has(
        &made,
        &[r#"f("")"#, r#"f("2min")"#, r#"f("45h")"#, r#"f("2H")"#],
    );
    let made = calls("a.py", source, &[call(&[json!({"list": [{"int": 7}]})])]);
    assert_has(&made, &["f([])", "f([7, 7])", "f([0])"]);
}

#[test]
fn with_no_recorded_call_and_no_type_only_a_usual_name_gives_inputs() {
    assert_eq!(calls("a.py", "def f(thing):\n    return 0\n", &[]), [""; 0]);
    let made = calls("a.py", "def f(user_name, count):\n    return 0\n", &[]);
    assert_has(&made, &[r#"f("", 0)"#]);
    let documented = "/** @param {boolean} thing */\nexport function f(thing) { return 0 }";
    assert_has(&calls("a.js", documented, &[]), &["f(true)", "f(false)"]);
}

#[test]
fn products_powers_and_what_a_pattern_matches_are_tried() {
    let source = "def f(n):\n    return 0 if n < 37 * 41 else n // 29\n";
    let made = calls("a.py", source, &[call(&[json!({"int": 7})])]);
    assert_has(&made, &["f(1517)", "f(24388)"]);
    let source = "export const f = (text: string) => /^(kb|mb)[x-z]$/.test(text) ? 0 : 2";
    assert_has(&calls("a.ts", source, &[]), &[r#"f("kbx")"#]);
}

#[test]
fn an_argument_that_could_not_be_recorded_is_left_out_or_replaced() {
    let source = "def f(flag: bool, key=None):\n    return 0\n";
    let mut made = calls("a.py", source, &[call(&[json!("opaque"), json!("opaque")])]);
    made.sort();
    assert_eq!(made, ["f(False)", "f(True)"]);
}

#[test]
fn a_type_parameter_becomes_a_plain_type() {
    let rust = "pub fn f<S, T: Ord>(a: S, b: &[T]) -> u8 where S: AsRef<str> { 0 }";
    assert!(
        calls("a.rs", rust, &[])
            .iter()
            .any(|it| it.starts_with("f::<String, i64>(\""))
    );
    let go = "package p\nfunc F[T comparable](a T) int { return 0 }";
    assert_has(&calls("a.go", go, &[]), &["F[int](2)"]);
}

#[test]
fn a_type_is_made_by_a_function_in_another_file() {
    let base = "use crate::Tag;\npub fn f(tag: &Tag) -> u8 { 0 }";
    let declaration = "pub struct Tag(String);";
    let parser =
        "impl FromStr for Tag { fn from_str(text: &str) -> Result<Self, Self::Err> { todo!() } }";
    let files = [
        ("src/f.rs", base, &*base.replace('0', "1")),
        ("src/lib.rs", declaration, declaration),
        ("src/parse.rs", parser, parser),
    ];
    assert_has(
        &calls_in(&files, &[]),
        &[r#"f(&"a".parse::<Tag>().unwrap())"#],
    );
}

#[test]
fn a_value_never_leaves_its_declared_set() {
    let source = "type Mode = 'a' | 'b'\nexport function f(mode: Mode) { return 0 }";
    let mut made = calls("a.ts", source, &[]);
    made.sort();
    assert_eq!(made, [r#"f("a")"#, r#"f("b")"#]);
    let imported = "export function f(mode: Mode, level: Level) { return 0 }";
    let recorded = call(&[json!({"str": "fast"}), json!({"int": 2})]);
    assert_eq!(calls("a.ts", imported, &[recorded]), [r#"f("fast", 2)"#]);
}

#[test]
fn a_count_is_not_negative_and_a_searched_list_stays_sorted() {
    let has_negative = |source| calls("a.py", source, &[]).contains(&"f(-1)".to_owned());
    assert!(!has_negative("def f(count: int):\n    return count + 0\n"));
    assert!(!has_negative(
        "def f(count: int):\n    return count % 7 > 0\n"
    ));
    assert!(has_negative("def f(count: int):\n    return count < 0\n"));
    assert!(has_negative(
        "def f(balance: int):\n    return balance + 0\n"
    ));
    let recorded = [call(&[json!({"list": [{"int": 4}, {"int": 8}]})])];
    let has_unsorted = |source| calls("a.py", source, &recorded).contains(&"f([8, 4])".to_owned());
    assert!(!has_unsorted(
        "def f(items):\n    return bisect(items, 0)\n"
    ));
    assert!(has_unsorted("def f(items):\n    return items[0]\n"));
}

#[test]
fn a_number_fits_its_type() {
    let made = calls(
        "a.rs",
        "pub fn f(n: u8) -> bool { 0 == n as u32 / 255 }",
        &[],
    );
    assert_has(&made, &["f(0)", "f(255)"]);
    assert!(!made.iter().any(|call| call == "f(256)" || call == "f(-1)"));
}

#[test]
fn a_receiver_comes_from_its_constructor() {
    let go = "package p\ntype T struct{ n int }\nfunc (t *T) F() int { return 0 }\n\
        func NewT(n int) (*T, error) { return &T{n}, nil }\n";
    let wanted = "value, err := NewT(2); if err != nil { panic(err) }; value.F()";
    assert_has(&calls("a.go", go, &[]), &[wanted]);
    let rust = "pub struct T(u8);\nimpl T { pub fn f(&self) -> u8 { 0 }\n\
        pub fn new(n: u8) -> Option<Self> { None } }";
    assert_has(&calls("a.rs", rust, &[]), &["T::new(2).unwrap().f()"]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn any_declared_type_is_read_without_a_panic(
        declared in r#"(\[|\]|<|>|\(|\)|\||,|&|'|"|é|int|list|Vec|map|None| ){0,9}"#,
    ) {
        with_sources(&[("a.rs", "", "fn f() {}")], |sources| {
            let module = &sources.module(crate::Side::Head, "a.rs").unwrap();
            Resolver::new(sources, crate::Side::Head, module).resolve(&declared);
        });
    }
}
