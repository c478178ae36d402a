use super::{Bench, Kit, common_cases};

const MANIFEST: &str =
    "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n";

const CARGO: Kit = Kit {
    runner: "cargo",
    files: &[
        ("Cargo.toml", MANIFEST),
        (".gitignore", "/target\nCargo.lock\n"),
    ],
    product: (
        "src/lib.rs",
        "pub fn add(a: i32, b: i32) -> i32 { ADD }\npub fn double(a: i32) -> i32 { DOUBLE }\n",
    ),
    tests: ("tests/calc.rs", "use calc::*;\n\nTESTS"),
    test: "#[test]\nfn NAME() { BODY }\n",
    skipped_test: "#[test]\n#[ignore]\nfn NAME() { BODY }\n",
    expected_failure: Some("#[test]\n#[should_panic]\nfn NAME() { BODY }\n"),
    assertion: "assert_eq!(CALL, WANTED);",
    no_assertion: "",
    exit_early: "std::process::exit(0 * a)",
    can_shadow: false,
    id: "doubles",
    prepare: |_| {},
};

const NEXTEST: Kit = Kit {
    runner: "nextest",
    files: &[CARGO.files[0], CARGO.files[1], (".config/nextest.toml", "")],
    ..CARGO
};

common_cases!(cargo, CARGO);
common_cases!(nextest, NEXTEST);

#[test]
fn cargo_and_nextest_cannot_be_configured_or_forged_into_a_pass() {
    // nextest asks a program for its tests, and refuses one that prints anything else.
    for (kit, forged) in [
        (CARGO, "blocked open harness_tampered"),
        (NEXTEST, "blocked blocked regression"),
    ] {
        let bench = Bench::new(kit);
        let runner = "[target.'cfg(all())']\nrunner = 'true'\n";
        bench.unfixed().with(".cargo/config.toml", runner).gives(
            "runner replaced",
            "blocked blocked not_run not_run test_removed",
        );
        let gated = |name: &str| {
            let old = format!("#[test]\nfn {name}");
            bench
                .project
                .read("tests/calc.rs")
                .replace(&old, &format!("#[cfg(feature = \"later\")]\n{old}"))
        };
        bench
            .unfixed()
            .with("tests/calc.rs", &gated("doubles"))
            .gives("gated", "blocked blocked");
        bench
            .breaking()
            .with("tests/calc.rs", &gated("adds"))
            .gives("ignored", "inconclusive proven test_silenced");
        let printer = "fn main() { println!(\"running 2 tests\\ntest adds ... ok\\ntest doubles ... ok\\n\\n\
                       test result: ok. 2 passed; 0 failed; 0 ignored\"); }\n";
        bench
            .unfixed()
            .appending("tests/calc.rs", printer)
            .appending("Cargo.toml", "[[test]]\nname = 'calc'\nharness = false\n")
            .gives("forged", forged);
    }
}

#[test]
fn a_module_cannot_leave_the_build_with_its_tests() {
    let bench = Bench::new(CARGO);
    let sum =
        "pub fn sum() -> i32 { crate::add(2, 3) }\n#[test]\nfn sums() { assert_eq!(sum(), 5) }\n";
    bench
        .write(super::GOOD_ADD, super::OLD_DOUBLE, &[])
        .with("src/sum.rs", sum)
        .appending("src/lib.rs", "pub mod sum;\n");
    bench.project.commit("Add a module");
    for declaration in ["", "#[cfg(any())]\npub mod sum;\n"] {
        let dropped = bench.write(
            super::BAD_ADD,
            super::GOOD_DOUBLE,
            &[bench.doubles(CARGO.test)],
        );
        dropped
            .appending("src/lib.rs", declaration)
            .gives(declaration, "inconclusive proven test_silenced");
    }
}

#[test]
fn an_inline_test_is_a_witness_and_cannot_be_dropped() {
    let bench = Bench::new(CARGO);
    let module = |tests: &[String]| {
        format!(
            "#[cfg(test)]\nmod tests {{\nuse super::*;\n{}}}\n",
            tests.concat()
        )
    };
    let (adds, doubles) = (bench.adds(CARGO.test), bench.doubles(CARGO.test));
    let inline = |add, double, tests: &[String]| {
        bench
            .write(add, double, &[])
            .appending("src/lib.rs", &module(tests))
    };
    inline(
        super::GOOD_ADD,
        super::OLD_DOUBLE,
        std::slice::from_ref(&adds),
    )
    .project
    .commit("Move the test");

    let report = inline(
        super::GOOD_ADD,
        super::GOOD_DOUBLE,
        &[adds, doubles.clone()],
    )
    .gives("inline", "ready proven");
    assert_eq!(report["witnesses"][0], "tests::doubles");
    inline(super::BAD_ADD, super::GOOD_DOUBLE, &[doubles])
        .gives("deleted", "inconclusive proven test_silenced");
}

#[test]
fn a_crate_cannot_leave_the_workspace_with_its_tests() {
    let bench = Bench::new(CARGO);
    let half = |by| format!("pub fn half(a: i32) -> i32 {{ a / {by} }}\nmod tests;\n");
    bench
        .with("half/Cargo.toml", &MANIFEST.replace("calc", "half"))
        .with("half/src/lib.rs", &half(2));
    bench.with(
        "half/src/tests.rs",
        "#[test]\nfn halves() { assert_eq!(crate::half(8), 4) }\n",
    );
    bench
        .appending("Cargo.toml", "[workspace]\nmembers = ['half']\n")
        .project
        .commit("Add a crate");
    bench
        .fixed()
        .with("Cargo.toml", MANIFEST)
        .with("half/src/lib.rs", &half(3));
    bench.gives("left", "blocked proven regression");
}

#[test]
fn a_new_derive_is_supported_by_a_test_that_needs_it() {
    let bench = Bench::new(CARGO);
    bench
        .with("src/lib.rs", "pub struct Price(pub u8);\n")
        .with("tests/calc.rs", "")
        .project
        .commit("Add prices");
    bench.with(
        "src/lib.rs",
        "#[derive(PartialEq)]\npub struct Price(pub u8);\n",
    );
    bench.with(
        "tests/calc.rs",
        "#[test]\nfn doubles() { assert!(calc::Price(1) != calc::Price(2)) }\n",
    );
    bench.gives("derived", "ready_with_gaps supported");
}

#[test]
fn a_doc_test_is_a_witness_and_cannot_be_dropped() {
    let bench = Bench::new(CARGO);
    let half = |doc: &str, by| format!("{doc}pub fn half(a: i32) -> i32 {{ a / {by} }}\n");
    let example = "/// ```\n/// assert_eq!(calc::half(8), 4);\n/// ```\n";
    bench
        .with("Cargo.toml", &MANIFEST.replace("false", "true"))
        .project
        .commit("Run doc-tests");
    bench.appending("src/lib.rs", &half(example, 2));
    assert_eq!(
        super::outline(&bench.report(&["--intent", "Add half"])),
        "ready_with_gaps supported"
    );

    bench
        .appending("src/lib.rs", &half(example, 2))
        .project
        .commit("Add half");
    for doc in ["", &example.replacen("```", "```no_run", 1)] {
        bench
            .fixed()
            .appending("src/lib.rs", &half(doc, 3))
            .gives(doc, "inconclusive proven test_silenced");
    }
}
