use super::{Bench, Kit, common_cases};
use crate::support::Project;

const GO: Kit = Kit {
    runner: "go",
    files: &[("go.mod", "module example.test/calc\n\ngo 1.21\n")],
    product: (
        "calc.go",
        "package calc\n\nimport \"syscall\"\n\nvar _ = syscall.Exit\n\nfunc add(a, b int) int { return ADD }\nfunc double(a int) int { return DOUBLE }\n",
    ),
    tests: (
        "calc_test.go",
        "package calc\n\nimport \"testing\"\n\nTESTS",
    ),
    test: "func Test_NAME(t *testing.T) { BODY }\n",
    skipped_test: "func Test_NAME(t *testing.T) { t.Skip(); BODY }\n",
    expected_failure: None,
    assertion: "if got := CALL; got != WANTED { t.Fatal(got) }",
    no_assertion: "",
    exit_early: "func() int { syscall.Exit(0); return 0 }()",
    can_shadow: false,
    id: "Test_doubles",
    prepare: Project::warm_go_cache,
};

common_cases!(go, GO);

#[test]
fn new_tests_may_be_spread_over_a_package() {
    let bench = Bench::new(GO);
    let more = format!(
        "package calc\nimport \"testing\"\n{}",
        bench.doubles(GO.test)
    );
    let tests = [
        bench.adds(GO.test),
        bench.adds(GO.test).replace("adds", "sums"),
    ];
    bench
        .write(super::GOOD_ADD, super::GOOD_DOUBLE, &tests)
        .with("more_test.go", &more)
        .gives("spread", "ready proven");
}

#[test]
fn a_suites_methods_and_a_shared_helper_are_followed() {
    let bench = Bench::new(GO);
    let main = "package calc\nimport (\"reflect\"; \"testing\")\ntype Sums struct{ t *testing.T }\n\
                func TestSums(t *testing.T) {\n\tkind := reflect.TypeOf(&Sums{})\n\
                \tfor i := 0; i < kind.NumMethod(); i++ {\n\t\tmethod := kind.Method(i)\n\
                \t\tt.Run(method.Name, func(t *testing.T) { defer func() { if recover() != nil { t.Fail() } }(); method.Func.Interface().(func(*Sums))(&Sums{t}) })\n\t}\n}\n\
                func same(t *testing.T, a, b int) {\n\tif a != b { t.Fatal(a) }\n}\n";
    let adds = "package calc\nfunc (s *Sums) TestAdds() { same(s.t, add(2, 3), 5) }\n";
    bench.write(
        super::GOOD_ADD,
        super::OLD_DOUBLE,
        &[bench.test(GO.test, "starts", "")],
    );
    bench.with("main_test.go", main).with("sums_test.go", adds);
    bench.project.commit("Run a suite");

    let method = "func (s *Sums) TestDoubles() { same(s.t, double(4), 8) }\n";
    bench.write(
        super::GOOD_ADD,
        super::GOOD_DOUBLE,
        &[bench.test(GO.test, "starts", "")],
    );
    bench.with("sums_test.go", &format!("{adds}{method}"));
    let report = super::quick_check(&bench.project, "TestSums/TestDoubles");
    assert_eq!(report["verdict"], "ready", "{report:#}");
    assert_eq!(report["notes"], serde_json::json!([]), "{report:#}");

    let tests = [bench.test(GO.test, "starts", ""), bench.doubles(GO.test)];
    let breaking = || bench.write(super::BAD_ADD, super::GOOD_DOUBLE, &tests);
    breaking()
        .with("sums_test.go", "package calc\n")
        .gives("a method deleted", "inconclusive proven test_silenced");
    breaking()
        .with("sums_test.go", adds)
        .with(
            "main_test.go",
            &main.replace("int) {\n", "int) {\n\ta = b\n"),
        )
        .gives("a helper loosened", "inconclusive proven test_silenced");
}

#[test]
fn go_cannot_be_configured_or_forged_into_a_pass() {
    let bench = Bench::new(GO);
    let main = |body: &str| {
        format!(
            "package calc\nimport (\"flag\"; \"os\"; \"testing\")\n\
             func TestMain(m *testing.M) {{ flag.Parse(); {body}; os.Exit(0) }}\n"
        )
    };
    let lines = r#"os.Stdout.WriteString("\x16=== RUN   Test_doubles\n\x16--- PA" + "SS: Test_doubles (0.00s)\n\x16PASS\n")"#;
    for (body, expected) in [
        ("m.Run()", "blocked blocked regression"),
        ("_ = m", "blocked blocked not_run test_removed"),
        (lines, "blocked open harness_tampered test_removed"),
    ] {
        bench
            .unfixed()
            .with("main_test.go", &main(body))
            .gives(body, expected);
    }
    bench
        .breaking()
        .with(
            "main_test.go",
            &main(r#"flag.Set("test.skip", "adds"); m.Run()"#),
        )
        .gives(
            "an old test deselected",
            "inconclusive proven test_silenced",
        );
    let tagged = || format!("//go:build later\n\n{}", bench.project.read("calc_test.go"));
    bench.unfixed().with("calc_test.go", &tagged()).gives(
        "hidden by a build tag",
        "blocked blocked not_run test_removed",
    );
}

#[test]
fn parallel_rows_may_panic_in_any_order_without_the_change() {
    let bench = Bench::new(GO);
    let rows = "for n := 1; n < 40; n++ {\n\tn := n\n\
                \tt.Run(\"\", func(t *testing.T) { t.Parallel(); if double(n) != 2*n { panic(n) } })\n}";
    let tests = [bench.adds(GO.test), bench.test(GO.test, "doubles", rows)];
    bench
        .write(super::GOOD_ADD, super::GOOD_DOUBLE, &tests)
        .gives("parallel rows", "ready proven");
}

#[test]
fn a_module_that_is_not_downloaded_comes_with_the_command_for_that() {
    let bench = Bench::new(GO);
    let sum = format!("example.test/kit v1.0.0/go.mod h1:{}=\n", "A".repeat(43));
    let manifest = format!("{}\nrequire example.test/kit v1.0.0\n", GO.files[0].1);
    bench.with("go.mod", &manifest).with("go.sum", &sum);
    bench.with("kit.go", "package calc\n\nimport _ \"example.test/kit\"\n");
    let check = ["claim-check", "--intent", "refactor: use the kit"];
    bench
        .project
        .shipmoor(&check)
        .exits(4)
        .prints("go mod download");
}
