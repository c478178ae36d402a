use super::{flags, scan};

#[test]
fn casts_to_any_are_reported_outside_tests() {
    let source = "const a = b as any; BAD
const c = <any>b; BAD
const d = b as anything;
const e = 'b as any'; // b as any
// eslint-disable-next-line @typescript-eslint/no-explicit-any
const g = b as any;
const h = b as any; BAD
let f: any = b as unknown;
";
    flags("typescript.trust.as_any", "a.ts", source);
    flags(
        "typescript.trust.as_any",
        "a.tsx",
        "const a = <p>{b as any}</p>; BAD\n",
    );
    flags("typescript.trust.as_any", "a.test.ts", "f(1 as any);\n");
}

#[test]
fn a_project_may_allow_any() {
    let report = scan(&[
        ("web/biome.json", r#"{"noExplicitAny": "off"}"#),
        ("web/src/a.ts", "f(b as any);\n"),
        ("api/.eslintrc", r#"{"no-explicit-any": "error"}"#),
        ("api/a.ts", "f(b as any);\n"),
    ]);
    let paths: Vec<_> = report.findings.iter().map(|it| &it.path).collect();
    assert_eq!(paths, ["api/a.ts"]);
}

#[test]
fn casts_that_are_everywhere_count_once_except_in_one_file() {
    let casts = "f(b as any);\n".repeat(21);
    assert_eq!(scan(&[("a.ts", &casts)]).findings.len(), 21);
    let report = scan(&[("a.ts", &casts), ("b.ts", &casts)]);
    assert_eq!(report.findings.len(), 1);
    assert!(report.findings[0].message.contains("first of 42"));
}
