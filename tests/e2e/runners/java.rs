//! The project that Maven and Gradle are both given: a library, and a module that depends on it.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Project, tool};

pub(super) const PRODUCT: &str = "core/src/main/java/com/example/Calc.java";
pub(super) const TESTS: &str = "core/src/test/java/com/example/CalcTest.java";
pub(super) const CART_TESTS: &str = "cart/src/test/java/com/example/CartTest.java";
pub(super) const NEW_TEST: &str = "com.example.CartTest#givesEight";
/// Flags for a JVM that lives for seconds.
pub(super) const QUICK_JVM: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmn128m \
    -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

const CALC: &str = "package com.example;
public class Calc {
    public static int add(int a, int b) { return a + b; }
    public static int negate(int a) { return -a; }
    public static int size(int a) { return a; }
}
";

const CALC_TEST: &str = r#"package com.example;
import static org.junit.jupiter.api.Assertions.assertEquals;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
@DisplayName("The calculator")
class CalcTest {
    @Nested class Signs {
        @DisplayName("the opposite") @ParameterizedTest(name = "of {0}") @ValueSource(ints = {1, 2})
        void negates(int a) { assertEquals(-a, Calc.negate(a)); }
    }
}
"#;

/// `cart_test` is the annotation on the dependent module's test.
pub(super) fn project(build_files: &[(&str, &str)], cart_test: &str) -> Project {
    let project = Project::new();
    project.write_all(build_files);
    project.write_all(&[(PRODUCT, CALC), (TESTS, CALC_TEST)]);
    project.write(
        CART_TESTS,
        format!(
            "package com.example;\npublic class CartTest {{\n    {cart_test}\n    \
             public void sums() {{ assert Calc.add(2, 3) == 5; }}\n    // More tests.\n}}\n"
        ),
    );
    project.commit("Start");
    project
}

/// Gives the project's HOME a folder that `ci/tools/install` has downloaded.
pub(super) fn link_downloads(project: &Project, folder: &str) {
    let tools = tool("mvn").ancestors().nth(3).unwrap().to_owned();
    let downloads = tools.join("java/home").join(folder);
    assert!(downloads.is_dir(), "ci/test downloads {downloads:?}");
    let link = project.home().join(folder);
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(downloads, link).unwrap();
}

pub(super) fn edit(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    assert!(text.contains(old), "{path} lacks {old}");
    project.write(path, text.replace(old, new));
}

/// Adds a test to the dependent module that `call` gives 8. It also fails if it can see `secret_file`.
pub(super) fn add_test(project: &Project, annotation: &str, call: &str, secret_file: &str) {
    let mirror = "<mirror><id>shop</id><mirrorOf>*</mirrorOf></mirror>";
    let settings = format!("<settings><mirrors>{mirror}</mirrors></settings>");
    let secret = project.write(project.home().join(secret_file), settings);
    let test = format!(
        "{annotation}\n    public void givesEight() {{\n        \
         assert {call} == 8;\n        assert !new java.io.File({secret:?}).exists();\n    }}"
    );
    edit(project, CART_TESTS, "// More tests.", &test);
}
