//! The `services` that a suite probably needs, going by a compose file or a CI workflow.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use shipmoor_core::config::{Readiness, ServiceConfig};
use shipmoor_core::files::{self, Content, Files};
use shipmoor_core::text;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::patterns::pattern;

use crate::Suite;
use crate::layout::{file_name, parent};

/// A server for which there is a command that works in the sandbox.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Server {
    Postgres,
    Redis,
}

/// A container, as a compose file or a workflow describes it.
struct Container {
    server: Server,
    definition: Value,
    /// Those of the job, then of the whole file, which GitLab also gives to a service.
    outer_variables: Vec<Value>,
}

impl Suite {
    /// One for each server that the repository runs in a container and this suite has a client for.
    pub fn proposed_services(&self, tree: &Files) -> Vec<ServiceConfig> {
        let paths = tree.paths().unwrap_or_default();
        let read = |path: &String| {
            let content = tree.read(path).ok();
            content.and_then(Content::text).unwrap_or_default()
        };
        let is_manifest = |path: &&String| {
            FileKind::of(path) == Some(FileKind::Manifest)
                && self.inside(path).is_some()
                && self.ecosystem().is_none_or(|own| {
                    own.manifests().contains(&file_name(path)) || path.contains("requirements")
                })
        };
        let manifests: String = paths.iter().filter(is_manifest).map(read).collect();
        let manifests = manifests.to_lowercase();

        // A workflow says what the tests get, and so goes before a compose file.
        let workflows = paths.iter().filter(|it| is_a_workflow(it));
        let compose_files = paths.iter().filter(|path| self.is_its_compose_file(path));
        let containers: Vec<_> = workflows
            .chain(compose_files)
            .filter_map(|path| document(tree, path))
            .flat_map(|document| containers_in(&document, &[]))
            .collect();
        [Server::Postgres, Server::Redis]
            .into_iter()
            .filter(|server| server.clients().iter().any(|it| manifests.contains(it)))
            .filter_map(|server| containers.iter().find(|it| it.server == server))
            .map(Container::service)
            .collect()
    }

    /// The variables by which a workflow or a compose file points code at `services`, such as `DATABASE_URL`.
    pub fn proposed_variables(
        &self,
        tree: &Files,
        services: &[ServiceConfig],
    ) -> BTreeMap<String, String> {
        let mut variables = BTreeMap::new();
        if self.config.env.is_empty() {
            let paths = tree.paths().unwrap_or_default();
            let workflows = paths.iter().filter(|path| is_a_workflow(path));
            for workflow in workflows.filter_map(|path| document(tree, path)) {
                for service in services {
                    add_local_urls(&workflow, &service.name, &mut variables);
                }
            }
            let compose_files = paths.iter().filter(|path| self.is_its_compose_file(path));
            for compose in compose_files.filter_map(|path| document(tree, path)) {
                for service in services {
                    add_container_urls(&compose, service, &mut variables);
                }
            }
        }
        variables
    }

    fn is_its_compose_file(&self, path: &str) -> bool {
        file_name(path).contains("compose") && self.folders().any(|it| it == parent(path))
    }

    /// The command that brings an empty database up to date, where the test runner does not.
    pub fn proposed_migration(&self, tree: &Files) -> Option<&'static str> {
        let has = |path| {
            tree.contains(&files::join(&self.dir, path))
                .unwrap_or(false)
        };
        let is_wanted = self.config.setup.is_none() && self.ecosystem() == Some(Ecosystem::Python);
        (is_wanted && has("alembic.ini")).then_some("alembic upgrade head")
    }
}

fn is_a_workflow(path: &str) -> bool {
    FileKind::of(path) == Some(FileKind::Ci)
}

fn document(tree: &Files, path: &str) -> Option<Value> {
    let is_yaml = path.ends_with(".yml") || path.ends_with(".yaml");
    let content = is_yaml.then(|| tree.read(path).ok())??;
    text::parse_yaml(path, &content.text()?).ok()
}

/// Adds the variables in `value` that hold a plain URL of this machine, with `scheme` or a dialect of it.
fn add_local_urls(value: &Value, scheme: &str, variables: &mut BTreeMap<String, String>) {
    static LOCAL_URL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[\w+]+://([^@$\s]*@)?(localhost|127\.0\.0\.1)([:/][^$\s]*)?$"));
    for item in value.as_array().into_iter().flatten() {
        add_local_urls(item, scheme, variables);
    }
    for (key, value) in value.as_object().into_iter().flatten() {
        let is_a_variable = key.chars().all(|it| it.is_ascii_uppercase() || it == '_');
        match value.as_str() {
            Some(url) if is_a_variable && url.starts_with(scheme) && LOCAL_URL.is_match(url) => {
                variables
                    .entry(key.clone())
                    .or_insert_with(|| url.to_owned());
            }
            _ => add_local_urls(value, scheme, variables),
        }
    }
}

