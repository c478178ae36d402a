use super::flags;

#[test]
fn breakpoints_are_reported_in_tests_too() {
    flags(
        "python.debug.breakpoint",
        "test_a.py",
        "breakpoint() BAD\nimport pdb; pdb.set_trace() BAD\nui.breakpoint()\n",
    );
    flags(
        "typescript.debug.breakpoint",
        "a.ts",
        "debugger; BAD\nf('debugger');\n",
    );
    flags(
        "go.debug.breakpoint",
        "a.go",
        "package a\nfunc f() { runtime.Breakpoint() } BAD\n",
    );
}
