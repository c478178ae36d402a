//! The one table of file kinds. Every crate asks here, so that no two can disagree about a path.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

/// What a file is, where its path alone tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// It exists to hold secrets, which need have no shape that masking would know.
    Credentials,
    /// It lies in a folder that a package manager fills.
    Installed,
    /// Other people's code, copied into the repository.
    Vendored,
    /// The exact versions of the dependencies.
    LockFile,
    /// A tool wrote it.
    Generated,
    /// It declares a package or its dependencies.
    Manifest,
    /// It configures continuous integration, and nothing that a user runs.
    Ci,
    /// Text for people.
    Prose,
}

/// The names that a project's own Python environment has, the most usual first.
pub const VIRTUAL_ENVIRONMENTS: [&str; 3] = [".venv", "venv", "env"];

/// Globs that match from any folder and in any letter case. The first row that matches decides,
/// and a row with no kind makes an exception to the rows below it.
const TABLE: &[(Option<FileKind>, &str)] = &[
    (None, ".env.{example,sample,template,dist}"),
    (
        Some(FileKind::Credentials),
        ".env.* *.{env,pem,key,p12,pfx,jks,keystore,netrc,pgpass,git-credentials} \
         id_{rsa,dsa,ecdsa,ed25519} .{npmrc,pypirc,htpasswd,envrc} .aws/credentials \
         .cargo/credentials{,.toml} .docker/config.json *.tfstate",
    ),
    (
        Some(FileKind::Installed),
        "{node_modules,bower_components,site-packages,.venv,.yarn,Pods}/**",
    ),
    // Here a vendor is someone whom the application serves.
    (
        None,
        "{pages,components,routes,views,screens,controllers,handlers,models,features,domain,src/app}/vendor/** \
         src/{main,test}/{java,kotlin}/**/vendor/**",
    ),
    (
        Some(FileKind::Vendored),
        "{vendor,vendored,_vendor,third_party,third-party}/**",
    ),
    (
        Some(FileKind::LockFile),
        "*.{lock,lockb,lockfile} *-lock.{json,yaml} npm-shrinkwrap.json packages.lock.json \
         .terraform.lock.hcl pylock.toml go.{sum,work.sum}",
    ),
    (
        Some(FileKind::Generated),
        "{dist,generated,__generated__,__snapshots__}/** *.{generated,gen}.* *.min.{js,css} \
         *.{js,css}.map *.pb.{go,cc,h} *_pb2{,_grpc}.py *.g.{dart,cs}",
    ),
    (
        Some(FileKind::Manifest),
        "pyproject.toml setup.{py,cfg} Pipfile environment.{yml,yaml} \
         *{requirements,constraints}*.{txt,in} requirements/*.{txt,in} Cargo.toml go.{mod,work} \
         package.json pnpm-workspace.yaml pom.xml *.gradle{,.kts} libs.versions.toml \
         CMakeLists.txt conanfile.{txt,py} vcpkg.json Gemfile composer.json *.csproj",
    ),
    (
        Some(FileKind::Ci),
        ".github/{workflows,actions}/** .github/dependabot.{yml,yaml} .circleci/** .buildkite/** \
         .{gitlab-ci,travis,pre-commit-config,readthedocs,codecov}.{yml,yaml} Jenkinsfile \
         {azure-pipelines,appveyor,codecov}.{yml,yaml} renovate.json{,5}",
    ),
    (
        Some(FileKind::Prose),
        "*.{md,markdown,mdx,rst,adoc} {doc,docs}/**/*.txt \
         {README,CHANGES,CHANGELOG,HISTORY,NEWS,AUTHORS,CONTRIBUTORS,NOTICE,COPYING}{,.txt} \
         LICEN{S,C}E{,.txt,-*}",
    ),
];

impl FileKind {
    /// `None` for source code, data and all else. `path` is from the repository's root.
    pub fn of(path: &str) -> Option<Self> {
        static ROWS: LazyLock<Vec<(Option<FileKind>, GlobSet)>> = LazyLock::new(|| {
            TABLE
                .iter()
                .map(|(kind, globs)| (*kind, compile(globs)))
                .collect()
        });
        ROWS.iter().find(|(_, globs)| globs.is_match(path))?.0
    }

    /// Whether a file of this kind can say which packages a project needs.
    pub fn names_dependencies(self) -> bool {
        matches!(self, Self::Manifest | Self::LockFile)
    }

    /// Whether neither a build nor a test runner takes orders from such a file.
    pub fn is_never_run(self) -> bool {
        matches!(self, Self::Prose | Self::Ci)
    }

    /// Whether nobody in the project writes such a file by hand.
    pub fn is_machine_made(self) -> bool {
        matches!(
            self,
            Self::Installed | Self::Vendored | Self::LockFile | Self::Generated
        )
    }

    /// The kind as a report words it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Credentials => "credentials",
            Self::Installed | Self::Vendored => "vendored",
            Self::LockFile => "lock file",
            Self::Generated => "generated",
            Self::Manifest => "manifest",
            Self::Ci => "CI configuration",
            Self::Prose => "prose",
        }
    }
}

/// Whether the file is a program's source, in a language that we parse or in another.
pub fn is_source_code(path: &str) -> bool {
    const EXTENSIONS: &str = "py pyx js jsx mjs cjs ts tsx mts cts vue svelte go rs java kt scala \
                              c h cc cpp cxx hpp cs fs swift m mm rb php dart ex exs erl hs zig lua";
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        let mut known = EXTENSIONS.split_whitespace();
        known.any(|known| known.eq_ignore_ascii_case(extension))
    })
}