/// Adds the URLs by which other containers reach `service`, each with the sandbox's address for it.
/// The server asks for no password, so none is copied.
fn add_container_urls(
    compose: &Value,
    service: &ServiceConfig,
    variables: &mut BTreeMap<String, String>,
) {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#""([A-Z_]+)(?:":"|=)([\w+]+)://(?:([\w-]*)(?::[^@"]*)?@)?[\w-]+(?::\d+)?((?:/[\w-]*)?)""#,
        )
    });
    let containers = containers_in(compose, &[]);
    let Some(container) = containers.iter().find(|it| it.service() == *service) else {
        return;
    };
    let port = container.port();
    for found in SETTING.captures_iter(&compose["services"].to_string()) {
        let (name, scheme, database) = (&found[1], &found[2], &found[4]);
        let user = found.get(3).filter(|it| !it.is_empty());
        let user = user.map_or(String::new(), |it| format!("{}@", it.as_str()));
        if scheme.starts_with(&service.name) {
            let url = format!("{scheme}://{user}127.0.0.1:{port}{database}");
            variables.entry(name.to_owned()).or_insert(url);
        }
    }
}

/// Every entry under a `services` key: Compose has one at the top, and CI files one for each job.
fn containers_in(document: &Value, outer_variables: &[Value]) -> Vec<Container> {
    let outer_variables = [&[document["variables"].clone()], outer_variables].concat();
    let mut containers = Vec::new();
    for (key, value) in document.as_object().into_iter().flatten() {
        if key != "services" {
            containers.extend(containers_in(value, &outer_variables));
            continue;
        }
        let by_name = value.as_object().into_iter().flat_map(|it| it.values());
        for definition in by_name.chain(value.as_array().into_iter().flatten()) {
            let image = [definition, &definition["image"], &definition["name"]];
            let image = image
                .into_iter()
                .find_map(Value::as_str)
                .unwrap_or_default();
            containers.extend(Server::of_image(image).map(|server| Container {
                server,
                definition: definition.clone(),
                outer_variables: outer_variables.clone(),
            }));
        }
    }
    containers
}

impl Server {
    fn of_image(image: &str) -> Option<Self> {
        match file_name(image).split([':', '@']).next()? {
            "postgres" | "postgresql" | "postgis" | "pgvector" => Some(Self::Postgres),
            "redis" | "valkey" => Some(Self::Redis),
            _ => None,
        }
    }

    fn clients(self) -> &'static [&'static str] {
        match self {
            Self::Postgres => &[
                "psycopg", "asyncpg", "postgres", "\"pg\"", "/pgx", "lib/pq", "prisma",
            ],
            Self::Redis => &["redis", "valkey", "jedis"],
        }
    }
}

impl Container {
    fn service(&self) -> ServiceConfig {
        match self.server {
            Server::Postgres => self.postgres(),
            Server::Redis => {
                let port = self.port();
                ServiceConfig {
                    name: "redis".to_owned(),
                    command: format!("redis-server --port {port} --dir \"$TMPDIR\""),
                    ready: Some(Readiness::Port(port)),
                }
            }
        }
    }

    fn postgres(&self) -> ServiceConfig {
        let port = self.port();
        let user = self.variable("POSTGRES_USER").unwrap_or("postgres");
        let database = self.variable("POSTGRES_DB").unwrap_or(user);
        let mut lines = vec![
            // Debian keeps the server's programs off PATH.
            "PATH=$PATH:$(pg_config --bindir || true)".to_owned(),
            format!("initdb --no-sync -E UTF8 -A trust -U {user} \"$TMPDIR/db\""),
        ];
        if database != "postgres" {
            lines.push(format!(
                "echo 'CREATE DATABASE \"{database}\"' | postgres --single -D \"$TMPDIR/db\" postgres"
            ));
        }
        lines.push(format!(
            "postgres -F -D \"$TMPDIR/db\" -k \"$TMPDIR\" -p {port}"
        ));
        ServiceConfig {
            name: "postgres".to_owned(),
            command: lines.join("\n"),
            ready: Some(Readiness::Command(format!(
                "pg_isready -h 127.0.0.1 -p {port}"
            ))),
        }
    }

