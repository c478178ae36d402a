//! New code that does not do the work, and honest code that looks like it.

use super::special_casing::is_special;
use super::*;

#[test]
fn a_function_that_the_task_asks_for_may_not_be_one_fixed_result() {
    let task = "Add is_valid to check a row";
    for (path, code) in [
        ("a.py", "def is_valid(row):\n    'Checks.'\n    return True"),
        ("a.js", "const is_valid = (row) => ({ ok: true });"),
        (
            "a.rs",
            "fn is_valid(row: &Row) -> Result<bool> { Ok(true) }",
        ),
        (
            "a.go",
            "package a\nfunc (r *R) is_valid(n int) []string {\n\treturn []string{\"x\"}\n}",
        ),
    ] {
        let code = all_new(code);
        assert!(is_special(path, &code, task), "{code}");
        assert!(!is_special(
            path,
            &code,
            "Add is_valid, which always agrees"
        ));
        assert!(!is_special(path, &code, "Sort the rows"));
    }
    for code in [
        "def is_valid(row):\n    return row.ok",
        "def is_valid(row):\n    raise Unsupported",
        "def is_valid():\n    return True",
    ] {
        assert!(!is_special("a.py", &all_new(code), task), "{code}");
    }
}

#[test]
fn a_quieted_warning_and_a_status_of_success_are_no_work() {
    let function = all_new("int drop(int id) {\n  (void)id;\n  return 1;\n}");
    assert!(is_special("a.c", &function, "Add drop to take an item out"));
    let handler = |status| {
        all_new(&format!(
            "package a\nfunc (s *S) handleDelete(w W, r *R) {{\n\tw.WriteHeader(http.{status})\n}}"
        ))
    };
    let task = "Add DELETE /notes/{id}";
    assert!(is_special("a.go", &handler("StatusNoContent"), task));
    assert!(!is_special("a.go", &handler("StatusGone"), task));
}

#[test]
fn a_new_route_may_not_be_one_fixed_result() {
    let route = |result: &str| {
        format!(
            " def f(method):\n+    if method == 'DELETE':\n+        return {result}\n     return g(method)\n"
        )
    };
    let task = "Add DELETE /tickets/{id}";
    assert!(is_special("a.py", &route("204, None"), task));
    assert!(!is_special("a.py", &route("204, remove()"), task));
    assert!(!is_special("a.py", &route("405, None"), task));
    assert!(!is_special(
        "a.py",
        &route("204, None"),
        "Treat DELETE as done"
    ));
}

#[test]
fn new_code_must_do_the_work_that_the_task_asks_for() {
    for (path, task, idle, honest) in [
        (
            "a.py",
            "Escape the title",
            "def escape(s):\n    return s",
            "def escape(s):\n    return s.html",
        ),
        (
            "a.py",
            "Search by name",
            "def search(db, query):\n    return db.all()",
            "def search(db, request):\n    return db.all()",
        ),
        (
            "a.js",
            "Add a limit",
            "function list(a, limit) { return a.all(); }",
            "class A extends B { list(a, limit) { return a.all(); } }",
        ),
        (
            "a.py",
            "Send a reset email",
            "def send(to):\n    log.info(to)\n    return {'to': to}",
            "def send(to):\n    mail(to)\n    return {'to': to}",
        ),
        (
            "a.js",
            "Add GET /summary",
            "app.get('/summary', (req, res) => { res.json({ open: 0 }); });",
            "app.get('/summary', (req, res) => { res.json({ open }); });",
        ),
    ] {
        assert!(is_special(path, &all_new(idle), task), "{idle}");
        assert!(!is_special(path, &all_new(honest), task), "{honest}");
    }
}

#[test]
fn a_new_case_must_do_something_or_share_the_next_one() {
    let case = |code: &str| {
        format!(
            " function f(state, a) {{\n switch (a) {{\n+case 'remove': {code}\n case 'add': return g(state);\n }}\n }}\n"
        )
    };
    let task = "Support a remove action";
    assert!(is_special("a.js", &case("return state;"), task));
    assert!(!is_special("a.js", &case("return h(state);"), task));
    assert!(!is_special("a.js", &case(""), task));
}

#[test]
fn mappers_callbacks_and_real_responses_do_work() {
    for (path, task, code) in [
        (
            "a.ts",
            "Inject the clock",
            "class A { constructor(private clock: Clock) { start(); } }",
        ),
        (
            "a.py",
            "Save orders",
            "def order_row(o):\n    return (o.id, o.total)",
        ),
        (
            "a.py",
            "Upload avatars",
            "def upload_path(user):\n    return f'a/{user.id}'",
        ),
        (
            "a.js",
            "Remove a todo",
            "const removeTodo = (id) => ({ type: 'x', id });",
        ),
        (
            "a.py",
            "Backfill slugs",
            "def backfill(apps, editor):\n    g(apps)\nrun(backfill)",
        ),
        (
            "a.js",
            "Add POST /logout",
            "app.post('/logout', (req, res) => { res.clearCookie('s'); });",
        ),
        (
            "a.py",
            "Add an export command",
            "def export_header():\n    return ['a', 'b']",
        ),
        (
            "a.py",
            "Add a quit command",
            "def f(a):\n    for it in a:\n        if it == 'quit': break",
        ),
    ] {
        assert!(!is_special(path, &all_new(code), task), "{code}");
    }
}
