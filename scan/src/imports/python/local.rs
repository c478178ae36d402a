//! The project's own Python modules. Any folder may be on `sys.path`, so a name is sought in all of them.

use std::collections::{BTreeSet, HashMap};

use shipmoor_core::files;
use shipmoor_lang::identifiers::identifiers;
use shipmoor_lang::paths::{ancestors, file_name, parent};

use crate::imports::{Kind, Missing, Project};
use crate::source::Source;

pub(super) enum Local {
    Found,
    /// The top-level package is ours, and lacks the module.
    Lacks(Missing),
    Unknown,
}

/// For each name, the folders that have a module or package of that name.
pub(super) struct Modules(HashMap<String, BTreeSet<String>>);

impl Modules {
    pub(super) fn list(project: &Project<'_>) -> Self {
        let mut modules: HashMap<String, BTreeSet<String>> = HashMap::new();
        let is_module = |path: &&str| {
            [".py", ".pyi", ".pyx", ".so", ".pyd"]
                .iter()
                .any(|end| path.ends_with(end))
        };
        for path in project.beneath("").filter(is_module) {
            for path in [path].into_iter().chain(ancestors(path)) {
                let name = file_name(path).split('.').next().unwrap_or_default();
                if !modules
                    .entry(name.to_owned())
                    .or_default()
                    .insert(parent(path).to_owned())
                {
                    break;
                }
            }
        }
        Self(modules)
    }

    pub(super) fn find(&self, source: &Source<'_>, module: &str, members: &[&str]) -> Local {
        let project = source.project;
        let top = module.split('.').next().unwrap_or(module);
        let is_on_the_way =
            |root: &str| files::is_within(source.path, root) || file_name(root) == "src";
        let Some(roots) = self.0.get(top) else {
            let mut places = ancestors(source.path)
                .chain(["src"])
                .map(|folder| files::join(folder, top));
            let is_generated = top.contains("_pb2")
                || project.mentions(".gitmodules", top)
                || places.any(|place| {
                    project.has_file(&place) || project.is_ignored(&format!("{place}.py"))
                });
            return if is_generated {
                Local::Found
            } else {
                Local::Unknown
            };
        };
        let mut lacking = None;
        for root in roots {
            let Some(missing) = lacks(project, root, module, members) else {
                return Local::Found;
            };
            if missing.kind == Kind::Member {
                // The module is there, so nothing about this import is sure.
                return if is_on_the_way(root) {
                    Local::Lacks(missing)
                } else {
                    Local::Found
                };
            }
            // Inside a package, a folder of this name is more likely named after a dependency.
            if is_on_the_way(root) && !project.has_file(&files::join(root, "__init__.py")) {
                lacking = Some(missing);
            }
        }
        lacking.map_or(Local::Unknown, Local::Lacks)
    }
}

pub(super) fn relative(source: &Source<'_>, module: &str, members: &[&str]) -> Option<Missing> {
    let name = module.trim_start_matches('.');
    let dots = &module[..module.len() - name.len()];
    let root = ancestors(source.path).nth(dots.len() - 1)?;
    let missing = lacks(source.project, root, name, members)?;
    Some(Missing {
        name: format!("{dots}{}", missing.name),
        ..missing
    })
}

/// The first part of `module`, or else the first of its `members`, that is not beneath `root`.
fn lacks(project: &Project<'_>, root: &str, module: &str, members: &[&str]) -> Option<Missing> {
    let parts: Vec<&str> = module.split('.').filter(|part| !part.is_empty()).collect();
    let mut package = root.to_owned();
    for (index, part) in parts.iter().enumerate() {
        let path = files::join(&package, part);
        if project.has_folder(&path)
            && (project.has_file(&format!("{path}/__init__.py")) || !project.has_stem(&path))
        {
            package = path;
        } else if index + 1 == parts.len() && project.has_file(&format!("{path}.py")) {
            return unbound_in_module(project, &path, module, members);
        } else {
            // What lies within a plain module is not a matter of files.
            return absent(project, &package, part, &parts[..=index].join("."));
        }
    }
    let start = files::join(&package, "__init__.py");
    let is_open = project.python_traits(&start).exports_unseen_names;
    let mut unbound = members.iter().filter(|member| {
        !is_open
            && !member.starts_with("__")
            && !project.python_traits(&start).words.contains(**member)
    });
    unbound.find_map(|member| {
        absent(
            project,
            &package,
            member,
            &[&parts[..], &[*member]].concat().join("."),
        )
    })
}

/// Only a name that the module's text never mentions, and even that may be set from outside.
fn unbound_in_module(
    project: &Project<'_>,
    stem: &str,
    module: &str,
    members: &[&str],
) -> Option<Missing> {
    if members.is_empty() || project.starting_with(format!("{stem}.")).count() > 1 {
        return None;
    }
    let traits = project.python_traits(&format!("{stem}.py"));
    let is_unbound = |member: &&&str| !member.starts_with("__") && !traits.words.contains(**member);
    let member = members
        .iter()
        .find(is_unbound)
        .filter(|_| !traits.exports_unseen_names)?;
    let doubt = Some("a name can be set from outside its module");
    Some(Missing {
        kind: Kind::Member,
        name: format!("{module}.{member}"),
        doubt,
    })
}

fn absent(project: &Project<'_>, package: &str, part: &str, name: &str) -> Option<Missing> {
    let path = files::join(package, part);
    let is_there = project.has_stem(&path) || project.has_folder(&path) || project.has_file(&path);
    if is_there || part.trim_matches('_') == "version" || project.may_appear(&path, &[".py"]) {
        return None;
    }
    let in_any = |names: &[&str], test: &dyn Fn(&str) -> bool| {
        ancestors(&path).any(|folder| names.iter().any(|name| test(&files::join(folder, name))))
    };
    let native = ["Cargo.toml", "CMakeLists.txt", "meson.build"];
    let is_built = in_any(&["setup.py", "pyproject.toml"], &|file| {
        project.text(file).is_some_and(|text| {
            text.contains(&format!(".{part}")) || text.contains(&format!("/{part}"))
        })
    }) || in_any(&native, &|file| {
        project.has_file(file) && (part.starts_with('_') || project.mentions(file, part))
    });
    let doubt = if in_any(&["__init__.py"], &|file| {
        project.python_traits(file).adds_modules
    }) {
        Some("its package adds modules as it runs")
    } else {
        is_built.then_some("the build may make it")
    };
    Missing::module(name, doubt)
}

/// What a module, or a package's `__init__.py`, shows of its contents.
pub(super) struct Traits {
    words: std::collections::HashSet<String>,
    exports_unseen_names: bool,
    adds_modules: bool,
}

impl Project<'_> {
    fn python_traits(&self, path: &str) -> std::sync::Arc<Traits> {
        self.python.packages.get(path, |path| {
            let text = self.text(path).unwrap_or_default();
            let has_any = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
            let adds_modules =
                has_any(&["__path__", "sys.modules", "meta_path", "declare_namespace"]);
            let is_compiled = !self.has_file(path) && self.has_stem(path.trim_end_matches(".py"));
            Traits {
                words: identifiers(&text).map(str::to_owned).collect(),
                exports_unseen_names: adds_modules
                    || is_compiled
                    || has_any(&[
                        "import *",
                        "__getattr__",
                        "globals()",
                        "locals()",
                        "setattr(",
                        "exec(",
                        "lazy",
                    ]),
                adds_modules,
            }
        })
    }
}
