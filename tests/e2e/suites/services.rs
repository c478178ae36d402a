//! Real PostgreSQL and Redis, beside a Django project with migrations.

use super::web_apps::{MANAGE, migration};
use super::{check, shop};
use crate::support::{Project, Run, SHIPMOOR, tool};

const MODEL: &str = "from django.db import models\n\nclass Order(models.Model):\n    total = models.IntegerField(default=0)\n";
const SETTINGS: &str = "INSTALLED_APPS = ['shop']\nDATABASES = {'default': {\
    'ENGINE': 'django.db.backends.postgresql', 'HOST': '127.0.0.1', 'USER': 'shop', 'NAME': 'shop'}}\n";
const TESTS: &str = "\
import subprocess
from django.test import TestCase
from shop.models import Order

class Orders(TestCase):
    def test_saved(self):
        Order.objects.create()
        self.assertEqual(subprocess.check_output(['redis-cli', 'incr', 'runs']), b'1\\n')
";
const COMPOSE: &str = "services:\n  db: {image: 'postgres:18', environment: {POSTGRES_USER: shop}}\n  \
    cache: {image: redis}\n";

fn django() -> Project {
    let create = "CreateModel('Order', [('id', models.BigAutoField(primary_key=True)), \
                  ('total', models.IntegerField(default=0))])";
    Project::with(&[
        ("compose.yml", COMPOSE),
        ("requirements.txt", "django\npsycopg\nredis\n"),
        ("manage.py", MANAGE),
        ("settings.py", SETTINGS),
        ("shop/__init__.py", ""),
        ("shop/models.py", MODEL),
        ("shop/migrations/__init__.py", ""),
        ("shop/migrations/0001_start.py", &migration("", create)),
        ("shop/tests.py", TESTS),
    ])
}

#[test]
fn the_verdict_follows_the_migrations_of_each_tree() {
    tool("postgres");
    let project = django();
    project
        .shipmoor(&["doctor", "--tests"])
        .exits(1)
        .prints("initdb --no-sync -E UTF8 -A trust -U shop");
    project.shipmoor(&["init"]).exits(0);
    project.commit("Configure");

    project.write(
        "shop/models.py",
        format!("{MODEL}    note = models.TextField(null=True)\n"),
    );
    check(&project, &[]).gives(1, &["regression"]).says("note");
    let report = project
        .shipmoor(&["claim-check", "--intent", "chore: tidy", "--json"])
        .json();
    let printed = report["fix_packet"][0]["reproduce"].as_str().unwrap();
    let script = printed.replacen("shipmoor", SHIPMOOR, 1);
    Run::of(project.program("bash").args(["-c", &script]))
        .exits(1)
        .prints("column \"note\"");

    let add = "AddField('order', 'note', models.TextField(null=True))";
    project.write(
        "shop/migrations/0002_note.py",
        migration("('shop', '0001_start')", add),
    );
    // PostgreSQL refuses root, so whoever runs the tests, both kinds of user are tried.
    for user in ["0", "1000"] {
        let mut command = project.program(tool("bwrap"));
        command.args([
            "--unshare-user",
            "--uid",
            user,
            "--cap-add",
            "ALL",
            "--dev-bind",
            "/",
            "/",
        ]);
        Run::of(command.args([SHIPMOOR, "doctor", "--tests"]))
            .exits(0)
            .prints("1 passed, 0 failed");
    }
}

#[test]
fn a_declared_command_finds_what_setup_put_in_a_service() {
    let config = "tests:\n  suites:\n    - runner: command\n      command: 'true'\n      \
                  setup: redis-cli -s $TMPDIR/redis append word $(cat word)\n      services:\n        - name: redis\n          \
                  command: redis-server --port 0 --unixsocket $TMPDIR/redis\n          ready: redis-cli -s $TMPDIR/redis ping\n";
    let project = Project::with(&[(".shipmoor.yaml", config), ("word", "old")]);
    project.write("word", "new");
    let command = "test $(redis-cli -s $TMPDIR/redis get word) = new";
    for tier in crate::sandbox::TIERS {
        let report = check(&project, &["--sandbox", tier, "--check", command]).gives(0, &[]);
        assert_eq!(report.json["criteria"][0]["result"], "proven", "{tier}");
    }
}

#[test]
fn a_service_that_does_not_start_is_not_run_with_its_log() {
    let config = "tests: {suites: [{runner: pytest, services: \
                  [{name: db, command: 'echo no room; exit 3', ready: 5432}]}]}";
    let project = shop(&[(".shipmoor.yaml", config)]);
    project.write("notes.md", "");
    let report = check(&project, &[])
        .gives(4, &["not_run"])
        .says("the service `db`, which exited with status 3");
    assert_eq!(report.json["fix_packet"][0]["output"], "no room");
}

#[test]
fn a_closed_port_stops_the_check_after_one_look_at_base() {
    let conftest = "import pytest, socket\n\n@pytest.fixture(autouse=True)\ndef database():\n    \
                    socket.create_connection(('127.0.0.1', 5999))\n";
    let project = shop(&[("conftest.py", conftest)]);
    project.write("shop.py", "def total(n):\n    return n + 0\n");
    let report = check(&project, &["--jobs", "1"])
        .gives(4, &["not_run"])
        .says("`services`");
    assert_eq!(
        report.run.stderr.matches("running").count(),
        2,
        "{}",
        report.run
    );
}
