use std::collections::BTreeMap;

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

/// The test files that a change to `changed` affects, or why it affects them all.
fn tests_of(changed: &str, ecosystem: Ecosystem, files: Files<'_>) -> String {
    let files: BTreeMap<_, _> = files.iter().copied().collect();
    let paths: Vec<_> = files.keys().map(|path| (*path).to_owned()).collect();
    let read = |path: &str| Some(files[path].to_owned()).filter(|text| text != "LINK");
    let is_test = |path: &str| file_name(path).to_lowercase().contains("test");
    let graph = Graph::new(ecosystem, &paths, &read, "vitest run -p hooks").unwrap();
    match graph.affected(&[changed], &is_test) {
        Ok(affected) => {
            let tests = paths
                .iter()
                .filter(|it| is_test(it) && affected.contains(*it));
            Vec::from_iter(tests.map(|path| file_name(path))).join(" ")
        }
        Err(why) => format!("{why:?}"),
    }
}

fn python(changed: &str, more: Files<'_>) -> String {
    let files = [
        ("src/shop/__init__.py", ""),
        ("src/shop/tax.py", "RATE = 1"),
        ("src/shop/cart.py", "from .tax import RATE"),
        ("src/shop/names.py", "import os"),
        ("tests/test_cart.py", "from shop.cart import total"),
        ("tests/test_names.py", "from shop import names"),
    ];
    tests_of(changed, Ecosystem::Python, &[&files, more].concat())
}

#[test]
fn python_follows_imports_through_modules_and_packages() {
    assert_eq!(python("src/shop/tax.py", &[]), "test_cart.py");
    assert_eq!(python("src/shop/names.py", &[]), "test_names.py");
    let both = "test_cart.py test_names.py";
    assert_eq!(python("src/shop/__init__.py", &[]), both);
    let exported = [("src/shop/__init__.py", "from . import tax")];
    assert_eq!(python("src/shop/tax.py", &exported), both);
    let linked = [("store", "LINK"), ("tests/test_names.py", "import store.x")];
    assert_eq!(python("src/shop/tax.py", &linked), both);
}

#[test]
fn python_sees_every_way_to_reach_a_module() {
    for text in [
        "import os, shop.tax as t",
        "\u{feff}from shop import tax\r\n",
        "from shop import (\n  names,  # (old)\n  tax,\n)",
        "from shop import names, \\\r\n  tax",
        "from shop \\\n  import tax",
        "def f():\n\timport os; from shop import tax",
        "if x: from ..src.shop import tax",
        "'''\n>>> from shop import tax\n'''",
        "mock.patch('shop.tax.RATE')",
        "import shop\nshop.tax.RATE",
        "importlib.import_module(name)",
        "subprocess.run(['shop'])",
        "exec(source)",
        "patch(f'{PACKAGE}.tax.RATE')",
        "open(ROOT / 'tax.py')",
        "open(f'src/shop/{name}.py')",
        "Path('src').rglob(pattern)",
        "LINK",
    ] {
        let found = python("src/shop/tax.py", &[("tests/test_x.py", text)]);
        assert_eq!(found, "test_cart.py test_x.py", "{text}");
    }
}

#[test]
fn what_cannot_be_followed_affects_everything() {
    let tax = "src/shop/tax.py";
    let plugin = "[project.entry-points.pytest11]\nshop = 'shop.cart'";
    for (changed, path, text, expected) in [
        ("rates.csv", "rates.csv", "", "NotCode"),
        ("prompts/a.md", "prompts/a.md", "", "NotCode"),
        ("static/a.js", "static/a.js", "", "NotCode"),
        ("setup.py", "setup.py", "", "NotCode"),
        ("fast.c", "fast.c", "", "NotCode"),
        ("src/shop/job.py", "src/shop/job.py", "", "NotImported"),
        (tax, "pyproject.toml", plugin, "Global"),
        (
            tax,
            "pytest.ini",
            "[pytest]\naddopts = -p shop.tax",
            "Global",
        ),
        (tax, "hooks.py", "import shop.tax", "Global"),
        (tax, "models.py", "from django.db import models", "Global"),
    ] {
        let found = python(changed, &[(path, text)]);
        assert!(found.starts_with(expected), "{path}: {found}");
    }
}

