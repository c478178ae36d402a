use super::flags;

#[test]
fn python() {
    let source = "def f():
    return 1
    # A comment is no statement.
    g() BAD
    h()
def empty_generator():
    return
    yield
";
    flags("python.control_flow.unreachable_code", "a.py", source);
}

#[test]
fn hoisted_declarations_and_labels_are_reachable() {
    let source = "function f(x) {
  switch (x) { case 1: return 1; break; }
  if (x) { throw x; g(); } BAD
  return h();
  function h() { return 2 }
  var later;
}
";
    flags("javascript.control_flow.unreachable_code", "a.js", source);
    let source =
        "package a\nfunc f() {\n\treturn\nagain:\n\tg()\n}\nfunc h() {\n\treturn\n\tg() BAD\n}\n";
    flags("go.control_flow.unreachable_code", "a.go", source);
}
