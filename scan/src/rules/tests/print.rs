use super::flags;

#[test]
fn a_programs_own_output_is_left_alone() {
    flags(
        "python.debug.print",
        "a.py",
        "print(f'DEBUG {x}') BAD\nprint('Saved')\n",
    );
    flags(
        "javascript.debug.print",
        "a.js",
        "console.log(x); BAD\nconsole.error(x);\n",
    );
    flags(
        "javascript.debug.print",
        "cli.js",
        "#!/usr/bin/env node\nconsole.log(x);\n",
    );
    let source = "package a\nfunc f() {\n\tprintln(x) BAD\n\tfmt.Println(\"here\") BAD\n\tfmt.Println(x)\n}\n";
    flags("go.debug.print", "a.go", source);
}
