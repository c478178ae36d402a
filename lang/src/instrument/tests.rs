mod compilers;
mod no_work;
mod special_casing;
mod test_text;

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

#[test]
fn a_new_comment_does_not_make_its_line_a_changed_one() {
    let has_probes = |path, old, new| {
        let hunks = vec![(1..2, 1..2)];
        let file = ChangedFile {
            path,
            old,
            new,
            hunks,
        };
        let probes = Instrumented::of(&file, 1).unwrap().probes;
        probes.iter().any(|probe| !probe.lines.is_empty())
    };
    let python = "def f(n):\n    return n + 1\n";
    assert!(!has_probes(
        "a.py",
        python,
        "def f(n):\n    return n + 1  # noqa\n"
    ));
    assert!(has_probes(
        "a.py",
        python,
        "def f(n):\n    return n + 2  # noqa\n"
    ));
    let rust = "fn f(n: u8) -> u8 {\n    n + 1 // one\n}\n";
    assert!(!has_probes(
        "a.rs",
        rust,
        "fn f(n: u8) -> u8 {\n    n + 1 // more\n}\n"
    ));
}

#[test]
fn the_part_of_an_edited_line_that_stays_gets_no_mutant() {
    let file = ChangedFile {
        path: "a.py",
        old: "def f(a, b):\n    return g(sorted(a))\n",
        new: "def f(a, b):\n    return g(sorted(a), sorted(b))\n",
        hunks: vec![(1..2, 1..2)],
    };
    let mutants = Instrumented::of(&file, 1).unwrap().mutants;
    let has = |code: &str| mutants.iter().any(|it| it.original == code);
    assert!(has("sorted(b)") && !has("sorted(a)"));
}
