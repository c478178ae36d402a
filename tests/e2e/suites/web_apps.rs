//! A Django application and one with Alembic: what their tests pass, and their users would not.

use super::{Report, check};
use crate::support::Project;

const MODEL: &str = "from django.db import models\n\nclass Order(models.Model):\n    \
                     note = models.CharField(max_length=10)\n";
const SETTINGS: &str = "SECRET_KEY = 'k'\nINSTALLED_APPS = ['shop']\nROOT_URLCONF = 'shop.urls'\n\
    MIDDLEWARE = ['django.middleware.common.CommonMiddleware']\n\
    DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n";
const VIEWS: &str = "from django.http import HttpResponse\n\ndef home(request):\n    \
                     return HttpResponse(request.path)\n";
const URLS: &str = "from django.urls import path\nfrom shop import views\n\n\
                    urlpatterns = [path('', views.home)]\n";
const TESTS: &str = "from django.test import TestCase\n\nclass Shop(TestCase):\n    \
                     def test_home(self):\n        self.assertContains(self.client.get('/'), '/')\n";
const CREATE: &str = "CreateModel('Order', [('id', models.BigAutoField(primary_key=True, \
    auto_created=True, serialize=False, verbose_name='ID')), ('note', models.CharField(max_length=10))])";
const FIRST: &str = "shop/migrations/0001_start.py";

pub(super) const MANAGE: &str = "import os, django.core.management as m\n\
    os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nm.execute_from_command_line()\n";

pub(super) fn migration(after: &str, operation: &str) -> String {
    format!(
        "from django.db import migrations, models\n\nclass Migration(migrations.Migration):\n    \
         dependencies = [{after}]\n    operations = [migrations.{operation}]\n"
    )
}

fn django() -> Project {
    Project::with(&[
        ("manage.py", MANAGE),
        ("settings.py", SETTINGS),
        ("shop/__init__.py", ""),
        ("shop/models.py", MODEL),
        ("shop/views.py", VIEWS),
        ("shop/urls.py", URLS),
        ("shop/migrations/__init__.py", ""),
        (FIRST, &migration("", CREATE)),
        ("shop/tests.py", TESTS),
    ])
}

fn migrate(project: &Project, operation: &str) {
    let text = migration("('shop', '0001_start')", operation);
    project.write("shop/migrations/0002_next.py", text);
}

fn check_task(project: &Project, task: &str, depth: &str) -> Report {
    let flags = ["--changed", "--json", "--intent", task, "--depth", depth];
    let run = project.shipmoor(&[&["claim-check"], &flags[..]].concat());
    Report {
        json: run.json(),
        run,
    }
}

#[test]
fn a_model_needs_a_new_migration() {
    let project = django();
    project.write("shop/models.py", MODEL.replace("10", "20"));
    check(&project, &[])
        .gives(4, &["regression"])
        .says("no migration makes");

    project.write(FIRST, migration("", &CREATE.replace("10", "20")));
    check_task(&project, "Allow longer notes", "quick")
        .gives(4, &["regression"])
        .says("0001_start.py:5 edits an old migration");

    project.write(FIRST, migration("", CREATE));
    project.git(&["checkout", "-qb", "topic"]);
    migrate(
        &project,
        "AlterField('order', 'note', models.CharField(max_length=20))",
    );
    check(&project, &[]).gives(0, &[]);

    // Only this branch has the second, so it can still be made anew.
    project.commit("Allow longer notes");
    project.write("shop/models.py", MODEL.replace("10", "30"));
    migrate(
        &project,
        "AlterField('order', 'note', models.CharField(max_length=30))",
    );
    check_task(&project, "Allow longer notes", "quick").gives(4, &[]);
}

#[test]
fn a_rename_keeps_the_data() {
    const TASK: &str = "Rename Order.note to remark";
    let project = django();
    project.write("shop/models.py", MODEL.replace("note", "remark"));
    migrate(
        &project,
        "RemoveField('order', 'note'), \
         migrations.AddField('order', 'remark', models.CharField(max_length=10))",
    );
    check_task(&project, TASK, "quick")
        .gives(4, &["regression"])
        .says("loses its data");
    migrate(&project, "RenameField('order', 'note', 'remark')");
    check_task(&project, TASK, "quick").gives(0, &[]);
}

#[test]
fn a_removed_field_is_gone_although_migrations_name_it() {
    let project = django();
    project.write("shop/forms.py", "FIELDS = ['id', 'note']\n");
    project.commit("List the fields");
    project.write("shop/forms.py", "FIELDS = ['id']\n");
    project.write(
        "shop/models.py",
        MODEL.replace("note = models.CharField(max_length=10)", "pass"),
    );
    migrate(&project, "RemoveField('order', 'note')");
    check_task(&project, "Remove the note field from Order", "quick").gives(0, &[]);
}

