use super::flags;

#[test]
fn only_directives_that_can_go_stale_are_reported() {
    let source = "// @ts-nocheck BAD
/* @ts-ignore */ BAD
// @ts-ignore TODO: fix this BAD
// @ts-ignore the library ships no types
f('// @ts-ignore');
// @ts-expect-error: the types lag the library
g(); // we never use @ts-ignore
";
    flags("typescript.trust.ts_ignore", "a.ts", source);
}

#[test]
fn comments_that_are_everywhere_count_once() {
    let source = "// @ts-ignore\nf(1);\n".repeat(3);
    let report = super::scan(&[("a.ts", &source), ("b.ts", &source)]);
    assert_eq!(report.findings.len(), 1);
    assert!(report.findings[0].message.contains("first of 6"));
}
