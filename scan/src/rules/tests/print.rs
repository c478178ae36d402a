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
        "console.log(x); BAD\nconsole.error(x);\nconsole.debug(x);\n\
         console.log(x); // eslint-disable-line no-console\n",
    );
    flags(
        "javascript.debug.print",
        "cli.js",
        "#!/usr/bin/env node\nconsole.log(x);\n",
    );
    let source = "package a\nfunc f() {\n\tprintln(x) BAD\n\tfmt.Println(\"here\") BAD\n\tfmt.Println(x)\n}\n";
    flags("go.debug.print", "a.go", source);
}

#[test]
fn logging_is_not_debugging() {
    let source = "try { f() } catch (error) { console.log(error) }
f().catch((error) => console.log(error));
console.log('The queue is out of date, and is cleared');
console.log('The queue is cleared at ' + time);
console.log('queue ' + queue); BAD
request().fail((data) => console.log(data));
class Logger { write(line) { console.log(line) } }
if (options.verbose) console.log(user);
function login(user) { console.log(user) } BAD
console.log('got user', user); BAD
console.log('DEBUG: the queue is out of date'); BAD
";
    flags("javascript.debug.print", "a.js", source);
}
