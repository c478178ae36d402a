use proptest::prelude::*;

use super::*;

fn outline(path: &str, text: &str) -> Outline {
    Outline::of(path, text.to_owned()).unwrap()
}

fn test_names(outline: &Outline) -> Vec<String> {
    outline.tests().map(|test| test.names.join("/")).collect()
}

const SAMPLES: [(&str, &str, &[&str]); 6] = [
    (
        "a.py",
        "LIMIT = [\n 1]\ndef helper(): return 1\nclass TestA:\n    @mark\n    def test_b(self):\n        '''é'''\n        assert 1\nif x:\n    async def test_c(): pass\n",
        &["TestA/test_b", "test_c"],
    ),
    (
        "a_test.go",
        "package a\nfunc TestMain(m *testing.M) {}\nfunc f() (int, error) { return 1, nil }\nfunc TestB(tt *testing.T) {\n tt.Log()\n}\n",
        &["TestB"],
    ),
    (
        "a.rs",
        "fn f() -> Result<u8, E> { Ok(1) }\n#[cfg(test)]\nmod tests {\n /// Doc.\n #[tokio::test]\n async fn b() { f(); }\n}\n",
        &["tests/b"],
    ),
    (
        "a.test.ts",
        "const n = 1\nexport const f = (x: number) => x\ndescribe('a', () => {\n it.each([1])('b %s', () => f(\n1))\n test('c', async (t) => { await t.test('d', () => {}) })\n})\n",
        &["a/b %s", "a/c"],
    ),
    (
        "ATest.java",
        "class ATest {\n int f() { return 1; }\n @Nested class B {\n  @ParameterizedTest\n  void c(int é) {\n f(); }\n }\n @org.junit.Test public void d() {}\n}\n",
        &["ATest/B/c", "ATest/d"],
    ),
    (
        "a_test.cc",
        "struct A {\n int f() {\n return 1; }\n};\nTEST(A, B) {\n f(\"é\");\n}\nTEST_P(C, D) {}\n",
        &["A/B", "C/D"],
    ),
];

#[test]
fn tests_are_found_with_what_surrounds_them() {
    for (path, text, names) in SAMPLES {
        assert_eq!(test_names(&outline(path, text)), names);
    }
}

#[test]
fn disabling_keeps_the_syntax_and_the_line_numbers() {
    for (path, text, _) in SAMPLES {
        let before = outline(path, text);
        let edits: Vec<_> = before
            .items()
            .iter()
            .map(|item| item.disable().unwrap())
            .collect();
        let after = outline(path, &before.edited(edits));
        assert!(!after.tree.root_node().has_error(), "{}", after.text);
        assert_ne!(after.text, text);
        assert_eq!(after.text.lines().count(), text.lines().count());
    }
}

#[test]
fn a_planted_test_stands_beside_its_sibling() {
    for (path, text, names) in SAMPLES {
        let before = outline(path, text);
        let (name, edit) = before
            .plant(before.tests().next().unwrap(), &["keeps", "order"])
            .unwrap();
        let after = outline(path, &before.edited(vec![edit]));
        assert!(!after.tree.root_node().has_error(), "{}", after.text);
        let planted = after.tests().nth(1).unwrap();
        assert_eq!(planted.name(), name);
        assert_eq!(planted.names.len(), names[0].split('/').count());
    }
}

#[test]
fn inline_tests_are_swapped_and_product_code_stays() {
    let base = outline(
        "a.rs",
        "fn f() -> u8 { 1 }\nimpl A { }\n#[cfg(test)]\nmod tests { #[test] fn old() {} }\n",
    );
    let head = outline(
        "a.rs",
        "fn f() -> u8 { 2 }\nimpl A { #[cfg(test)] fn peek() {} }\n#[cfg(all(test, unix))]\nmod tests { #[test] fn new() {} }\n",
    );
    let swapped = outline("a.rs", &base.with_tests_of(&head).unwrap());
    assert_eq!(test_names(&swapped), ["tests/new"]);
    assert!(
        swapped.text.contains("{ 1 }")
            && swapped
                .items()
                .iter()
                .any(|item| item.names == ["impl for A", "peek"])
    );
    assert!(base.with_tests_of(&base).is_none());
}

#[test]
fn the_frame_ignores_tests_and_sees_markers() {
    let frame = |text| outline("a.py", text).frame(true).join("|");
    assert_eq!(
        frame("import a\ndef test_a(): pass\n"),
        frame("import a\n\n@mark\ndef test_b():\n    b()\n")
    );
    assert_ne!(
        frame("import a\ndef test_a(): pass\n"),
        frame("import a\ndef test_a(): pass\ndel test_a\n")
    );
}

#[test]
fn formatting_does_not_change_tokens() {
    let tokens = |text| {
        let outline = outline("a.js", text);
        outline
            .body_tokens(outline.tests().next().unwrap())
            .iter()
            .map(|token| token.text.to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        tokens("it('a', () => { f('x', 1); })"),
        tokens("it('b', () => {\n // why\n f(\"x\", 1,)\n})")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn damaged_source_never_panics(sample in 0..SAMPLES.len(), from in 0..200usize, length in 0..12usize, noise in "[{}()'\"é\n #]{0,3}") {
        let (path, text, _) = SAMPLES[sample];
        let damaged: String = text.chars().take(from).chain(noise.chars()).chain(text.chars().skip(from + length)).collect();
        let (damaged, whole) = (outline(path, &damaged), outline(path, text));
        let edits = damaged.items().iter().flat_map(|item| [item.disable(), damaged.plant(item, &["a"]).map(|(_, edit)| edit)]);
        prop_assert!(damaged.edited(edits.flatten().collect()).len() + 40 >= damaged.text.len() / 2);
        damaged.items().iter().for_each(|item| drop(damaged.body_tokens(item)));
        drop((damaged.frame(true), damaged.frame(false), damaged.with_tests_of(&whole), whole.with_tests_of(&damaged)));
    }
}

#[test]
fn examples_are_swapped_both_ways_and_prose_is_no_example() {
    for (path, bare, prose, documented) in [
        (
            "a.py",
            "class A:\n def f(): return 1\n",
            "class A:\n def f():\n  'One.'\n",
            "class A:\n def f():\n  '''\n  >>> A.f()\n  2'''\n  return 2\n",
        ),
        (
            "a.rs",
            "impl A { fn f() {} }",
            "impl A {\n/// One.\nfn f() {} }",
            "impl A {\n/// ```\n#[inline]\n/// A::f();\n/// ```\nfn f() { g() } }",
        ),
    ] {
        let [bare, prose, documented] = [bare, prose, documented].map(|text| outline(path, text));
        assert!(prose.with_tests_of(&bare).is_none() && prose.examples_unlike(None).is_empty());
        assert_eq!(documented.examples_unlike(Some(&bare))[0].owner, Some("f"));
        for (host, donor) in [
            (&bare, &documented),
            (&prose, &documented),
            (&documented, &bare),
        ] {
            let swapped = outline(path, &host.with_tests_of(donor).unwrap());
            assert!(!swapped.tree.root_node().has_error(), "{}", swapped.text);
            assert!(swapped.with_tests_of(donor).is_none(), "{}", swapped.text);
        }
    }
}