#[test]
fn documentation_affects_only_what_may_read_it() {
    assert_eq!(python("README.md", &[]), "");
    assert_eq!(python("web/app.ts", &[]), "");
    let by_folder = [("test_x.py", "open(f'docs/{page}')")];
    assert_eq!(python("docs/start.md", &by_folder), "test_x.py");
    for text in ["open('README.md')", "open(name + '.md')", "os.listdir()"] {
        assert_eq!(python("README.md", &[("test_x.py", text)]), "test_x.py");
    }
    for (list, text, expected) in [
        ("site.json", r#"["docs/start.md"]"#, "test_x.py"),
        ("INDEX.md", "LINK", "test_x.py"),
        ("site.json", "[]", ""),
    ] {
        let test = format!("open('{list}')");
        let files = [(list, text), ("test_x.py", &test)];
        assert_eq!(python("docs/start.md", &files), expected, "{text}");
    }
}

fn javascript(changed: &str, more: Files<'_>) -> String {
    let files = [
        ("package.json", r#"{"devDependencies": {"chai": "5"}}"#),
        ("tax/package.json", r#"{"name": "@shop/tax"}"#),
        ("tax/src/index.ts", "export * from './rate.js'"),
        ("tax/src/rate.ts", ""),
        ("tax/rate.test.ts", "import { rate } from './src'"),
        ("cart/package.json", r#"{"name": "cart"}"#),
        ("cart/total.js", "const tax = require('@shop/tax/rate')"),
        ("cart/names.js", "import fs from 'node:fs'"),
        ("cart/total.test.js", "import './total'"),
        ("cart/names.test.js", "import 'chai'\nimport('./names.js')"),
    ];
    tests_of(changed, Ecosystem::JavaScript, &[&files, more].concat())
}

#[test]
fn javascript_follows_files_and_workspace_packages() {
    let rate = "tax/src/rate.ts";
    assert_eq!(javascript(rate, &[]), "total.test.js rate.test.ts");
    assert_eq!(javascript("cart/names.js", &[]), "names.test.js");
    let led_out = [
        (
            "cart/core/package.json",
            r#"{"main": "../../tax/src/rate.ts"}"#,
        ),
        ("cart/names.js", "require('./core')"),
    ];
    assert!(javascript(rate, &led_out).contains("names.test.js"));
    let setup = r#"{"jest": {"setupFiles": ["<rootDir>/cart/total"]}}"#;
    assert!(javascript(rate, &[("package.json", setup)]).starts_with("Global"));
}

#[test]
fn a_runners_settings_load_only_what_they_name_for_loading() {
    let names = |more: Files<'_>| javascript("cart/names.js", more);
    let config = |text| [("jest.config.js", text)];
    let ignored = "{ exclude: [...(usual ?? []), 'cart/names.js'] }";
    assert_eq!(names(&config(ignored)), "names.test.js");
    let chosen = "{ include: ['cart/names.js'], jsxImportSource: './cart/names' }";
    assert_eq!(names(&config(chosen)), "names.test.js");
    let example = "/**\n * import './cart/names'\n */\n// require(name)\nexport default {}";
    assert_eq!(names(&config(example)), "names.test.js");
    let after = "/**\n * A comment. */ import './cart/names'\n/**\n */";
    assert!(names(&config(after)).starts_with("Global"));
    let loaded = "{ exclude: ['a'], setupFiles: ['cart/names.js'] }";
    assert!(names(&config(loaded)).starts_with("Global"));

    let with_script = |manifest| {
        let run = ("tools/run.js", "import '../cart/names'");
        names(&[run, ("x/package.json", manifest)])
    };
    assert_eq!(
        with_script(r#"{"scripts": {"test": "vitest run"}}"#),
        "names.test.js"
    );
    assert!(with_script(r#"{"scripts": {"test": "mocha -r run"}}"#).starts_with("Global"));
}

#[test]
fn javascript_sees_every_way_to_reach_a_module() {
    for text in [
        "import {\n a,\n} from \"../cart/names.js\"",
        "require('../cart')",
        "import a from '@/names'",
        "import a from '#anything'",
        "import a from '@alias/unknown'",
        "import a from '../cart/dist/built.js'",
        "require('../cart/' + name)",
        "await import(`../cart/${name}`)",
        "names.map(require)",
        "jest.mock('../cart/names')",
        "load(path.join(__dirname, '..', 'cart', 'names'))",
        "import.meta.glob('../cart/*')",
        "/** @jest-environment ../cart/names.js */",
        "/** @jest-environment ./cart/names.js */",
        "/** @jsxImportSource ../cart/names */",
        "import { fork } from 'node:child_process'",
    ] {
        let found = javascript("cart/names.js", &[("x/x.test.js", text)]);
        assert_eq!(found, "names.test.js x.test.js", "{text}");
    }
}

#[test]
fn javascript_follows_what_a_compiler_imports() {
    let jsx = [
        ("cart/jsx-runtime.js", "import './names'"),
        ("x/x.test.jsx", "render(<Cart />)"),
    ];
    assert_eq!(
        javascript("cart/names.js", &jsx),
        "names.test.js x.test.jsx"
    );
    let page = [
        ("x/page.mdx", "import '../cart/names'"),
        ("x/x.test.js", "import Page from './page.mdx'"),
    ];
    assert_eq!(
        javascript("cart/names.js", &page),
        "names.test.js x.test.js"
    );
}

#[test]
fn cargo_follows_a_library_that_lies_among_examples() {
    let files = [
        (
            "tax/Cargo.toml",
            "package.name = 'tax'\nlib.path = 'examples/lib.rs'",
        ),
        ("tax/examples/lib.rs", ""),
        (
            "cart/Cargo.toml",
            "package.name = 'c'\ndependencies.tax.path = '../tax'",
        ),
        ("cart/tests/cart_test.rs", ""),
    ];
    assert_eq!(
        tests_of("tax/examples/lib.rs", Ecosystem::Rust, &files),
        "cart_test.rs"
    );
}

#[test]
fn cargo_follows_dependencies_under_any_name() {
    let rust = |changed, manifest, source| {
        let files = [
            (
                "Cargo.toml",
                "[workspace.dependencies]\nlevy.package = 'tax'",
            ),
            ("tax/Cargo.toml", "[package]\nname = 'tax'"),
            ("tax/src/lib.rs", ""),
            ("tax/tests/tax_test.rs", ""),
            (
                "cart/Cargo.toml",
                &format!("package.name = 'c'\n{manifest}"),
            ),
            ("cart/src/lib.rs", source),
            ("cart/tests/cart_test.rs", ""),
        ];
        tests_of(changed, Ecosystem::Rust, &files)
    };
    let both = "cart_test.rs tax_test.rs";
    let on_tax = "[dependencies]\ntax.path = '../tax'";
    assert_eq!(rust("tax/src/lib.rs", "", ""), "tax_test.rs");
    assert_eq!(rust("cart/src/lib.rs", on_tax, ""), "cart_test.rs");
    assert_eq!(rust("tax/tests/tax_test.rs", on_tax, ""), "tax_test.rs");
    for (manifest, source) in [
        (on_tax, ""),
        (
            "[target.'cfg(unix)'.dev-dependencies]\nlevy.workspace = true",
            "",
        ),
        ("[lib]\npath = '../tax/src/lib.rs'", ""),
        ("", "#[path = \"../../tax/src/other.rs\"] mod tax;"),
        ("", "Command::new(\"cargo\")"),
    ] {
        assert_eq!(rust("tax/src/lib.rs", manifest, source), both, "{manifest}");
    }
}

#[test]
fn go_follows_packages_and_keeps_the_imports_of_tests_apart() {
    let files = [
        ("go.mod", "module shop.test/m\r\n"),
        ("tax/a.go", ""),
        ("tax/tax_test.go", ""),
        ("cart/a.go", "import (\n\tt \"shop.test/m/tax\"\n)"),
        ("cart/cart_test.go", "import \"shop.test/m/names\""),
        ("names/a.go", ""),
        ("a.go", "import _ \"shop.test/m/cart\""),
        ("root_test.go", ""),
    ];
    let go = |changed| tests_of(changed, Ecosystem::Go, &files);
    assert_eq!(go("tax/a.go"), "cart_test.go root_test.go tax_test.go");
    assert_eq!(go("names/a.go"), "cart_test.go");
    assert_eq!(go("tax/deleted.go"), go("tax/a.go"));
}

#[test]
fn go_embeds_only_what_lies_beneath_a_package() {
    let files = [
        ("go.mod", "module shop.test/m"),
        ("tax/a.go", ""),
        ("site/a.go", "//go:embed pages\nvar pages embed.FS"),
        ("site/site_test.go", ""),
        ("site/pages/README.md", ""),
        ("site/pages/example/a.go", ""),
    ];
    let go = |changed| tests_of(changed, Ecosystem::Go, &files);
    assert_eq!(go("site/pages/README.md"), "site_test.go");
    assert_eq!(go("site/pages/example/a.go"), "site_test.go");
    assert_eq!(go("tax/a.go"), "");
}

#[test]
fn maven_and_gradle_follow_modules() {
    let jvm = |name: &str, [root, tax, cart]: [&str; 3]| {
        let files = [
            (name, root),
            (&format!("tax-rates/{name}"), tax),
            (&format!("cart/{name}"), cart),
            ("tax-rates/src/main/Tax.java", ""),
            ("tax-rates/src/test/TaxTest.java", ""),
            ("cart/src/test/CartTest.java", ""),
        ];
        tests_of("tax-rates/src/main/Tax.java", Ecosystem::Jvm, &files)
    };
    let both = "CartTest.java TaxTest.java";
    let pom = |own: &str, uses: &str| {
        format!(
            "<parent><artifactId>up-{own}</artifactId></parent><artifactId>{own}</artifactId>\
             <dependencies><artifactId>{uses}</artifactId></dependencies>"
        )
    };
    let maven = |of_root, of_cart| {
        let poms = [pom("up-c", of_root), pom("t", "junit"), pom("c", of_cart)];
        jvm("pom.xml", poms.each_ref().map(String::as_str))
    };
    assert_eq!(maven("junit", "junit"), "TaxTest.java");
    assert_eq!(maven("junit", "t"), both);
    assert_eq!(maven("t", "junit"), both);
    assert_eq!(maven("junit", "${name}"), both);

    assert_eq!(jvm("build.gradle", ["", "", ""]), "TaxTest.java");
    for script in [
        "api project(':tax-rates')",
        "api(project(path = \":libs:tax-rates\"))",
        "api(projects.taxRates)",
        "api project(name)",
    ] {
        assert_eq!(jvm("build.gradle.kts", ["", "", script]), both, "{script}");
        assert_eq!(jvm("build.gradle", [script, "", ""]), both, "{script}");
    }
}

#[test]
fn a_folder_with_a_dot_keeps_its_relative_imports() {
    let files = [
        ("acme.billing/billing/tax.py", ""),
        ("acme.billing/billing/cart.py", "from .tax import RATE"),
        ("acme.billing/test_cart.py", "import billing.cart"),
    ];
    assert_eq!(
        tests_of(files[0].0, Ecosystem::Python, &files),
        "test_cart.py"
    );
}

#[test]
fn declarations_that_nothing_imports_affect_every_test() {
    let globals = "tax/src/globals.d.ts";
    assert!(javascript(globals, &[(globals, "")]).starts_with("NotCode"));
}

#[test]
fn a_crate_that_lists_a_folder_reads_all_of_its_own_files() {
    let files = [
        ("parser/samples/a.py", ""),
        ("parser/Cargo.toml", "package.name = 'parser'"),
        ("parser/tests/sample_test.rs", "read_dir(\"samples\")"),
    ];
    assert_eq!(
        tests_of(files[0].0, Ecosystem::Rust, &files),
        "sample_test.rs"
    );
}
