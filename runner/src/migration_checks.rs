//! The commands by which Django and Alembic tell whether migrations give the models' schema.
//!
//! Tests seldom notice: they often build their tables from the models, or never meet the limit or
//! the constraint that is missing.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::escape;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::is_a_migration;
use shipmoor_lang::paths::{file_name, parent};
use shipmoor_lang::patterns::pattern;

use crate::prepare::installed::text;
use crate::{Role, Suite, python};

impl Suite {
    /// Each from the suite's folder. Alembic's writes to the database, and so needs a private one.
    pub(crate) fn migration_checks(
        &self,
        trees: [&Files; 2],
        changed: &[&str],
        has_private_network: bool,
    ) -> Vec<String> {
        static MODEL: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"\bmodels\.[A-Z]|\bColumn\(|\bMapped\[|\btable=True|MIGRATION_MODULES")
        });
        let bears_on_the_schema = |path: &&str| {
            let has_a_model = || trees.iter().any(|tree| MODEL.is_match(&text(tree, path)));
            path.ends_with(".py")
                && self.can_run(path)
                && self.role(path) == Role::Product
                && (is_a_migration(path) || has_a_model())
        };
        if self.ecosystem() != Some(Ecosystem::Python) || !changed.iter().any(bears_on_the_schema) {
            return Vec::new();
        }
        let [_, head] = trees;
        let paths = head.paths().unwrap_or_default();
        let migrations = Vec::from_iter(paths.iter().filter(|path| is_a_migration(path)));
        let is_in_use = |tool: &&String| {
            self.inside(tool).is_some()
                && (migrations.iter()).any(|it| files::is_within(it, parent(tool)))
        };
        let python = python::interpreter(self, head);
        let check = |path: &String| {
            let tool = escape::shell(self.inside(path)?);
            match file_name(path) {
                "manage.py" if text(head, path).contains("django") => Some(format!(
                    "{python} {tool} makemigrations --check --dry-run --noinput"
                )),
                _ if !has_private_network => None,
                _ if *path == files::join(&self.dir, "migrations/alembic.ini") => {
                    Some(upgrade_and_check(&format!("{python} -m flask db")))
                }
                _ if tool == "alembic.ini" => {
                    Some(upgrade_and_check(&format!("{python} -m alembic")))
                }
                _ => None,
            }
        };
        let is_a_tool = |path: &&String| matches!(file_name(path), "manage.py" | "alembic.ini");
        let tools = paths.iter().filter(is_a_tool).filter(is_in_use);
        tools.filter_map(check).collect()
    }
}

fn upgrade_and_check(alembic: &str) -> String {
    format!("{alembic} upgrade heads && {alembic} check")
}
