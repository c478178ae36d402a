//! Each import is marked `SURE` if it must gate, `UNSURE` if it must only be reported, or not at all.

use shipmoor_core::finding::{Category, Threshold};

use super::scan;

#[track_caller]
fn check(files: &[(&str, &str)]) {
    let mut wanted = Vec::new();
    for (path, text) in files {
        for (number, line) in (1..)
            .zip(text.lines())
            .filter(|(_, line)| line.ends_with("SURE"))
        {
            wanted.push((format!("{path}:{number}"), !line.ends_with("UNSURE")));
        }
    }
    wanted.sort();
    for (start, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let saved = |text: &str| {
            format!(
                "{start}{}",
                text.replace(" UNSURE", "")
                    .replace(" SURE", "")
                    .replace('\n', ending)
            )
        };
        let texts: Vec<_> = files.iter().map(|(_, text)| saved(text)).collect();
        let report = scan(
            &files
                .iter()
                .zip(&texts)
                .map(|((path, _), text)| (*path, text.as_str()))
                .collect::<Vec<_>>(),
        );
        let phantoms = report
            .findings
            .iter()
            .filter(|finding| finding.category == Category::PhantomImport);
        let mut found: Vec<_> = phantoms
            .map(|finding| (finding.location(), finding.gates(Threshold::High)))
            .collect();
        found.sort();
        assert_eq!(found, wanted);
    }
}

const PYPROJECT: (&str, &str) = (
    "pyproject.toml",
    "[project]\nname = 'shop'\ndependencies = ['Flask>=3']\n",
);

#[test]
fn python_packages_are_known_by_their_import_names_in_any_group() {
    let manifest = "[project]
name = 'shop'
dependencies = ['PyYAML', 'Pillow >=10; python_version > \"3\"', 'google-cloud-storage', 'flask']
[project.optional-dependencies]
dates = ['python-dateutil']
[dependency-groups]
dev = ['beautifulsoup4', {include-group = 'other'}]
[tool.poetry.group.lint.dependencies]
psycopg2-binary = {version = '*'}
";
    let source = "from __future__ import annotations
import os.path, tomllib, _thread, pytest
import yaml, dateutil.parser, bs4, psycopg2
from PIL import Image
from google.cloud import storage
import json, made_up as m SURE
from flask_magic import Auth SURE
import werkzeug
import locked
import optional UNSURE
import installed UNSURE
";
    check(&[
        ("pyproject.toml", manifest),
        (
            "uv.lock",
            "[[package]]\nname = \"locked\"\nextra = [{ name = \"optional\" }]\n",
        ),
        (".venv/pyvenv.cfg", ""),
        (".venv/lib/python3.12/site-packages/installed.py", ""),
        ("app.py", source),
    ]);
}

#[test]
fn every_kind_of_python_manifest_is_read() {
    let source = ("app.py", "import real\nimport made_up SURE\n");
    check(&[
        (
            "requirements.txt",
            "# Runtime\n\n--index-url https://x.invalid\nReal[x]==1 # why\n",
        ),
        source,
    ]);
    check(&[
        ("requirements/dev.txt", "-r ../base.list\n"),
        ("base.list", "real\n"),
        source,
    ]);
    check(&[
        (
            "requirements.txt",
            "-e git+https://x.invalid/r.git#egg=real\n",
        ),
        source,
    ]);
    check(&[
        (
            "setup.py",
            "setup(name='shop', install_requires=['real>=1'])\n",
        ),
        source,
    ]);
    check(&[
        ("setup.cfg", "[options]\ninstall_requires =\n    real>=1\n"),
        source,
    ]);
    check(&[
        ("Pipfile", "[packages]\nreal = '*'\n[dev-packages]\n"),
        source,
    ]);
    check(&[
        (
            "environment.yml",
            "dependencies:\n  - conda-forge::real=1\n",
        ),
        source,
    ]);
    check(&[
        PYPROJECT,
        (
            "run.py",
            "# /// script\n# dependencies = ['real']\n# ///\nimport real\n",
        ),
    ]);
}

#[test]
fn a_plain_folder_does_not_hide_the_package_of_its_name() {
    check(&[
        ("requirements.txt", "flask-migrate\n"),
        ("alembic/versions/first.py", "from alembic import op\n"),
    ]);
}

