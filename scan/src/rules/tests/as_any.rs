use super::flags;

#[test]
fn casts_to_any_are_reported_outside_tests() {
    let source = "const a = b as any; BAD
const c = <any>b; BAD
const d = b as anything;
const e = 'b as any'; // b as any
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
