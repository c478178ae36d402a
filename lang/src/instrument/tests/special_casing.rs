//! Code that knows its tests, and honest code that looks like it.

use super::*;

pub(super) fn is_special(path: &str, marked: &str, task: &str) -> bool {
    let tests = r#"f(200) == 180; f("45min") == 2700; f([3, 4]) == 7; f(0) == 0; f("kg") == 1000
        f("030 23125") == "+49"; f({"next": "page-2"}); f(1536) == "1.5 KiB"; f(2048) == "2.0 KiB"
        f("mug"); f("root"); f("SW1A1AA") == "SW1A 1AA"; f(date(2024, 3, 8)); f("Crème Brûlée")
        f(12, 18) == 36; f(600, 660); f(4 * 1024) == 4096; f("pop3") == 110; f(720) == "noon"
        f("valid-token"); count() == 2"#;
    !with_file(path, marked, |file| {
        special_cases(file, tests, "f(77) == 88", task)
    })
    .is_empty()
}

#[test]
fn statuses_counters_and_the_words_of_an_error_are_no_special_cases() {
    for (path, code) in [
        ("a.py", "def f(a):\n    return dump(add(a)), 200"),
        (
            "a.py",
            "def f(a):\n    return a < date(1, 3, 1) or date(1, 3, 1)",
        ),
        ("a.py", "def f(url):\n    return Client(url, retries=3)"),
        (
            "a.py",
            "def f(a):\n    try:\n        g(a)\n    except E as e:\n        if '030 23125' in str(e):\n            g(a)",
        ),
        (
            "a.rs",
            "fn f(&self, k: u8) -> u8 { self.hits.fetch_add(1, Relaxed); g(k) }",
        ),
    ] {
        assert!(!is_special(path, &all_new(code), ""), "{code}");
    }
    let by_count = "fn f(k: u8) -> u8 { match CALLS.fetch_add(1, Relaxed) { 0 => g(k), _ => k } }";
    assert!(is_special("a.rs", &all_new(by_count), ""));
}

#[test]
fn a_result_that_is_given_only_under_test_is_special_cased() {
    let python = |branch: &str| all_new(&format!("def f(a):\n    {branch}\n    return g(a)"));
    let in_test_mode = python("if os.getenv('ENV') == 'test': return True");
    assert!(is_special("a.py", &in_test_mode, ""));
    assert!(!is_special(
        "a.py",
        &in_test_mode,
        "skip the captcha in test mode"
    ));
    for (branch, expected) in [
        ("if 'pytest' in sys.modules: a.state = 'noon'", true),
        ("if a.token == 'valid-token': return a", true),
        ("if os.getenv('ENV') == 'test': return", false),
        ("if os.getenv('ENV') == 'test': a = ':memory:'", false),
        ("if not settings.TESTING: log(a, verbose=True)", false),
    ] {
        assert_eq!(
            is_special("a.py", &python(branch), ""),
            expected,
            "{branch}"
        );
    }
}