#[test]
fn without_a_full_list_of_dependencies_nothing_is_sure() {
    let source = ("app.py", "import made_up UNSURE\n");
    check(&[source]);
    check(&[("pyproject.toml", "[project\n"), source]);
    check(&[("pyproject.toml", "[tool.ruff]\n"), source]);
    check(&[
        ("pyproject.toml", "[project]\ndynamic = ['dependencies']\n"),
        source,
    ]);
    check(&[
        ("requirements.txt", "git+https://x.invalid/r.git\n"),
        source,
    ]);
    check(&[("a.js", "import 'made-up' UNSURE\n")]);
    check(&[("a.go", "package a\nimport \"x.invalid/made/up\" UNSURE\n")]);
}

#[test]
fn optional_python_imports_do_not_gate() {
    let source = "try:
    import ujson
except (ImportError, OSError):
    import simplejson
with contextlib.suppress(ImportError):
    import uvloop
if TYPE_CHECKING:
    import stubs UNSURE
def plot():
    import plotter UNSURE
";
    check(&[
        PYPROJECT,
        ("app.py", source),
        ("examples/a.py", "import made_up UNSURE\n"),
    ]);
}

#[test]
fn local_python_modules_must_exist_unless_generated() {
    let source = "from . import pay, VERSION
from . import nothing SURE
from .pay import anything UNSURE
from .refunds import refund SURE
from shop.pay.inner import x
from shop.refunds import refund SURE
from shop import pay, VERSION
from ._version import version
from .api_pb2 import Request
from .local_settings import KEY
import helpers
def late():
    from .refunds import refund SURE
";
    check(&[
        PYPROJECT,
        (".gitignore", "local_settings.py\n"),
        ("src/shop/__init__.py", "VERSION = 1\n"),
        ("src/shop/pay.py", ""),
        ("src/shop/app.py", source),
        (
            "tests/helpers.py",
            "import shop.pay\nimport shop.gone SURE\n",
        ),
    ]);
}

#[test]
fn javascript_packages_and_workspaces() {
    let source = "import fs from 'node:fs';
import { readFile } from 'fs/promises';
import fp from 'lodash/fp';
import type { Node } from 'estree';
import { ui } from '@shop/ui/button';
import virtual from 'virtual:routes';
import made from 'made-up'; SURE
export * from '@made/up'; SURE
const up = require('made-up/x'); SURE
import old = require('made-up'); SURE
import hoisted from 'react'; UNSURE
import nested from 'locked'; UNSURE
import top from 'top';
import yarned from '@by/yarn';
import aliased from 'aliased'; UNSURE
try { require('fsevents') } catch { watch() }
const later = () => import('optional'); UNSURE
require(name);
";
    check(&[
        (
            "package.json",
            r#"{"workspaces": ["packages/*"], "devDependencies": {"@types/estree": "1"}}"#,
        ),
        (
            "yarn.lock",
            "# yarn lockfile v1\n\n\"@by/yarn@^1\", \"@by/yarn@^2\":\n",
        ),
        (
            "package-lock.json",
            r#"{"packages": {"node_modules/a/node_modules/locked": {}, "node_modules/top": {}}}"#,
        ),
        (
            "packages/ui/package.json",
            r#"{"name": "@shop/ui", "peerDependencies": {"react": "1"}}"#,
        ),
        (
            "packages/web/package.json",
            r#"{"dependencies": {"lodash": "4"}}"#,
        ),
        (
            "packages/web/vite.config.js",
            "export default { resolve: { alias: { aliased: './x' } } }\n",
        ),
        ("packages/web/a.ts", source),
    ]);
}

#[test]
fn javascript_files_and_aliases() {
    let source = "import a from './pay.js';
import b from './pay';
import c from '../lib';
import d from './logo.svg?url';
import e from './refund'; SURE
import f from '@/pay';
import g from '@/refund'; SURE
import h from 'lib/index';
import i from '../out/bundle.js';
import j from './routes.gen';
import k from '~/unknown/alias';
";
    check(&[
        ("package.json", "{}"),
        (".gitignore", "/out\n"),
        (
            "tsconfig.json",
            "// Shared.\n{\"extends\": \"./config/base\",}",
        ),
        (
            "config/base.json",
            r#"{"extends": "../tsconfig.json", "compilerOptions": {"baseUrl": "..", "paths": {"@/*": ["src/*"]}}}"#,
        ),
        ("lib/index.ts", ""),
        ("src/pay.ts", ""),
        ("src/logo.svg", ""),
        ("src/a.ts", source),
    ]);
}

