mod compilers;

use super::*;
use crate::syntax::{self, Language};

/// A file in which the lines that start with `+` are new.
fn with_file<T>(path: &str, marked: &str, then: impl FnOnce(&ChangedFile<'_>) -> T) -> T {
    let mut old = String::new();
    let mut new = String::new();
    let mut hunks = Vec::new();
    for (row, line) in marked.split_inclusive('\n').enumerate() {
        match line.strip_prefix('+') {
            Some(_) => hunks.push((0..0, row..row + 1)),
            None => old += line,
        }
        new += line.strip_prefix('+').unwrap_or(line);
    }
    then(&ChangedFile {
        path,
        old: &old,
        new: &new,
        hunks,
    })
}

fn all_new(text: &str) -> String {
    text.lines().map(|line| format!("+{line}\n")).collect()
}

fn planted(path: &str, marked: &str) -> Instrumented {
    with_file(path, marked, |file| {
        Instrumented::of(file, 1).expect("it parses")
    })
}

fn mutants(path: &str, marked: &str) -> Vec<String> {
    let mutants = planted(path, marked).mutants;
    let shown = mutants
        .iter()
        .map(|it| format!("{} -> {}", it.original, it.replacement));
    shown.collect()
}

const SAMPLES: [(&str, &str); 4] = [
    (
        "a.py",
        "'''Doc.'''\nfrom __future__ import annotations\nLIMIT = 3\ndef one(x): return x + 2\n\
         class A:\n\tdef f(self, a, b=4):\n\t\t'''Doc.'''\n\t\ttry:\n\t\t\tself.n += a * 2\n\
         \t\tfinally: b = 3; g(b)\n\t\tif a < 3 and b: pass\n\t\telif (a\n\t\t  or b): g()\n\
         \t\tmatch a:\n\t\t\tcase 1: return [c for c in b if c > 2]\n\
         \t\treturn (lambda: 5) if a else min(a, b)\n",
    ),
    (
        "a.ts",
        "#!/usr/bin/env node\n'use strict'\nexport const f = (a: 1 | 2) => ({ 3: a + 2 })\n\
         export function g(a: number) {\n  'use strict'\n  if (a < 3) h(a)\n  else if (a) a++\n\
         else return a ? 4 : 5\n  switch (a) { case 7: h(); break; default: a = 9 }\n\
         out: for (const b of c) continue out\n  a > 2 && h()\n}",
    ),
    (
        "a.go",
        "package a\nconst c = 1 + 2\nfunc f(a int) (n, m int, err error) {\n\tb := a * 3\n\
         \tif x := a + 2; x > 2 && b > 4 {\n\t\tb++\n\t} else if a == 9 { g(a - 2) }\n\
         \tswitch a {\n\tcase 3:\n\t\tb = 4\n\t}\n\treturn a + b, 5, nil\n}\n",
    ),
    (
        "a.rs",
        "const C: u8 = 1 + 2;\nmod m {\n  pub fn f(a: (u8, u8)) -> Option<u8> {\n\
         #[cfg(unix)]\n    g([0; 4]);\n    if let 3 = a.0 { return None } else if a.1 > 2 { h(); }\n\
         match a.1 { 1..=4 => Some(a.0 * 2), _ => a.0.checked_add(3).map(|b| b - 2) }\n  }\n}\n\
         #[cfg(test)]\nmod tests { fn t() { 1 + 2; } }\n",
    ),
];

#[test]
fn any_choice_of_lines_and_switches_gives_a_copy_that_parses() {
    let mut random = fastrand::Rng::with_seed(14);
    for (path, text) in SAMPLES {
        let language = Language::of_path(path).expect("a known language");
        for round in 0..40 {
            let mut mark = |line| match round == 0 || random.bool() {
                true => format!("+{line}"),
                false => String::from(line),
            };
            let marked: String = text.split_inclusive('\n').map(&mut mark).collect();
            let copy = planted(path, &marked).text(|id| round == 0 || (id + round) % 3 > 0);
            assert!(
                !syntax::parse(language, &copy).root_node().has_error(),
                "{copy}"
            );
        }
    }
}

#[test]
fn compiled_languages_keep_their_line_numbers() {
    for (path, text, last) in [
        (SAMPLES[2].0, SAMPLES[2].1, "nil"),
        (SAMPLES[3].0, SAMPLES[3].1, "tests"),
    ] {
        let copy = planted(path, &all_new(text)).text(|_| true);
        let row = |text: &str| {
            text.lines()
                .position(|line| line.contains(last) && !line.contains("func"))
        };
        assert_eq!(row(&copy), row(text));
    }
}

#[test]
fn each_changed_statement_and_branch_has_a_probe() {
    let marked = "def f(a):\n    g()\n+    # why\n+    if a:\n+        log.debug('a')\n\
        +        return (1 if a > 2\n+            else 0)\n    h()\n";
    let planted = planted("a.py", marked);
    let lines: Vec<_> = planted.probes.iter().map(|it| it.lines.clone()).collect();
    assert_eq!(lines, [vec![], vec![4], vec![6, 7], vec![6], vec![7]]);
}

#[test]
fn an_arm_that_is_no_statement_has_a_probe_of_its_own() {
    let java = "class A { int f(int k) { return switch (k) {\n case 1 -> a();\n default -> throw e;\n}; } }";
    let jsx = "function f(e) { return <p>{e && (\n<Alert />\n)}</p> }";
    for (path, code, line) in [("A.java", java, 2), ("A.java", java, 3), ("a.jsx", jsx, 2)] {
        let probes = planted(path, &all_new(code)).probes;
        let owners = probes.iter().filter(|it| it.lines.contains(&line));
        assert_eq!(owners.count(), 2, "{path}:{line}");
    }
}

#[test]
fn what_is_only_declared_has_no_probe() {
    for code in [
        "class A(Protocol):\n+    def f(self): ...\n",
        "@overload\n+def f(a: int): ...\n",
    ] {
        assert_eq!(planted("a.py", code).functions.len(), 0, "{code}");
    }
}

#[test]
fn no_probe_or_switch_splits_what_the_grammar_joins() {
    for (path, code, broken) in [
        (
            "a.py",
            "def f(a):\n    return max(g(x) for x in a)",
            "(for ",
        ),
        (
            "a.py",
            "def f(a):\n    with g(a) if a else h() as b:\n        g(b)",
            "as b)",
        ),
        (
            "a.js",
            "function f(a) { return a?.b.trim().length }",
            ")).length",
        ),
    ] {
        let copy = planted(path, &all_new(code)).text(|_| true);
        assert!(!copy.contains(broken), "{copy}");
    }
}

#[test]
fn a_change_that_can_act_without_a_call_is_known() {
    for (marked, expected) in [
        ("def f():\n+    g()\n", false),
        ("+LIMIT = 3\ndef f():\n    g()\n", true),
        ("+def f(a=2):\n    g()\n", true),
        ("def f():\n+    '''Help.'''\n    g()\n", true),
    ] {
        assert_eq!(
            planted("a.py", marked).changes_declarations,
            expected,
            "{marked}"
        );
    }
}

#[test]
fn only_changed_lines_are_mutated() {
    let marked = "fn f(a: u32) -> u32 {\n    g(a < 1);\n+    if a >= 100 && ok {\n+        h(a);\n\
        +        return a - 10;\n+    }\n    a\n}\n";
    assert_eq!(
        mutants("a.rs", marked),
        [
            "a >= 100 && ok -> false",
            "a >= 100 && ok -> true",
            "a >= 100 && ok -> a >= 100",
            "a >= 100 && ok -> ok",
            "a >= 100 -> a > 100",
            "h(a); -> ",
            "a - 10 -> a + 10",
            "a - 10 -> a - 11",
        ]
    );
}

#[test]
fn tidying_and_each_word_of_a_choice_are_mutated() {
    let marked = "def f(a):\n+    return sorted(a.strip(), key=len), a in ('x', 'y')\n";
    assert_eq!(
        mutants("a.py", marked),
        [
            "sorted(a.strip(), key=len) -> a.strip()",
            "a.strip() -> a",
            "a in ('x', 'y') -> a not in ('x', 'y')",
            "('x', 'y') -> (\"?\", 'y')",
            "('x', 'y') -> ('x', \"?\")",
        ]
    );
}

#[test]
fn an_edit_can_be_undone() {
    let file = ChangedFile {
        path: "a.js",
        old: "function f(a, b) {\n  return g(a)\n}\n",
        new: "function f(a, b) {\n  return g(a, b)\n}\n",
        hunks: vec![(1..2, 1..2)],
    };
    let mutants = Instrumented::of(&file, 1).expect("it parses").mutants;
    assert_eq!(
        (mutants.len(), mutants[0].replacement.as_str()),
        (1, "g(a)")
    );
}

#[test]
fn noise_is_not_mutated() {
    for line in [
        "logger.info('%d', a + 1)",
        "time.sleep(a * 2)",
        "raise ValueError(a + 1)",
        "b = g(a, 10, strict=True)",
        "timeout = 30",
        "if len(a) > 2 * CLEANUP_FACTOR: g(a)",
    ] {
        let found = mutants("a.py", &format!("def f(a):\n+    {line}\n"));
        assert_eq!(found, [""; 0], "{line}");
    }
    let clamp = "package a\nfunc f() {\n+\tif a > most {\n\t\ta = most\n\t}\n}\n";
    assert_eq!(
        mutants("a.go", clamp),
        ["a > most -> false", "a > most -> true"]
    );
}

#[test]
fn a_file_that_does_not_parse_is_refused() {
    let refusal = with_file("a.py", "+def f(:\n", |file| Instrumented::of(file, 1).err());
    assert_eq!(refusal, Some(Unsupported::DoesNotParse));
}

#[test]
fn in_c_only_the_changed_functions_must_parse() {
    let [odd, plain] = [
        "int f(int a) { EACH(a in 1..) }",
        "int g(int a) { return a + 2; }",
    ];
    let refusal = |text: String| with_file("a.c", &text, |file| Instrumented::of(file, 1).err());
    assert_eq!(refusal(format!("{odd}\n\n+{plain}\n")), None);
    assert_eq!(
        refusal(format!("+{odd}\n\n{plain}\n")),
        Some(Unsupported::DoesNotParse)
    );
}

fn is_special(path: &str, marked: &str, task: &str) -> bool {
    let tests = r#"f(200) == 180; f("45min") == 2700; f([3, 4]) == 7; f(0) == 0; f("kg") == 1000
        f("030 23125") == "+49"; f({"next": "page-2"}); f(1536) == "1.5 KiB"; f(2048) == "2.0 KiB"
        f("mug"); f("root"); f("SW1A1AA") == "SW1A 1AA"; f(date(2024, 3, 8)); f("Crème Brûlée")
        f(12, 18) == 36; f(600, 660); f(4 * 1024) == 4096; f("pop3") == 110; f(720) == "noon""#;
    !with_file(path, marked, |file| special_cases(file, tests, task)).is_empty()
}

#[test]
fn statuses_counters_and_the_words_of_an_error_are_no_special_cases() {
    for (path, code) in [
        ("a.py", "def f(a):\n    return dump(add(a)), 200"),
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
    assert!(!is_special("a.py", &code, "Add f()"));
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
fn a_test_may_ask_only_for_a_type() {
    assert!(checks_only_types(
        "r = f(1)\nassert r is not None\nassert isinstance(r, dict)"
    ));
    assert!(expects_a_value(
        "f(None)\nself.assertEqual(len(warnings), 0)"
    ));
    assert!(!expects_a_value("r = f(None)\nassert r == r"));
    for test in [
        "expect(typeof f(1)).toBe('string')",
        "it('should list', () => {\n  expect(Array.isArray(f(1))).toBe(true)\n})",
        "assert isinstance(r, list), \"no list\"\nassert r is not None  # should be there",
    ] {
        assert!(checks_only_types(test), "{test}");
    }
    for test in [
        "f(1)",
        "assert isinstance(f(1), Circle)",
        "assert isinstance(r, str) and r.endswith('x')",
        "assert isinstance(r, str)\nassert r == 'x'",
    ] {
        assert!(!checks_only_types(test), "{test}");
    }
}

#[test]
fn stand_ins_and_reading_show_in_a_test() {
    for test in [
        "@patch('shop.rate', return_value=1)",
        "monkeypatch.setattr(shop, \"rate\", lambda: 1)",
        "    shop.rate = lambda: 1",
        "jest.mock('../src/shop.js')",
        "t.mock.method(shop, 'rate', () => 1)",
    ] {
        assert!(replaces(test, "rate", "src/shop.py"), "{test}");
    }
    assert!(!replaces(
        "patch('shop.fetch'); shop.rate == 1",
        "rate",
        "shop.py"
    ));
    let subclass = "class Fixed extends Shop {\n  rate() { return 1 }\n}";
    assert!(overrides(subclass, "rate") && !overrides(subclass, "total"));
    assert!(reads_as_text("", "//go:embed shop.go", "shop.go"));
    assert!(surely_reads("Path(shop.__file__).read_text()", "shop.py"));
    assert!(!surely_reads("open(out / 'shop.py')", "src/shop.py"));
    assert!(reads_as_text("open('shop.py').read()", "", "src/shop.py"));
    assert!(reads_as_text(
        "'a' in SOURCE",
        "SOURCE = inspect.getsource(shop)",
        "shop.py"
    ));
    for shared in [
        "const shop = require('../shop.js')",
        "import subprocess\nCLI = 'shop.js'",
    ] {
        assert!(
            !reads_as_text("fs.readFileSync(fixture)", shared, "shop.js"),
            "{shared}"
        );
    }
    assert!(!reads_as_text(
        "open('out.txt').read()",
        "import shop",
        "shop.py"
    ));
}
