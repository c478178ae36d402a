//! Does a failure say more about this machine than about the change?

use shipmoor_core::files;
use shipmoor_core::mask::Masked;
use shipmoor_lang::dependencies;
use shipmoor_lang::files::FileKind;
use shipmoor_runner::{Status, Suite, diagnosis};

use crate::diff::sources::{Revision, Sources};
use crate::evidence::Unknown;
use crate::run::Run;

const NO_SERVER: &str =
    "it needs a server that is not there; start one under the suite's `services`";

/// What base did in the same sandbox.
#[derive(Clone, Copy)]
pub(super) enum OnBase<'a> {
    Passed,
    Failed(&'a Masked),
    NotTried,
}

/// For a failure in `run` that has no counterpart on base.
pub(crate) fn explain(sources: &Sources, run: &Run, output: &Masked) -> Option<Unknown> {
    explain_beside(sources, None, run, output, OnBase::NotTried)
}

pub(super) fn explain_beside(
    sources: &Sources,
    suite: Option<&Suite>,
    run: &Run,
    output: &Masked,
    on_base: OnBase<'_>,
) -> Option<Unknown> {
    let install = suite.and_then(|suite| suite.install_command.clone());
    if let Some(package) = diagnosis::refused_download(output) {
        let package = package.to_owned();
        return Some(Unknown::NotInstalled { package, install });
    }
    // The sandbox is not to blame for a test that passed inside it on base.
    if let Some(hint) = run
        .sandbox_hint(output)
        .filter(|_| !matches!(on_base, OnBase::Passed))
    {
        return Some(Unknown::Sandbox { hint: hint.clone() });
    }
    if let Some(package) = diagnosis::missing_package(output) {
        let is_missing_on_base = matches!(on_base, OnBase::Failed(output)
            if diagnosis::missing_package(output) == Some(package));
        if is_uninstalled(sources, package, is_missing_on_base) {
            let package = package.to_owned();
            return Some(Unknown::NotInstalled { package, install });
        }
    }
    if matches!(on_base, OnBase::Failed(old) if diagnosis::lacks_its_program(old))
        && diagnosis::lacks_its_program(output)
    {
        return Some(Unknown::NeverBuilt);
    }
    // Such a test has not run on either side, so its old failure excuses nothing.
    if matches!(on_base, OnBase::Failed(old) if diagnosis::lacks_a_server(old))
        && diagnosis::lacks_a_server(output)
    {
        return Some(Unknown::Sandbox {
            hint: NO_SERVER.into(),
        });
    }
    let fails_on_both = matches!(on_base, OnBase::Failed(_));
    if let Some(hint) = run.hidden_settings.clone().filter(|_| fails_on_both) {
        return Some(Unknown::Sandbox { hint });
    }
    let is_generated_anew = suite.is_some_and(|it| it.config.setup.is_some());
    if let Some(source) = run.generated_from.clone()
        && fails_on_both
        && !is_generated_anew
    {
        return Some(Unknown::GeneratedFromTheChange { source });
    }
    (fails_on_both && changes_dependencies(sources))
        .then_some(Unknown::DependenciesChanged { install })
}

/// The one cause outside the code for which every test of `run` failed, if there is one.
pub(super) fn of_every_test(run: &Run) -> Option<Unknown> {
    if run.with_status(Status::Passed).next().is_some() {
        return None;
    }
    let cause_of = |output: &Masked| match run.sandbox_hint(output) {
        Some(hint) => Some(hint.clone()),
        None => diagnosis::lacks_a_server(output).then(|| NO_SERVER.into()),
    };
    let mut causes = run
        .with_status(Status::Failed)
        .map(|it| cause_of(&it.output));
    let hint = causes.next()??;
    causes
        .all(|cause| cause.as_ref() == Some(&hint))
        .then_some(Unknown::Sandbox { hint })
}

fn changes_dependencies(sources: &Sources) -> bool {
    let mut manifests = sources
        .changed
        .iter()
        .filter(|it| names_dependencies(&it.path));
    manifests.any(|file| {
        let [old, new] = sources.texts(file);
        dependencies::differ(&file.path, &old, &new)
    })
}

/// Whether a package that cannot be imported is the machine's lack, and not code never written.
fn is_uninstalled(sources: &Sources, package: &str, is_missing_on_base: bool) -> bool {
    const MOST_MANIFESTS: usize = 50;
    let paths = sources.paths(Revision::Head);
    let is_dotted = !package.contains('/');
    let top = match package.split_once('.') {
        Some((top, _)) if is_dotted => top,
        _ => package,
    };
    if is_dotted && has_module(paths, top) {
        // The project's own code: if it is there, only the import path is wrong.
        return is_missing_on_base && has_module(paths, package);
    }
    let manifests = paths.iter().filter(|path| names_dependencies(path));
    let mut texts = manifests
        .take(MOST_MANIFESTS)
        .filter_map(|path| sources.text(Revision::Head, path));
    is_missing_on_base || package == "pytest" || texts.any(|text| lists(&text, top))
}

fn has_module(paths: &[String], module: &str) -> bool {
    let module = module.replace('.', "/");
    let names_it = |path: &str, at: usize| {
        let rest = &path[at + module.len()..];
        (at == 0 || path[..at].ends_with('/')) && (rest.starts_with('/') || rest == ".py")
    };
    paths.iter().any(|path| {
        path.match_indices(&module)
            .any(|(at, _)| names_it(path, at))
    })
}

fn lists(manifest: &str, package: &str) -> bool {
    const OWN_NAME: [&str; 4] = ["module ", "name ", "name=", "\"name\""];
    let normalise = |text: &str| text.to_lowercase().replace('-', "_");
    let wanted = normalise(package);
    let is_wanted = |word: &str| {
        let bare = word.strip_prefix("python_").or(word.strip_prefix("py"));
        !word.is_empty() && (files::is_within(&wanted, word) || bare == Some(&wanted))
    };
    let is_separator = |c: char| !c.is_alphanumeric() && !"_/@.".contains(c);
    manifest
        .lines()
        .filter(|line| {
            !OWN_NAME
                .iter()
                .any(|key| line.trim_start().starts_with(key))
        })
        .any(|line| normalise(line).split(is_separator).any(is_wanted))
}

fn names_dependencies(path: &str) -> bool {
    FileKind::of(path).is_some_and(FileKind::names_dependencies)
}