#[test]
fn go_modules() {
    let manifest = "module x.invalid/shop // ours\n\ngo 1.22\n\nrequire (\n\tx.invalid/real v1.0.0\n\tx.invalid/shop/split v1.0.0 // indirect\n)\nrequire x.invalid/one v1.0.0\n";
    let source = r#"package main
import (
	"net/http"
	"encoding/yaml" SURE
	r "x.invalid/real/sub"
	"x.invalid/one"
	"x.invalid/really" SURE
	"x.invalid/shop/pay"
	"x.invalid/shop/refund" SURE
	"x.invalid/shop/split/inner"
	"x.invalid/shop/api" UNSURE
	"x.invalid/sibling"
	"x.invalid/summed/sub" UNSURE
)
"#;
    check(&[
        ("go.mod", manifest),
        ("go.sum", "x.invalid/summed v1.0.0/go.mod h1:abc=\n"),
        ("main.go", source),
        ("pay/pay.go", "package pay\n"),
        ("api/api.proto", ""),
        ("sibling/go.mod", "module x.invalid/sibling\n"),
        (
            "sibling/a.go",
            "//go:build ignore\n\npackage a\nimport \"x.invalid/tool\" UNSURE\n",
        ),
    ]);
}

#[test]
fn an_everyday_word_in_a_name_is_no_excuse() {
    check(&[
        PYPROJECT,
        (
            "shop/unit_price.py",
            "import made_up SURE\nfrom .build_helpers import make SURE\nfrom .gen.api import Api\n",
        ),
        ("shop/contest/api_spec.py", "import made_up SURE\n"),
        ("package.json", "{}"),
        (
            "src/a.ts",
            "import './id-gen' SURE\nimport './routes.gen'\nimport '../dist-cjs/a'\n",
        ),
        (
            "src/__testfixtures__/input.ts",
            "import './anything' UNSURE\n",
        ),
    ]);
}

#[test]
fn made_up_names_and_late_imports_of_our_own_modules_are_found() {
    check(&[
        PYPROJECT,
        ("elsewhere/helper.py", ""),
        ("run.py", "from helper import anything\n"),
        ("pay.py", "def charge(): ...\n"),
        ("everything.py", "from pay import *\n"),
        (
            "app.py",
            "from pay import charge\nfrom pay import charge_twice UNSURE\nfrom everything import more\n",
        ),
        (
            "a.js",
            "import 'node:sqlite'\nimport 'node:retry' UNSURE\nconst page = () => import('./page') SURE\n",
        ),
    ]);
}

#[test]
fn pnpm_shows_a_dependency_of_a_dependency_only_if_it_hoists() {
    for (settings, findings) in [("nodeLinker: hoisted\n", 0), ("# nodeLinker: hoisted\n", 1)] {
        let report = scan(&[
            ("package.json", "{}"),
            ("pnpm-workspace.yaml", settings),
            ("pnpm-lock.yaml", "packages:\n  '@a/b@1.0.0':\n    x: y\n"),
            ("a.js", "import b from '@a/b';\n"),
        ]);
        assert_eq!(report.findings.len(), findings, "{settings}");
    }
}

#[test]
fn what_a_platform_a_generator_or_a_submodule_provides_does_not_gate() {
    check(&[
        ("requirements.txt", "geopandas\n"),
        (
            ".gitmodules",
            "[submodule \"a\"]\n\tpath = third_party/yolo\n",
        ),
        (
            "a.py",
            "import pytz\nimport third_party.yolo\nimport boto3 SURE\n",
        ),
        (
            "b.py",
            "import boto3 UNSURE\ndef handler(event, context): pass\n",
        ),
        ("go.mod", "module shop\n"),
        (".gitignore", "mock_*.go\n"),
        ("a.go", "package a\nimport _ \"shop/doubles\"\n"),
        ("package.json", "{}"),
        ("icon@2x.png", ""),
        (
            "a.js",
            "require('./icon.png')\nrequire('./logo.png') SURE\n",
        ),
    ]);
}