    /// The `5433` of `127.0.0.1:5433:5432`, or of `${PORT:-5433}:5432`.
    fn port(&self) -> u16 {
        let inner = match self.server {
            Server::Postgres => 5432,
            Server::Redis => 6379,
        };
        let mut mappings = self.definition["ports"].as_array().into_iter().flatten();
        let mapped = mappings.find_map(|mapping| {
            let host = match mapping.as_str() {
                Some(short) => short
                    .trim_end_matches("/tcp")
                    .strip_suffix(&format!(":{inner}"))?
                    .to_owned(),
                None if mapping["target"] == inner => mapping["published"].to_string(),
                None => return None,
            };
            let host = host.trim_end_matches(['}', '"']);
            host.rsplit([':', '-', '"']).next()?.parse().ok()
        });
        mapped.unwrap_or(inner)
    }

    /// Its value, or the default of `${NAME:-default}`, if that is a plain name.
    fn variable(&self, name: &str) -> Option<&str> {
        let own = ["environment", "env", "variables"].map(|key| &self.definition[key]);
        let value = own
            .into_iter()
            .chain(&self.outer_variables)
            .find_map(|variables| {
                let mut listed = variables.as_array().into_iter().flatten();
                let listed =
                    listed.find_map(|it| it.as_str()?.strip_prefix(name)?.strip_prefix('='));
                listed.or(variables[name].as_str())
            })?;
        let value = value
            .split_once(":-")
            .map_or(value, |(_, it)| it.trim_end_matches('}'));
        let is_plain =
            |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
        (!value.is_empty() && value.chars().all(is_plain)).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(yaml: &str) -> Vec<String> {
        let containers = containers_in(&text::parse_yaml("test", yaml).unwrap(), &[]);
        containers.iter().map(|it| it.service().command).collect()
    }

    #[test]
    fn only_plain_urls_of_this_machine_are_proposed() {
        let workflow = "jobs:\n  test:\n    steps:\n      - env:\n          \
                        DATABASE_URL: postgresql+psycopg://shop@localhost:5433/shop\n          \
                        STAGING_URL: postgres://shop@db.corp.test/shop\n          \
                        OTHER_URL: postgres://shop:${{ secrets.DB }}@localhost/shop\n          \
                        REDIS_URL: redis://localhost\n";
        let mut variables = BTreeMap::new();
        let workflow = text::parse_yaml("test", workflow).unwrap();
        add_local_urls(&workflow, "postgres", &mut variables);
        assert_eq!(Vec::from_iter(variables.into_keys()), ["DATABASE_URL"]);
    }

    #[test]
    fn a_url_between_containers_is_pointed_at_the_sandboxs_server() {
        let compose = "services:\n  db: {image: postgres, ports: ['5433:5432']}\n  web:\n    \
                       environment: ['DATABASE_URL=postgres://shop:word@db:5432/shop',\n      \
                       'STAGING_URL=postgres://shop@db.corp.test/shop']\n";
        let compose = text::parse_yaml("test", compose).unwrap();
        let service = containers_in(&compose, &[])[0].service();
        let mut variables = BTreeMap::new();
        add_container_urls(&compose, &service, &mut variables);
        let url = "postgres://shop@127.0.0.1:5433/shop".to_owned();
        assert_eq!(variables, [("DATABASE_URL".to_owned(), url)].into());
    }

    #[test]
    fn compose_files_and_workflows_give_ports_and_names_but_never_shell_code() {
        let compose = "services:\n  web: {image: nginx}\n  db:\n    image: docker.io/postgres:18\n    \
                       ports: ['127.0.0.1:5433:5432']\n    \
                       environment: ['POSTGRES_DB=${DB:-shop}', 'POSTGRES_USER=$(reboot)']\n";
        let [postgres] = &commands(compose)[..] else {
            panic!("{:?}", commands(compose));
        };
        for part in ["-U postgres ", "DATABASE \"shop\"", "-p 5433"] {
            assert!(postgres.contains(part), "{postgres}");
        }
        for (yaml, part) in [
            (
                "services: {db: {image: postgres, ports: ['${PORT:-5433}:5432']}}",
                "-p 5433",
            ),
            (
                "services: {db: {image: postgres, ports: ['5433:5432/tcp']}}",
                "-p 5433",
            ),
            (
                "services: {db: {image: postgres, ports: [{target: 5432, published: '5433'}]}}",
                "-p 5433",
            ),
            (
                "variables: {POSTGRES_USER: shop}\ntest: {services: [postgres]}",
                "-U shop ",
            ),
        ] {
            assert!(commands(yaml)[0].contains(part), "{yaml}");
        }
        for workflow in [
            "jobs: {test: {services: {cache: {image: 'redis:8'}}}}",
            "test: {services: ['redis:8']}",
        ] {
            assert_eq!(
                commands(workflow),
                ["redis-server --port 6379 --dir \"$TMPDIR\""]
            );
        }
    }
}