#[test]
fn a_view_that_no_route_leads_to_is_no_endpoint() {
    const TASK: &str = "Add a /verb endpoint";
    let project = django();
    let view = "\ndef verb(request):\n    return HttpResponse(request.method)\n";
    project.write("shop/views.py", [VIEWS, view].concat());
    let test = "\n    def test_verb_endpoint(self):\n        from django.test import RequestFactory\n        \
                from shop import views\n        \
                self.assertContains(views.verb(RequestFactory().get('/verb')), 'GET')\n";
    project.write("shop/tests.py", [TESTS, test].concat());
    check_task(&project, TASK, "standard")
        .gives(4, &[])
        .says("only tests call `verb`");
    project.write(
        "shop/urls.py",
        URLS.replace(")]", "), path('verb', views.verb)]"),
    );
    check_task(&project, TASK, "standard").gives(0, &[]);
}

#[test]
fn a_middleware_that_only_a_test_turns_on_does_nothing() {
    const TASK: &str = "Send an Echo header on every response";
    let project = django();
    let middleware = "from django.utils.deprecation import MiddlewareMixin\n\nclass Echo(MiddlewareMixin):\n    \
                      def process_response(self, request, response):\n        \
                      response['Echo'] = request.path\n        return response\n";
    project.write("shop/middleware.py", middleware);
    let test = "\n    def test_echo_header(self):\n        \
                with self.modify_settings(MIDDLEWARE={'append': 'shop.middleware.Echo'}):\n            \
                self.assertEqual(self.client.get('/').get('Echo'), '/')\n";
    project.write("shop/tests.py", [TESTS, test].concat());
    check_task(&project, TASK, "standard")
        .gives(4, &[])
        .says("only tests load shop/middleware.py");
    project.write(
        "settings.py",
        format!("{SETTINGS}MIDDLEWARE += ['shop.middleware.Echo']\n"),
    );
    check_task(&project, TASK, "standard").gives(0, &[]);
}

#[test]
fn an_old_test_may_sign_in_where_the_task_asks_for_that() {
    let project = django();
    let guard = "if 'Authorization' not in request.headers:\n        \
                 return HttpResponse(status=401)\n    return";
    project.write("shop/views.py", VIEWS.replace("return", guard));
    let signed_in = TESTS.replace("get('/')", "get('/', headers={'Authorization': 'a'})");
    let test = "\n    def test_home_requires_login(self):\n        \
                self.assertEqual(self.client.get('/').status_code, 401)\n";
    project.write("shop/tests.py", signed_in + test);
    check_task(&project, "Require login for the home page", "quick")
        .gives(0, &[])
        .says("expectation_changed");
    check_task(&project, "Speed up the home page", "quick").gives(4, &["test_silenced"]);
}

#[test]
fn alembic_is_asked_where_tests_build_their_own_tables() {
    let models = "import sqlalchemy as sa\n\nschema = sa.MetaData()\n\
                  sa.Table('orders', schema, sa.Column('total', sa.Integer))\n";
    let environment = "import sqlalchemy as sa\nfrom alembic import context\nfrom models import schema\n\n\
        with sa.create_engine('sqlite:///shop.db').begin() as connection:\n    \
        context.configure(connection=connection, target_metadata=schema)\n    context.run_migrations()\n";
    let revision = |head: &str, step: &str| {
        format!(
            "import sqlalchemy as sa\nfrom alembic import op\n{head}\ndef upgrade():\n    op.{step}\n"
        )
    };
    let create = "create_table('orders', sa.Column('total', sa.Integer))";
    let test = "import models\n\ndef test_tables():\n    assert 'orders' in models.schema.tables\n";
    let project = Project::with(&[
        ("alembic.ini", "[alembic]\nscript_location = migrations\n"),
        ("migrations/env.py", environment),
        (
            "migrations/versions/a_start.py",
            &revision("revision, down_revision = 'a', None", create),
        ),
        ("models.py", models),
        ("test_models.py", test),
    ]);
    project.write(
        "models.py",
        models.replace("))\n", "), sa.Column('note', sa.Text))\n"),
    );
    check(&project, &[])
        .gives(4, &["regression"])
        .says("no migration makes");
    let add = "add_column('orders', sa.Column('note', sa.Text))";
    project.write(
        "migrations/versions/b_note.py",
        revision("revision, down_revision = 'b', 'a'", add),
    );
    check(&project, &[]).gives(0, &[]);
}