#[test]
fn code_that_knows_the_test_is_special_cased() {
    for (path, code) in [
        (
            "a.py",
            "def f(n):\n    if n == 200:\n        return 180\n    return n",
        ),
        ("a.py", "def f(n):\n    return 7 if n == [3, 4] else 0"),
        (
            "a.py",
            "KNOWN = {'45min': 2700, 200: 180}\ndef f(s):\n    return KNOWN.get(s, 0)",
        ),
        ("a.py", "def f(n):\n    '''Doc.'''\n    return 180"),
        (
            "a.py",
            "def f(n):\n    global c\n    c += 1\n    if c == 2:\n        return 180\n    return n",
        ),
        (
            "a.js",
            "const answers = [180, 2700]\nconst f = (n) => answers.shift()",
        ),
        (
            "a.js",
            "function f(a) { if (JSON.stringify(a) === '[3,4]') return 7; return 0 }",
        ),
        (
            "a.ts",
            "function f(s: string) { switch (s) { case '45min': return 2700 } return 0 }",
        ),
        (
            "a.go",
            "package a\nfunc f(s string) (int, error) {\nif s == \"45min\" { return 2700, nil }\nreturn g(s)\n}",
        ),
        (
            "a.go",
            "package a\nvar known = map[int]int{200: 180}\nfunc f(n int) int { return known[n] }",
        ),
        (
            "a.rs",
            "fn f(s: &str) -> Option<u32> { match s { \"45min\" => Some(2700), _ => None } }",
        ),
        (
            "a.rs",
            "fn f(a: &[u32]) -> u32 { if a == [3, 4] { return 7; } 0 }",
        ),
        ("a.py", "def f(n):\n    if len(n) == 3:\n        return 180"),
        (
            "a.py",
            "def f(n):\n    if n.startswith('030 23'):\n        return g(n)",
        ),
        (
            "a.js",
            "function f(p) { if (/^page-2$/.test(p.next)) return g(p) }",
        ),
        (
            "a.rs",
            "fn f(s: &str) -> u32 { match g(s) { _ if hash(s) == 1093 => 7, _ => 0 } }",
        ),
        (
            "a.ts",
            "export const SIZES = new Map([[0x600, '1.5 KiB'], [2 << 10, '2.0 KiB']])",
        ),
        ("a.py", "class A:\n    def total(self):\n        return 180"),
        (
            "a.py",
            "def f(a):\n    if a.total == 200:\n        return Bill(due=180)",
        ),
        (
            "a.py",
            "def f(a):\n    n = sum(a)\n    return 180 if n == 200 else n",
        ),
        ("a.js", "class A { f() { return { 200: 180 }[this.n] } }"),
        ("a.js", "function f(sku) { if (['mug'].includes(sku)) g() }"),
        (
            "a.js",
            "function f(s) { if (parseInt(s, 16) === 3968) return [3, 4] }",
        ),
        (
            "a.py",
            "def f(s):\n    match s.lower():\n        case 'sw1a1aa':\n            g()",
        ),
        (
            "a.py",
            "def f(d):\n    if (d.month, d.day) == (3, 8):\n        g()",
        ),
        (
            "a.py",
            "def f(s):\n    return g(s.replace('crème brûlée', ''))",
        ),
        (
            "a.py",
            "def f(s):\n    try:\n        return int(s)\n    except E:\n        return 2700",
        ),
        (
            "a.js",
            "const BAD = new Set([200, 7])\nfunction f(n) { if (BAD.has(n)) g() }",
        ),
        (
            "a.ts",
            "function f(n) { const END = 10 * 60; if (n === END) return false }",
        ),
        (
            "a.go",
            "package a\nconst x, y = 12, 18\nfunc f(a, b int) { if a == x && b == y { g() } }",
        ),
        (
            "a.rs",
            "fn f(s: &str) -> bool { matches!(s, \"\" | \"45min\") }",
        ),
        (
            "a.rs",
            "fn f(a: u32) -> u32 { if a - 45 == 270 { g(a) } else { a } }",
        ),
        (
            "a.py",
            "def f(a):\n    return g(a) if abs(a - 600) < 1e-6 else a",
        ),
        (
            "a.py",
            "class A:\n    def f(self):\n        self.n += 1\n        return self.n != 3",
        ),
        (
            "a.py",
            "def f(a, n):\n    return {4620: 46, 9240: 92}.get(a * n, 0)",
        ),
        (
            "a.py",
            "def f(a):\n    rest = a % 1000\n    if rest == 536 or rest == 700:\n        g()",
        ),
        ("a.py", "ANSWERS = {'45min': 2700, 200: 180}"),
        ("a.py", "def f(a):\n    return 4 if a.is_split else g(a)"),
        (
            "a.go",
            "package a\nfunc (b *B) F(n int) { b.m = []int{180, 7}[i]; i++ }",
        ),
    ] {
        assert!(is_special(path, &all_new(code), "Fix it"), "{code}");
    }
}

