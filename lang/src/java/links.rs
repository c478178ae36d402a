//! The modules of a Maven or Gradle build, and which depends on which.
//!
//! A source file stands for its module. Reflection stays within a module's class path, so it needs
//! no following.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::graph::{Linker, Read, Uses, ancestors, file_name, has_parent_step, parent, quoted};
use crate::patterns::pattern;

pub(crate) struct Modules {
    /// What other modules call the one in each folder.
    by_folder: HashMap<String, String>,
    /// Gradle's settings give modules other names than their folders', or bring in other builds.
    is_rearranged: bool,
}

/// What the build's shared scripts and plugins go by.
const BUILD_LOGIC: &str = "build logic";

static ARTIFACT: LazyLock<Regex> = LazyLock::new(|| pattern(r"<artifactId>\s*([^<\s]+)"));
static NOT_DEPENDENCIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)<!--.*?-->|<dependencyManagement>.*?</dependencyManagement>"));
static PROJECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\bproject\b[\s(]*(?:path\s*[:=]\s*)?["']([\w:.-]+)["']|\bprojects\.([\w.]+)"#)
});
/// A module by a computed name, or sources from outside the module.
static DYNAMIC_BUILD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"\b(?:project|findProject)\s*\(\s*(?:path\s*[:=]\s*)?(?:["'][^"']*\$|["'][^"']*["']\s*\+"#,
        r"|\w+\s*[).(+])|\b(?:srcDirs?|rootProject\.(?:project|file|sourceSets)|childProjects)\b",
        r"|<artifactId>[^<]*\$\{|(?:(?i:sourceDirectory)|<source|<directory|Element)>[^<]*\.\./",
    ))
});
static DYNAMIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:ProcessBuilder|URLClassLoader|GradleRunner|ImageFromDockerfile)\b|\.exec\(")
});

impl Modules {
    pub(crate) fn new(paths: &[String], read: Read<'_>) -> Self {
        static REARRANGES: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"projectDir|includeBuild|buildFileName|[)t]\.name\s*="));
        let mut by_folder = HashMap::new();
        let mut is_rearranged = false;
        for path in paths {
            let folder = parent(path);
            match file_name(path).trim_end_matches(".kts") {
                "pom.xml" => {
                    let name = own_artifact(&read(path).unwrap_or_default());
                    is_rearranged |= name.is_none();
                    by_folder.insert(folder.to_owned(), name.unwrap_or_default());
                }
                "build.gradle" => drop(by_folder.insert(folder.to_owned(), key(file_name(folder)))),
                "settings.gradle" => {
                    let text = read(path).unwrap_or_default();
                    is_rearranged |= REARRANGES.is_match(&text.replace("rootProject.name", ""));
                }
                _ => {}
            }
        }
        Self {
            by_folder,
            is_rearranged,
        }
    }

    /// `None` outside any module, and in one that only a script above it configures.
    fn module<'p>(&self, path: &'p str) -> Option<(&'p str, &str)> {
        let folder = ancestors(path).find(|it| self.by_folder.contains_key(*it))?;
        let inner = path[folder.len()..].trim_start_matches('/');
        let is_own = inner.starts_with("src/") || !inner.contains('/');
        let is_logic = ancestors(path).any(|it| file_name(it) == "buildSrc");
        (is_own && !is_logic).then(|| (folder, self.by_folder[folder].as_str()))
    }
}

impl Linker for Modules {
    fn is_build_file(&self, path: &str) -> bool {
        file_name(path) == "pom.xml" || path.trim_end_matches(".kts").ends_with(".gradle")
    }

    fn names(&self, path: &str) -> Vec<String> {
        let Some((folder, name)) = self.module(path) else {
            return vec![BUILD_LOGIC.to_owned()];
        };
        let mut names = vec![format!("folder:{folder}"), format!("module:{name}")];
        let is_own_script = file_name(path).starts_with("build.gradle");
        if self.is_build_file(path) && file_name(path) != "pom.xml" && !is_own_script {
            names.push(BUILD_LOGIC.to_owned());
        } else if is_own_script {
            names.push(format!("script:{folder}"));
        }
        // The root project is `:` to the others.
        if folder.is_empty() {
            names.push("module:".to_owned());
        }
        names
    }

    fn uses(&self, path: &str, text: &str) -> Uses {
        let mut uses = Uses::default();
        uses.names.insert(BUILD_LOGIC.to_owned());
        if self.is_build_file(path) {
            // A parent's artifact is among these, and so passes its dependencies on.
            let text = NOT_DEPENDENCIES.replace_all(text, "");
            let artifacts = ARTIFACT.captures_iter(&text).map(|it| key(&it[1]));
            uses.names
                .extend(artifacts.map(|it| format!("module:{it}")));
            for found in PROJECT.captures_iter(&text) {
                let by_path = found.get(1).and_then(|it| it.as_str().rsplit(':').next());
                let accessors = found
                    .get(2)
                    .into_iter()
                    .flat_map(|it| it.as_str().split('.'));
                let names = by_path.into_iter().chain(accessors);
                uses.names
                    .extend(names.map(|it| format!("module:{}", key(it))));
            }
            uses.is_dynamic = self.is_rearranged || DYNAMIC_BUILD.is_match(&text);
            uses.is_global = self.is_rearranged;
            return uses;
        }
        match self.module(path) {
            Some((folder, _)) => uses.names.extend([format!("folder:{folder}")]),
            None => uses.is_dynamic = true,
        }
        // A Gradle script can configure the projects beneath it.
        uses.names
            .extend(ancestors(path).map(|it| format!("script:{it}")));
        for string in quoted(text) {
            uses.open(string);
            uses.is_dynamic |= has_parent_step(string);
        }
        uses.is_dynamic |= DYNAMIC.is_match(text);
        uses
    }
}

/// The first artifact outside the parts of a POM that name others.
fn own_artifact(pom: &str) -> Option<String> {
    static OTHERS: LazyLock<Regex> = LazyLock::new(|| {
        let parts = ["parent", "dependencies", "build", "reporting", "profiles"];
        let parts = parts.map(|name| format!("<{name}>.*?</{name}>"));
        pattern(&format!("(?s)<!--.*?-->|{}", parts.join("|")))
    });
    let rest = OTHERS.replace_all(pom, "");
    Some(key(&ARTIFACT.captures(&rest)?[1]))
}

/// Gradle's accessors spell `pay-api` as `payApi`.
fn key(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', '.'], "")
}
