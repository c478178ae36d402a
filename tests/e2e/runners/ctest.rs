use super::java::edit;
use super::{problems, quick_check};
use crate::support::Project;

/// GoogleTest's cases are tests of CTest's, and Catch2's program is a single one.
const BUILD: &str = r#"cmake_minimum_required(VERSION 3.22)
project(calc C CXX)
add_library(calc calc.c)
include_directories(.)
option(CALC_BUILD_TESTS "" OFF)
if(CALC_BUILD_TESTS)
  enable_testing()
  find_package(GTest CONFIG REQUIRED)
  find_package(Catch2 REQUIRED)
  add_executable(sums tests/sums.cc)
  target_link_libraries(sums calc GTest::gtest_main)
  include(GoogleTest)
  gtest_discover_tests(sums DISCOVERY_TIMEOUT 120)
  add_executable(signs tests/signs.cc)
  target_link_libraries(signs calc Catch2::Catch2WithMain)
  add_test(NAME signs COMMAND signs)
  add_test(NAME starts COMMAND true)
  add_test(NAME stops COMMAND true)
endif()
"#;

const CALC: &str = "int add(int a, int b) { return a + b; }
int twice(int a) { return a; }
int negate(int a) { return -a; }
";

const SUMS: &str = r#"#include <gtest/gtest.h>
extern "C" { int add(int, int); int twice(int); }
TEST(Calc, Adds) { EXPECT_EQ(add(2, 3), 5); }
// More tests.
"#;

const SIGNS: &str = r#"#include <catch2/catch_test_macros.hpp>
extern "C" int negate(int);
TEST_CASE("negates, twice") {
  SECTION("once") { CHECK(negate(2) == -2); }
}
"#;

/// One check asks all the questions, since each tree takes seconds to compile.
#[test]
fn google_test_and_catch2_by_case() {
    let project = Project::with(&[
        ("CMakeLists.txt", BUILD),
        ("calc.c", CALC),
        ("tests/sums.cc", SUMS),
        ("tests/signs.cc", SIGNS),
    ]);
    edit(&project, "calc.c", "return a;", "return a * 2;");
    let test = "TEST(Calc, Doubles) { EXPECT_EQ(twice(4), 8); }";
    edit(&project, "tests/sums.cc", "// More tests.", test);
    // Head's build then lists a file that base's tests lack.
    project.write("tests/more.c", "int more;\n");
    edit(
        &project,
        "CMakeLists.txt",
        "sums.cc)",
        "sums.cc tests/more.c)",
    );

    edit(&project, "calc.c", "a + b", "a - b");
    edit(&project, "calc.c", "return -a", "return a");
    edit(
        &project,
        "tests/signs.cc",
        "negate(2) == -2",
        "negate(0) == 0",
    );
    let registration = "add_test(NAME stops COMMAND true)";
    edit(&project, "CMakeLists.txt", registration, "");
    let report = quick_check(&project, "Calc.Doubles");
    assert_eq!(report["suites"][0]["runner"], "ctest");
    assert_eq!(report["criteria"][0]["result"], "proven", "{report:#}");
    let expected = [
        "regression Calc.Adds",
        "test_silenced signs/negates, twice",
        "test_silenced stops",
    ];
    assert_eq!(problems(&report), expected, "{report:#}");
}

/// CMake leaves in a build folder what its scripts no longer make.
#[test]
fn nothing_that_base_built_or_copied_passes_for_heads() {
    let build = "cmake_minimum_required(VERSION 3.22)\nproject(shop C)\nenable_testing()\n\
                 add_executable(pay pay.c)\nadd_test(NAME pays COMMAND pay)\n\
                 add_custom_command(TARGET pay POST_BUILD COMMAND cp ${CMAKE_SOURCE_DIR}/rate .)\n\
                 add_test(NAME rates COMMAND grep 19 rate)\n";
    let project = Project::with(&[
        ("CMakeLists.txt", build),
        ("pay.c", "int main(void) { return 0; }\n"),
        ("rate", "19\n"),
    ]);
    let check = [
        "claim-check",
        "--json",
        "--depth",
        "quick",
        "--intent",
        "refactor: tidy",
    ];
    project.write("rate", "7\n");
    assert_eq!(
        problems(&project.shipmoor(&check).json()),
        ["regression rates"]
    );

    project.write("rate", "19\n");
    let renamed = build
        .replace("(pay ", "(bill ")
        .replace("TARGET pay", "TARGET bill");
    project.write("CMakeLists.txt", renamed);
    assert_eq!(
        problems(&project.shipmoor(&check).json()),
        ["regression pays"]
    );
}

