//! Copies in Java, C and C++, given to the real compilers with warnings as errors.

use std::fs;
use std::process::Command;

use crate::instrument::{ChangedFile, Instrumented};

const JAVA: &str = r#"import java.util.*;
public class Shop {
    static final int MOST = 2 + 3;
    final int floor;
    int sold;
    Shop() { this(1); }
    Shop(int floor) { this.floor = floor; }
    @SuppressWarnings("a" + "b")
    int price(Object item, int count) {
        byte step = 2;
        int total;
        if (item instanceof String name && count > 0) total = name.length();
        else if (count < 0) throw new IllegalStateException("below " + 0);
        else { total = 4; }
        switch (count) { case MOST: sold++; break; default: sold += step; }
        switch (count) { case 1 -> sold++; default -> List.of(); }
        sold = switch (count) { case 1 -> sold; case 2 -> throw new Error(); default -> { yield 6; } };
        for (int each : List.of(7)) sold -= each;
        Runnable later = () -> { sold = 3; };
        later.run();
        return count >= 10 ? total * 2 : total;
    }
    public static void main(String[] words) { System.out.print(new Shop().price("ab", 10)); }
}
"#;

const C: &str = r#"#define _GNU_SOURCE
#include <stdio.h>
#define TWICE(n) ((n) * 2)
enum { MOST = 2 + 3 };
static int sold = 1 + 2;
static int price(const char *item, int count) {
    static int calls = 4;
    int steps[2 + 1] = {1, 2, 3};
    int total = 2;
#if MOST > 9
    total = 5;
#endif
    if (item && count > 0) calls++;
    else if (!item) goto done;
    switch (count) { case MOST + 1: sold++; break; default: sold += TWICE(steps[0]); }
done:
    return count >= 10 ? total * 2 : total;
}
int main(void) { printf("%d", price("ab", 10)); return 0; }
"#;

const CPP: &str = r#"#include <stdio.h>
namespace shop {
constexpr int most(int n) { return n + 3; }
struct Item { explicit operator bool() const { return true; } };
template <int N = 1 + 1> class Till {
    int sold = 2;
public:
    Till() : sold(3) {}
    int price(const Item &item, int count) {
        if constexpr (N > 1) { sold++; }
        if (int spare = count - 10) return spare;
        auto total = [&] { return item ? 2 : most(4); };
        return count >= 10 ? total() * 2 : total();
    }
};
}
int main() { printf("%d", shop::Till<>().price({}, 10)); return 0; }
"#;

/// Builds the copy with every switch. It must print 4, and 2 with one boundary moved.
fn check(name: &str, text: &str, build: &str, run: &str) {
    let file = ChangedFile {
        path: name,
        old: "",
        new: text,
        hunks: vec![(0..0, 0..text.lines().count())],
    };
    let planted = Instrumented::of(&file, 3).unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), planted.text(|_| true)).unwrap();
    let shell = |script: &str, input: &str| {
        fs::write(folder.path().join("input"), input).unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(&folder);
        let ran = command.env("SHIPMOOR_TRACE", folder.path()).output();
        let ran = ran.unwrap();
        assert!(
            ran.status.success(),
            "{}",
            String::from_utf8_lossy(&ran.stderr)
        );
        String::from_utf8(ran.stdout).unwrap()
    };
    shell(build, "");
    assert_eq!(shell(run, ""), "4");

    let output = fs::read_to_string(folder.path().join("output")).unwrap();
    let has_run = |id| output.lines().any(|line| line == format!("\t\t{id}"));
    let price = planted.functions.iter().find(|it| it.name == "price");
    assert!(has_run(price.unwrap().entry));
    assert!(!planted.probes.iter().all(|probe| has_run(probe.id)));

    let mut mutants = planted.mutants.iter();
    let boundary = mutants.find(|it| it.replacement == "count > 10").unwrap();
    assert_eq!(shell(run, &boundary.id.to_string()), "2");
}

#[test]
fn java() {
    check(
        "Shop.java",
        JAVA,
        "javac -Xlint:all -Werror Shop.java",
        "java Shop",
    );
}

#[test]
fn c() {
    let build = "cc -std=c89 -pedantic -Wall -Wextra -Wconversion -Werror -O2 shop.c";
    check("shop.c", C, build, "./a.out");
}

#[test]
fn cpp() {
    let build = "c++ -std=c++17 -pedantic -Wall -Wextra -Wold-style-cast -Werror shop.cc";
    check("shop.cc", CPP, build, "./a.out");
}
