use super::java::{self, PRODUCT, QUICK_JVM, TESTS, edit};
use super::{problems, quick_check};

const PARENT: &str = include_str!("../../../ci/tools/java/pom.xml");

fn module(name: &str, dependencies: &str) -> String {
    format!(
        "<project><modelVersion>4.0.0</modelVersion><artifactId>{name}</artifactId>\
         <parent><groupId>com.shop</groupId><artifactId>shop</artifactId><version>1</version></parent>\
         <dependencies>{dependencies}</dependencies></project>"
    )
}

/// One check asks all the questions, since Maven takes seconds to start.
#[test]
fn two_modules_with_junit_5_and_4() {
    let modules = format!(
        "<packaging>pom</packaging><modules><module>core</module><module>cart</module></modules>\
         <properties><argLine>{QUICK_JVM}</argLine>"
    );
    let on_core = "<dependency><groupId>com.shop</groupId><artifactId>core</artifactId>\
                   <version>1</version></dependency>";
    let build_files = [
        ("pom.xml", &*PARENT.replace("<properties>", &modules)),
        (".mvn/jvm.config", QUICK_JVM),
        ("core/pom.xml", &module("core", "")),
        ("cart/pom.xml", &module("cart", on_core)),
    ];
    let project = java::project(&build_files, "@org.junit.Test");
    // `mvn test` never runs it, so no check may miss it.
    let slow = "class SlowIT { @org.junit.jupiter.api.Test void waits() {} }";
    project.write("core/src/test/java/SlowIT.java", slow);
    let parent = "abstract class StoreTest {\n@org.junit.jupiter.api.Test void keeps() { assert com.example.Calc.negate(1) < 0; }\n}";
    project.write("core/src/test/java/StoreTest.java", parent);
    project.write(
        "core/src/test/java/DiskTest.java",
        "class DiskTest extends StoreTest {\n}",
    );
    project.commit("Add more tests");
    java::link_downloads(&project, ".m2/repository");

    let function = "Calc {\n    public static int twice(int a) { return a * 2; }";
    edit(&project, PRODUCT, "Calc {", function);
    java::add_test(
        &project,
        "@org.junit.Test",
        "Calc.twice(4)",
        ".m2/settings.xml",
    );
    edit(&project, PRODUCT, "return -a", "return a");
    edit(&project, TESTS, "assertEquals(-a, Calc.negate(a));", "");

    let empty = "{\n@org.junit.jupiter.api.Test void keeps() {}\n";
    edit(&project, "core/src/test/java/DiskTest.java", "{\n", empty);

    let report = quick_check(&project, java::NEW_TEST);
    assert_eq!(report["suites"][0]["runner"], "maven");
    assert_eq!(report["criteria"][0]["result"], "proven", "{report:#}");
    assert_eq!(report["suites"][0]["passed"], 5);
    let expected = ["test_silenced DiskTest#keeps com.example.CalcTest$Signs#negates[1]"];
    assert_eq!(problems(&report), expected, "{report:#}");
}
