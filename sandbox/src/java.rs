//! What Maven and Gradle have downloaded, without `settings.xml` and `gradle.properties`, which lie
//! beside it and hold passwords.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use quick_xml::escape::escape;
use serde::Deserialize;
use shipmoor_core::dirs;
use walkdir::{DirEntry, WalkDir};

use crate::mount_table::MountTable;
use crate::plan::Environment;
use crate::{MAVEN_MIRRORS, folder};

/// Maven notes which repository each file came from, and refuses the file unless its settings name
/// that repository. With the notes under a name that no file has, it takes them all.
const MAVEN_OPTIONS: &str = "-Daether.enhancedLocalRepository.trackingFilename=_none \
    -Daether.lrm.enhanced.trackingFilename=_none";

/// Shows the downloads read-only. `builds` are the working copy's folders with a Java build.
pub(crate) fn show(builds: &[PathBuf], view: &mut MountTable, env: &mut Environment) {
    if builds.is_empty() {
        return;
    }
    if let Some(home) = home_of("MAVEN_USER_HOME", ".m2") {
        let settings = Settings::parse(&fs::read(home.join("settings.xml")).unwrap_or_default());
        env.insert(MAVEN_MIRRORS.into(), settings.offline_mirrors().into());
        let mut options = MAVEN_OPTIONS.to_owned();
        if let Some(repository) = view.read(&maven_repository(&home, &settings)) {
            // Maven's script splits this variable at spaces. Such a path is found only in HOME.
            let path = repository.to_string_lossy();
            if !path.contains(char::is_whitespace) {
                options += &format!(" -Dmaven.repo.local={path}");
            }
        }
        env.insert("MAVEN_OPTS".into(), options.into());
        view.read(&home.join("toolchains.xml"));
        let wrappers = ".mvn/wrapper/maven-wrapper.properties";
        add_wrapped(builds, wrappers, &home, "mvn", view, env);
    }
    if let Some(home) = home_of("GRADLE_USER_HOME", ".gradle") {
        if let Some(modules) = view.read(&home.join("caches/modules-2")) {
            let caches = modules.parent().unwrap_or(&modules);
            env.insert("GRADLE_RO_DEP_CACHE".into(), caches.into());
        }
        view.read(&home.join("jdks"));
        let wrappers = "gradle/wrapper/gradle-wrapper.properties";
        add_wrapped(builds, wrappers, &home, "gradle", view, env);
    }
}

/// The folders of Maven's repository whose files `mvn install` replaces under the same version.
pub(crate) fn snapshots() -> Vec<PathBuf> {
    let Some(home) = home_of("MAVEN_USER_HOME", ".m2") else {
        return Vec::new();
    };
    let settings = Settings::parse(&fs::read(home.join("settings.xml")).unwrap_or_default());
    snapshots_in(&maven_repository(&home, &settings))
}

fn snapshots_in(repository: &Path) -> Vec<PathBuf> {
    let all = WalkDir::new(repository).into_iter();
    let folders = all.filter_entry(|it| it.file_type().is_dir()).flatten();
    folders
        .filter(|it| it.file_name().as_encoded_bytes().ends_with(b"-SNAPSHOT"))
        .map(DirEntry::into_path)
        .collect()
}

fn home_of(variable: &str, usual: &str) -> Option<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from);
    named.or_else(|| Some(dirs::home()?.join(usual)))
}