/// Whether the file is source that the project writes for its users, and so would test.
pub fn is_shipped_code(path: &str) -> bool {
    const SIDE_FOLDERS: &str =
        "doc docs example examples bench benches benchmarks testdata fixtures";
    let is_aside = |part: &str| SIDE_FOLDERS.split(' ').any(|folder| folder == part);
    // A Java package may well be called `com.example`.
    let mut folders = path.split('/').take_while(|part| *part != "java");
    is_source_code(path) && FileKind::of(path).is_none() && !folders.any(is_aside)
}

/// Whether the file is code that a build tool runs or reads, and that no test is expected to run.
pub fn is_tooling(path: &str) -> bool {
    static TOOLING: LazyLock<GlobSet> = LazyLock::new(|| {
        compile(
            "build.rs {noxfile,manage,fabfile}.py {gulpfile,gruntfile}.* *.config.* .*rc.* *.d.ts \
             *.stories.* *.{bench,benchmark,tst,test-d}.* fuzz_targets/**",
        )
    });
    TOOLING.is_match(path)
}

/// Whether code or a database is often generated from such a file.
pub fn is_a_schema(path: &str) -> bool {
    static SCHEMAS: LazyLock<GlobSet> = LazyLock::new(|| {
        compile(
            "*.{proto,thrift,graphql,gql,avsc,sql,prisma} {openapi,swagger}*.{json,yml,yaml} \
             migrations/**",
        )
    });
    SCHEMAS.is_match(path)
}

/// Whether the file is one numbered step of a database's history, which each database runs once.
pub fn is_a_migration(path: &str) -> bool {
    static STEPS: LazyLock<GlobSet> = LazyLock::new(|| {
        compile(
            "{migrations,migration,migrate}/**/{[0-9],v[0-9]}*.{py,sql,js,cjs,mjs,ts} \
             migrations/[0-9]*/*.sql {alembic,migrations,migration}/versions/[!_]*.py",
        )
    });
    STEPS.is_match(path)
}

/// Whether the file is a style sheet, an image or a font.
pub fn is_only_looked_at(path: &str) -> bool {
    static LOOKS: LazyLock<GlobSet> =
        LazyLock::new(|| compile("*.{css,scss,sass,less,svg,png,jpg,jpeg,webp,ico,woff2}"));
    LOOKS.is_match(path)
}

/// Whether a tool writes into `node_modules` according to such a file.
pub fn rewrites_packages(path: &str) -> bool {
    static SOURCES: LazyLock<GlobSet> = LazyLock::new(|| compile("*.prisma patches/*.patch"));
    SOURCES.is_match(path)
}

/// Whether a comment near the top says that a tool wrote the file.
pub fn says_generated(text: &str) -> bool {
    const AUTOMATIC: [&str; 3] = ["auto-generated", "autogenerated", "automatically generated"];
    text.lines()
        .take(20)
        .filter(|line| {
            line.trim_start()
                .starts_with(['#', '/', '*', '<', '-', ';'])
        })
        .map(str::to_ascii_lowercase)
        .any(|line| {
            line.contains("@generated")
                || line.contains("<auto-generated")
                || (line.contains("generated") && line.contains("do not edit"))
                || (line.contains("this file") && AUTOMATIC.iter().any(|it| line.contains(it)))
        })
}

fn compile(globs: &str) -> GlobSet {
    let globs = globs.split_whitespace().map(|glob| {
        GlobBuilder::new(&format!("**/{glob}"))
            .literal_separator(true)
            .case_insensitive(true)
            .empty_alternates(true)
            .build()
            .expect("the table's globs are valid")
    });
    GlobSet::new(globs).expect("the table's globs are valid")
}

#[cfg(test)]
mod tests {
    use super::FileKind::*;
    use super::*;

    #[test]
    fn a_scaffold_that_is_meant_to_be_edited_is_not_generated() {
        assert!(says_generated(
            "// This file is auto-generated by openapi-ts"
        ));
        assert!(!says_generated(
            "# ### commands auto generated by Alembic - please adjust! ###"
        ));
    }

    #[test]
    fn the_first_row_that_matches_decides() {
        for (path, kind) in [
            (".env", Some(Credentials)),
            ("deploy/.env.production", Some(Credentials)),
            ("vendor/server.PEM", Some(Credentials)),
            (".env.example", None),
            ("web/node_modules/a/package.json", Some(Installed)),
            ("web/vendor/chart.js", Some(Vendored)),
            ("web/pages/vendor/Payouts.tsx", None),
            ("uv.lock", Some(LockFile)),
            ("api/user_pb2.py", Some(Generated)),
            ("requirements.txt", Some(Manifest)),
            ("docs/requirements-dev.txt", Some(Manifest)),
            ("CMakeLists.txt", Some(Manifest)),
            (".github/workflows/test.yml", Some(Ci)),
            ("Readme", Some(Prose)),
            ("docs/guide/start.txt", Some(Prose)),
            ("data/rates.txt", None),
            ("src/history.py", None),
            ("src/distance.rs", None),
        ] {
            assert_eq!(FileKind::of(path), kind, "{path}");
        }
    }

    #[test]
    fn a_benchmark_beside_the_code_is_not_expected_to_run() {
        assert!(is_tooling("src/parse.bench.ts"));
        assert!(!is_tooling("src/bench.ts"));
    }
}