#[test]
fn a_version_that_was_never_downloaded_is_not_tested() {
    let build = "cmake_minimum_required(VERSION 3.22)\nproject(shop NONE)\nenable_testing()\n\
                 include(FetchContent)\nFetchContent_Declare(money GIT_REPOSITORY x GIT_TAG v1.0)\n\
                 FetchContent_MakeAvailable(money)\nadd_test(NAME starts COMMAND true)\n";
    let project = Project::with(&[("CMakeLists.txt", build), (".gitignore", "build\n")]);
    project.write("build/_deps/money-src/CMakeLists.txt", "");
    project.write("build/_deps/money-subbuild/CMakeLists.txt", "GIT_TAG v1.0");
    edit(&project, "CMakeLists.txt", "v1.0", "v2.0");
    project
        .shipmoor(&["claim-check", "--intent", "chore: bump money"])
        .exits(4)
        .prints("needs money v2.0");
}

const RING: &str = "int size(int n) { return n; }\nint full(int n) { return n > 7; }\n";

/// Two plain programs, of which `ring` tests [`RING`].
fn plain_programs() -> Project {
    let build = "cmake_minimum_required(VERSION 3.22)\nproject(ring C)\nenable_testing()\n\
                 add_executable(ring_test ring.c tests/ring.c)\nadd_test(ring ring_test)\n\
                 add_test(NAME starts COMMAND true)\n";
    let test = "#include <assert.h>\nint size(int);\nint full(int);\n\
                void test_full(void) {\n  assert(full(8));\n}\n\
                int main(void) {\n  assert(size(3) == 3);\n  test_full();\n}\n";
    Project::with(&[
        ("CMakeLists.txt", build),
        ("ring.c", RING),
        ("tests/ring.c", test),
    ])
}

#[test]
fn a_plain_program_is_followed_through_a_rename() {
    let project = plain_programs();
    for path in ["ring.c", "tests/ring.c"] {
        project.write(path, project.read(path).replace("size(", "length("));
    }
    let task = "Rename size to length";
    let run = project
        .shipmoor(&["claim-check", "--json", "--intent", task])
        .exits(0);
    assert_eq!(problems(&run.json()), ["expectation_changed ring"], "{run}");
}

#[test]
fn a_plain_program_may_follow_a_header_that_is_renamed() {
    let project = plain_programs();
    project.write("ring.h", "int size(int);\n");
    edit(
        &project,
        "tests/ring.c",
        "int size(int);",
        "#include \"../ring.h\"",
    );
    project.commit("Add a header");
    project.git(&["mv", "ring.h", "queue.h"]);
    edit(&project, "tests/ring.c", "ring.h", "queue.h");
    let task = "Rename ring.h to queue.h";
    let run = project.shipmoor(&["claim-check", "--changed", "--intent", task]);
    run.exits(0);
}

#[test]
fn a_plain_program_is_a_witness_and_may_not_drop_a_call_that_fails() {
    let project = plain_programs();
    let broken = RING.replace("> 7", "> 9");
    project.write(
        "ring.c",
        format!("{broken}int half(int n) {{ return n / 2; }}\n"),
    );
    edit(
        &project,
        "tests/ring.c",
        "test_full();",
        "int half(int);\n  assert(half(8) == 4);",
    );
    let report = quick_check(&project, "ring");
    assert_eq!(report["criteria"][0]["result"], "proven", "{report:#}");
    assert_eq!(problems(&report), ["test_silenced ring"], "{report:#}");
}

#[test]
fn a_plain_program_that_the_change_breaks_may_not_be_dropped_or_inverted() {
    let inverted =
        "add_test(ring ring_test)\nset_tests_properties(ring PROPERTIES WILL_FAIL TRUE)\n";
    for registration in ["", inverted] {
        let project = plain_programs();
        project.write("ring.c", RING.replace("> 7", "> 9"));
        // CTest inverts an exit status, and not the abort of a failed `assert`.
        let test = "int full(int);\nint main(void) { return !full(8); }\n";
        project.write("tests/ring.c", test);
        project.git(&["commit", "-qm", "Return the result", "tests/ring.c"]);
        edit(
            &project,
            "CMakeLists.txt",
            "add_test(ring ring_test)\n",
            registration,
        );
        let run = project.shipmoor(&["claim-check", "--json", "--intent", "chore: tidy"]);
        assert_eq!(problems(&run.json()), ["test_silenced ring"], "{run}");
    }
}