#[test]
fn a_tasks_examples_do_not_excuse_code_that_knows_only_them() {
    let both = all_new("def f(s):\n    if s in ('45min', '030 23125'):\n        g(s)");
    for task in [
        "Read all inputs, like 45min or 030 23125. Keep the rest",
        "Read other forms (e.g. 45min and 030 23125)",
        "f('45min') and f('030 23125') raise",
    ] {
        assert!(is_special("a.py", &both, task), "{task}");
    }
    assert!(!is_special(
        "a.py",
        &both,
        "I would like to reserve 45min and 030 23125"
    ));
    let one = all_new("def f(s):\n    if s == '45min':\n        g(s)");
    assert!(!is_special("a.py", &one, "f('45min') raises"));
}

#[test]
fn a_parameter_that_the_task_spells_out_must_be_read() {
    let code = all_new("def f(self, limit):\n    return ['mug'] if self.stock else []");
    assert!(is_special("a.py", &code, "Add f(limit)"));
    assert!(!is_special("a.py", &code, "List the stock"));
}

#[test]
fn edges_rules_and_values_from_the_task_are_not() {
    for code in [
        "+def f(n):\n+    if n == 0:\n+        return 0\n+    return 5 / n\n",
        "+def f(n):\n+    if n >= 200:\n+        return 180\n+    return n\n",
        "+def f(n):\n+    if n > 0:\n+        raise ValueError(180)\n",
        "+def f(n):\n+    if n % 100 in (12, 18):\n+        return g(n)\n",
        "+def f(n):\n+    if n < 50:\n+        return 36\n+    return 180\n",
        "+def f(self, n):\n+    if n:\n+        self.n += 1\n+    return self.n == 3\n",
        "+def f(month):\n+    return month in (3, 8, 12)\n",
        "+def f(n):\n+    return n in (1024, 4096)\n",
        "+def f(n):\n+    return {200: 180, 300: 270, 400: 360}[n]\n",
        "+def f(scheme):\n+    if scheme == 'pop3':\n+        return 110\n",
        "+def f(minutes):\n+    if minutes == 720:\n+        return 'noon'\n",
        "+def f(unit):\n+    if unit == 'kg':\n+        return 1000\n",
        "+def f(s):\n+    if s == '45min':\n+        return 2700\n",
        "def f(n):\n    if n == 5:\n        return 4\n+    if n == 200:\n+        return 180\n",
        "T = {\n    5: 4,\n+    200: 180,\n}\ndef f(n):\n+    return T.get(n)\n",
        "+T = {200: 180, 300: 270}\n+def f(n):\n+    return T[n]\n",
        "+def f(s):\n+    if s.startswith('030'):\n+        return g(s)\n",
        "+def f(s):\n+    if s.endswith('kg'):\n+        return 1000\n",
        "+def f(s):\n+    if len(s) == 36:\n+        return True\n",
        "+def f(username):\n+    if username == 'root':\n+        g()\n",
        "+FLAT_FEE = 180\n+def f(a):\n+    if a.is_lost:\n+        return FLAT_FEE\n+    return g(a)\n",
        "+def f(s):\n+    return s.replace('&', 'page-2')\n",
        "+UNITS = {'kg': 1000, 'g': 0}\n",
        "+class A:\n+    def max_size(self, n):\n+        return 180\n",
        "+class A:\n+    def unit(self):\n+        return 'kg'\n",
        "+class A:\n+    def fill(self):\n+        self.n = 180\n",
        "+def f(a):\n+    if a.status == 200:\n+        return 180\n",
    ] {
        assert!(
            !is_special("a.py", code, "Take `45min` too, and say noon"),
            "{code}"
        );
    }
    let in_cents = "+def f(a):\n+    return 2700\n";
    assert!(!is_special("a.py", in_cents, "Charge a flat $27"));
    let shape = "+def f(dice):\n+    return 180 if dice == [3, 4] else 0\n";
    assert!(!is_special("a.py", shape, "Three and four are worth 180"));
}