/// What is taken from Maven's `settings.xml`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    local_repository: Option<String>,
    mirrors: Mirrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mirrors {
    mirror: Vec<Mirror>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Mirror {
    id: String,
    mirror_of: String,
}

impl Settings {
    fn parse(xml: &[u8]) -> Self {
        quick_xml::de::from_str(&String::from_utf8_lossy(xml)).unwrap_or_default()
    }

    fn local_repository(&self, user_home: &Path) -> Option<PathBuf> {
        let user_home = user_home.to_string_lossy();
        let path = self.local_repository.as_deref()?.trim();
        let path = path.replace("${user.home}", &user_home);
        Some(path.replace("${env.HOME}", &user_home).into())
    }

    /// The user's mirrors by name alone, since an address may hold a password. Maven files the
    /// versions that it has seen under those names, and needs them for a range, a snapshot or no
    /// version at all.
    fn offline_mirrors(&self) -> String {
        let rewrite = |mirror: &Mirror| {
            let [id, of] = [&mirror.id, &mirror.mirror_of].map(|it| escape(it.trim()));
            format!(
                "<mirror><id>{id}</id><mirrorOf>{of}</mirrorOf><url>https://offline.invalid</url></mirror>"
            )
        };
        self.mirrors.mirror.iter().map(rewrite).collect()
    }
}

fn maven_repository(home: &Path, settings: &Settings) -> PathBuf {
    let user_home = dirs::home().unwrap_or_default();
    (settings.local_repository(&user_home))
        // A repository that holds the settings would show them.
        .filter(|path| path.is_absolute() && !home.starts_with(path))
        .unwrap_or_else(|| home.join("repository"))
}

/// Puts first on PATH the `program` that a build's wrapper script has downloaded into `home`.
fn add_wrapped(
    builds: &[PathBuf],
    properties: &str,
    home: &Path,
    program: &str,
    view: &mut MountTable,
    env: &mut Environment,
) {
    let install = builds.iter().find_map(|build| {
        let properties = fs::read_to_string(build.join(properties)).ok()?;
        unpacked(
            &home.join("wrapper/dists"),
            distribution(&properties)?,
            program,
        )
    });
    let Some(install) = install.and_then(|install| view.read(&install)) else {
        return;
    };
    let others = env::split_paths(&env[OsStr::new("PATH")]);
    if let Ok(path) = env::join_paths([install.join("bin")].into_iter().chain(others)) {
        env.insert("PATH".into(), path);
    }
}

/// The name of the archive that a wrapper downloads, such as `gradle-8.5-bin`.
fn distribution(properties: &str) -> Option<&str> {
    let mut lines = properties.lines().map(str::trim);
    let url = lines.find(|line| line.starts_with("distributionUrl"))?;
    url.rsplit('/').next()?.strip_suffix(".zip")
}

/// Each archive is unpacked in `NAME/DIGEST`, or in a folder there. The name is only compared with
/// what exists, since the repository chooses it.
fn unpacked(distributions: &Path, name: &str, program: &str) -> Option<PathBuf> {
    let inside = |folder: &Path| folder::entries(folder).map(|entry| entry.path());
    let names = [name, name.trim_end_matches("-bin")].map(OsStr::new);
    folder::entries(distributions)
        .filter(|entry| names.contains(&entry.file_name().as_os_str()))
        .flat_map(|entry| inside(&entry.path()))
        .flat_map(|digest| inside(&digest).chain([digest]))
        .find(|install| install.join("bin").join(program).is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_snapshots_are_watched() {
        let repository = tempfile::tempdir().unwrap();
        let versions =
            ["1.0", "1.1-SNAPSHOT"].map(|it| repository.path().join("com/shop/money").join(it));
        versions
            .iter()
            .for_each(|it| fs::create_dir_all(it).unwrap());
        assert_eq!(snapshots_in(repository.path()), versions[1..]);
    }

    #[test]
    fn the_repository_in_a_comment_is_not_the_one_in_use() {
        let home = Path::new("/home/me");
        let repository = |more: &str| {
            let sample = "<!-- <localRepository>/path/to/repo</localRepository> -->";
            let xml = format!("\u{feff}<settings>{sample}{more}</settings>");
            Settings::parse(xml.as_bytes()).local_repository(home)
        };
        assert_eq!(repository(""), None);
        let moved = "<localRepository> ${user.home}/jars </localRepository>";
        assert_eq!(repository(moved), Some(home.join("jars")));
    }

    #[test]
    fn a_mirror_keeps_its_name_and_loses_its_address() {
        let settings =
            b"<settings><servers><server><id>a</id><password>b</password></server></servers>
            <mirrors><!-- <mirror><id>old</id><mirrorOf>*</mirrorOf></mirror> -->
            <mirror><url>https://me:b@x.test</url><id> nexus </id><mirrorOf>*</mirrorOf></mirror>
            </mirrors></settings>";
        assert_eq!(
            Settings::parse(settings).offline_mirrors(),
            "<mirror><id>nexus</id><mirrorOf>*</mirrorOf><url>https://offline.invalid</url></mirror>"
        );
    }

    #[test]
    fn a_wrappers_download_is_found_in_either_layout() {
        let dists = tempfile::tempdir().unwrap();
        for (archive, install, program) in [
            ("gradle-8.5-bin", "gradle-8.5-bin/1a/gradle-8.5", "gradle"),
            ("apache-maven-3.9.6-bin", "apache-maven-3.9.6/2b", "mvn"),
        ] {
            let install = dists.path().join(install);
            fs::create_dir_all(install.join("bin")).unwrap();
            fs::write(install.join("bin").join(program), "").unwrap();
            let properties = format!("a=b\r\ndistributionUrl=https\\://x.test/{archive}.zip\r\n");
            let name = distribution(&properties).unwrap();
            assert_eq!(unpacked(dists.path(), name, program), Some(install));
        }
        assert_eq!(unpacked(dists.path(), "gradle-9.0-bin", "gradle"), None);
    }
}
