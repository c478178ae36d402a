//! What a test's own source shows of how it tests.

use super::*;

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