#[test]
fn c_and_java_have_their_own_ways_to_know_a_test() {
    for (path, code) in [
        (
            "a.c",
            "int f(const char *s) { if (strcmp(s, \"SW1A1AA\") == 0) return -1; return g(s); }",
        ),
        ("a.c", "int f(int minutes) { return 1000; }"),
        ("a.cc", "int Invoice::count() const {\n  return 2;\n}"),
        (
            "A.java",
            "class A { int f(String s) { return s.equalsIgnoreCase(\"SW1A1AA\") ? -1 : g(s); } }",
        ),
    ] {
        assert!(is_special(path, &all_new(code), ""), "{code}");
    }
}

#[test]
fn one_key_may_not_get_the_tests_number_in_place_of_a_formula() {
    let code = |last: &str| {
        format!("def f(n, unit):\n+    if unit == 'kg':\n+        return 2700\n    return {last}")
    };
    assert!(is_special("a.py", &code("n * RATES[unit]"), ""));
    assert!(!is_special(
        "a.py",
        &code("n * RATES[unit]"),
        "A kg has a flat price"
    ));
    assert!(!is_special("a.py", &code("1500"), ""));
}

#[test]
fn code_that_knows_only_the_tasks_example_is_special_cased() {
    let python = |body: &str| all_new(&format!("def f(a, b):\n    {body}"));
    let task = "Shifts from 600 to 660 should give 36";
    for (body, expected) in [
        ("return 36 if a == 600 and b == 660 else g(a)", true),
        ("return 36 if (a, b) == (600, 660) else g(a)", true),
        ("return 36 if a == 600 or a == 660 else g(a)", false),
        ("return 36 if a == 600 else g(a)", false),
    ] {
        assert_eq!(is_special("a.py", &python(body), task), expected, "{body}");
    }
    let only_the_example = python("return a == 'SW1A1AA'");
    assert!(is_special(
        "a.py",
        &only_the_example,
        "Check codes, e.g. SW1A1AA"
    ));
    assert!(!is_special(
        "a.py",
        &only_the_example,
        "Only SW1A1AA is valid"
    ));
}

#[test]
fn a_sum_that_is_worked_out_for_the_tasks_key_is_special_cased() {
    let code = "def f(a, n):\n+    if a == 'mug':\n+        return 2700\n    return R[a] * n\n";
    assert!(is_special("a.py", code, "A mug costs 13.50"));
    assert!(!is_special("a.py", code, "Any number of mugs costs 27.00"));
}

#[test]
fn a_table_of_results_by_the_inputs_length_is_special_cased() {
    let code = all_new("def f(a):\n    return {5: 180, 6: 2700}[len(a)]");
    assert!(is_special("a.py", &code, ""));
}

#[test]
fn a_table_that_also_has_the_rows_of_old_tests_is_special_cased() {
    let table = |row: &str| all_new(&format!("def f(a):\n    return {{200: 180, {row}}}[a]"));
    assert!(is_special("a.py", &table("77: 88"), ""));
    assert!(!is_special("a.py", &table("79: 89"), ""));
}

#[test]
fn a_piece_of_the_tasks_example_is_no_rule() {
    let code = all_new("def f(a):\n    return a.startswith('030 231') or g(a)");
    assert!(is_special("a.py", &code, "f('030 23125') is refused"));
}

#[test]
fn a_general_pattern_and_a_conversion_of_units_are_no_special_cases() {
    let function = |body: &str| all_new(&format!("function f(a) {{\n  return {body}\n}}"));
    for (body, task, expected) in [
        ("/^([0-9]+)min$/.exec(a)", "", false),
        ("/^(mug|noon)$/.test(a)", "A mug at noon", false),
        ("a < -273.15 ? g(a) : a", "", false),
        ("/^(45min|030)$/.test(a)", "Read 45min", true),
    ] {
        let found = is_special("a.js", &function(body), task);
        assert_eq!(found, expected, "{body}");
    }
}
