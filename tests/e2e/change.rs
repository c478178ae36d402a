//! Every way of choosing a change, in every kind of clone. A review shows what was chosen: its agent
//! here posts back the rows that each file's diff adds and removes.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::support::{Project, Run};

const ECHO: &str = r#"#!/bin/sh
rows=$(grep -oE '\\n[-+][a-z0-9]+' | cut -c3- | tr '\n' ' ')
echo '{"choices": [{"message": {"tool_calls": [
    {"name": "code_comment", "arguments": {"content": "'"$rows"'"}}, {"name": "task_done"}]}}]}'
"#;

fn review(project: &Project, args: &[&str]) -> Run {
    let agent = project.write_script(project.outside("echo"), ECHO);
    let flags = [
        "review",
        "--json",
        "--no-filter",
        "--agent-unconfined",
        "--agent",
        agent.to_str().unwrap(),
    ];
    project.shipmoor(&[&flags, args].concat())
}

/// `path: rows` for each file of the change, or `path: reason` for one that is not read.
#[track_caller]
fn chosen(project: &Project, args: &[&str]) -> Vec<String> {
    let report = review(project, args).exits(0).json();
    let line = |file: &serde_json::Value| {
        let finding = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["path"] == file["path"]);
        let said = finding.map_or(&file["reason"], |finding| &finding["message"]);
        format!(
            "{}: {}",
            file["path"].as_str().unwrap(),
            said.as_str().unwrap()
        )
    };
    report["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

/// A check chooses the branch where a review chooses the working copy.
fn plan(project: &Project) -> Run {
    project.shipmoor(&["claim-check", "--plan"]).exits(0)
}

/// `main` and `topic` have each moved on by a commit, and `topic` is checked out.
fn diverge(project: Project) -> Project {
    project.write_all(&[("a.py", "one\n"), ("lib/b.py", "one\n")]);
    project.commit("Start");
    project.git(&["branch", "topic"]);
    project.write("lib/b.py", "main\n");
    project.commit("On main");
    project.git(&["checkout", "-q", "topic"]);
    project.write("a.py", "topic\n");
    project.commit("On topic");
    project
}

fn initialised_with(option: &str) -> Project {
    let project = Project::without_git();
    project.git(&["init", "-q", "-b", "main", "--template=", option]);
    project
}

fn clone_of(origin: &Project, options: &[&str]) -> Project {
    let (clone, url) = (
        Project::without_git(),
        format!("file://{}", origin.root().display()),
    );
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    clone.git(&[&["clone", "-q", "--template="], options, &[&url, "."]].concat());
    clone
}

fn every_mode_works_in(project: &Project) {
    project.write("a.py", "staged\n");
    project.git(&["add", "a.py"]);
    project.write_all(&[("a.py", "unstaged\n"), ("new.py", "untracked\n")]);
    let before = snapshot(&project.root());

    assert_eq!(
        chosen(project, &[]),
        ["a.py: -topic +unstaged", "new.py: +untracked"]
    );
    assert_eq!(chosen(project, &["--staged"]), ["a.py: -topic +staged"]);
    assert_eq!(
        chosen(project, &["--commit", "main"]),
        ["lib/b.py: -one +main"]
    );
    assert_eq!(
        chosen(project, &["--from", "main"]),
        ["a.py: -one +unstaged", "new.py: +untracked"]
    );
    assert_eq!(
        chosen(project, &["--diff", "main...topic"]),
        ["a.py: -one +topic"]
    );
    assert!(
        snapshot(&project.root()) == before,
        "the work tree or .git was written to"
    );
}

fn snapshot(path: &Path) -> BTreeMap<PathBuf, (std::time::SystemTime, Vec<u8>)> {
    let own = (
        path.symlink_metadata().unwrap().modified().unwrap(),
        fs::read(path).unwrap_or_default(),
    );
    let beneath = fs::read_dir(path)
        .into_iter()
        .flatten()
        .flat_map(|entry| snapshot(&entry.unwrap().path()));
    beneath.chain([(path.to_owned(), own)]).collect()
}

#[test]
fn a_plain_repository() {
    let project = diverge(Project::new());
    every_mode_works_in(&project);
    assert_eq!(
        chosen(&project, &["--from", "topic", "--to", "main"]),
        ["lib/b.py: -one +main"]
    );
    assert_eq!(
        chosen(&project, &["--commit", "HEAD~1"]),
        ["a.py: +one", "lib/b.py: +one"]
    );
    assert_eq!(
        chosen(&project, &["--commit", "HEAD~1", "lib"]),
        ["lib/b.py: +one"]
    );
    assert_eq!(
        chosen(&project, &["--changed", "new.py"]),
        ["new.py: +untracked"]
    );
    assert_eq!(
        chosen(&project, &["--scan"]),
        ["a.py: +unstaged", "lib/b.py: +one", "new.py: +untracked"]
    );
}

#[test]
fn a_reftable_repository() {
    every_mode_works_in(&diverge(initialised_with("--ref-format=reftable")));
}

#[test]
fn a_sha256_repository() {
    every_mode_works_in(&diverge(initialised_with("--object-format=sha256")));
}

#[test]
fn a_packed_repository_with_a_split_index() {
    let project = diverge(Project::new());
    project.git(&["gc", "-q"]);
    project.git(&[
        "update-index",
        "--split-index",
        "--index-version=4",
        "--untracked-cache",
    ]);
    every_mode_works_in(&project);
}

#[test]
fn a_linked_worktree() {
    let (main, linked) = (diverge(Project::new()), Project::without_git());
    main.git(&["checkout", "-q", "main"]);
    main.git(&[
        "worktree",
        "add",
        "-q",
        linked.root().to_str().unwrap(),
        "topic",
    ]);
    every_mode_works_in(&linked);
}

#[test]
fn a_clone_that_borrows_its_objects() {
    let (origin, clone) = (diverge(Project::new()), Project::without_git());
    clone.git(&[
        "clone",
        "-q",
        "--shared",
        "--template=",
        origin.root().to_str().unwrap(),
        ".",
    ]);
    clone.git(&["branch", "-q", "main", "origin/main"]);
    every_mode_works_in(&clone);
}

#[test]
fn a_sparse_checkout_has_deleted_nothing() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let project = diverge(Project::new());
        project.git(&["sparse-checkout", "set", "--cone", index, "elsewhere"]);
        assert!(!project.root().join("lib").exists());
        every_mode_works_in(&project);
    }
}

#[test]
fn before_the_first_commit_everything_is_new() {
    let project = Project::new();
    assert_eq!(chosen(&project, &[]), [""; 0]);
    project.write_all(&[("a.py", "staged\n"), ("b.py", "untracked\n")]);
    project.git(&["add", "a.py"]);
    assert_eq!(chosen(&project, &[]), ["a.py: +staged", "b.py: +untracked"]);
    assert_eq!(chosen(&project, &["--staged"]), ["a.py: +staged"]);
    review(&project, &["--commit", "HEAD"])
        .exits(2)
        .warns("no commits");
}

#[test]
fn a_merge_is_compared_with_its_first_parent() {
    let project = diverge(Project::new());
    project.git(&["merge", "-q", "--no-edit", "main"]);
    project.git(&["tag", "-a", "-m", "Release", "v1"]);
    assert_eq!(
        chosen(&project, &["--commit", "v1"]),
        ["lib/b.py: -one +main"]
    );
    assert_eq!(chosen(&project, &["--from", "main"]), ["a.py: -one +topic"]);
}

#[test]
fn what_the_default_branch_brings_is_no_part_of_the_change() {
    let project = diverge(Project::new());
    let main = project.git(&["rev-parse", "--short=10", "main"]);
    project.git(&["merge", "--no-commit", "--no-ff", "main"]);
    plan(&project).prints(main.trim());
    project.commit("Merge");

    for (remote, commit) in [("origin", "main~"), ("upstream", "main")] {
        project.git(&["remote", "add", remote, "."]);
        project.git(&["update-ref", &format!("refs/remotes/{remote}/main"), commit]);
    }
    plan(&project).prints(main.trim());
}

#[test]
fn an_unrelated_remote_is_not_the_default_branch() {
    let project = diverge(Project::new());
    let unrelated = project.git(&["commit-tree", "-m", "Template", "main^{tree}"]);
    project.git(&["remote", "add", "template", "."]);
    project.git(&["update-ref", "refs/remotes/template/main", unrelated.trim()]);
    plan(&project).prints("since main");
}

#[test]
fn a_review_withholds_what_any_config_on_disk_ignores() {
    let project = diverge(Project::new());
    project.write("lib/.shipmoor.yaml", "ignore: [b.py]\n");
    project.write("lib/b.py", "secret\n");
    project.write("samples/.shipmoor.yaml", "unknown: key\n");
    project.commit("Configure");
    let withheld = "lib/b.py: withheld: it is ignored by the config".to_owned();
    assert!(chosen(&project, &["--from", "main"]).contains(&withheld));
    assert!(chosen(&project, &["--scan", "lib"]).contains(&withheld));
}

#[test]
fn a_conflict_is_read_from_the_working_copy_and_refused_in_the_index() {
    let project = diverge(Project::new());
    project.write("lib/b.py", "topic\n");
    project.commit("Clash");
    Run::of(project.program("git").args([
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.invalid",
        "merge",
        "main",
    ]))
    .exits(1);
    project.write("lib/b.py", "both\n");
    assert_eq!(chosen(&project, &[]), ["lib/b.py: -topic +both"]);
    review(&project, &["--staged"])
        .exits(2)
        .warns("lib/b.py has an unresolved merge conflict");
}

#[test]
fn missing_history_names_the_fetch_to_run() {
    let shallow = clone_of(
        &diverge(Project::new()),
        &["--depth=1", "--no-single-branch"],
    );
    for args in [
        ["--commit", "HEAD"],
        ["--from", "origin/main"],
        ["--from", "HEAD~1"],
    ] {
        review(&shallow, &args)
            .exits(2)
            .warns("git fetch --unshallow");
    }
    shallow.write("a.py", "edited\n");
    assert_eq!(chosen(&shallow, &[]), ["a.py: -topic +edited"]);
    assert_eq!(
        chosen(&shallow, &["--from", "HEAD"]),
        ["a.py: -topic +edited"]
    );
}

#[test]
fn enough_history_is_enough() {
    let shallow = clone_of(
        &diverge(Project::new()),
        &["--depth=2", "--no-single-branch"],
    );
    assert_eq!(
        chosen(&shallow, &["--commit", "HEAD"]),
        ["a.py: -one +topic"]
    );
    assert_eq!(
        chosen(&shallow, &["--from", "origin/main"]),
        ["a.py: -one +topic"]
    );
}

#[test]
fn a_partial_clone_names_a_fetch_that_fixes_it() {
    let origin = diverge(Project::new());
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let partial = clone_of(&origin, &[filter]);
        review(&partial, &["--commit", "origin/main"])
            .exits(2)
            .warns("git fetch --refetch --no-filter");
        partial.git(&["fetch", "-q", "--refetch", "--no-filter"]);
        assert_eq!(
            chosen(&partial, &["--commit", "origin/main"]),
            ["lib/b.py: -one +main"]
        );
    }
}

#[test]
fn a_bad_choice_is_a_usage_error() {
    let project = diverge(Project::new());
    review(&project, &["--commit", "nowhere"])
        .exits(2)
        .warns("`nowhere` does not name a commit");
    review(&project, &["--commit", "HEAD:a.py"])
        .exits(2)
        .warns("does not name a commit");
    review(&project, &["--diff", "main"])
        .exits(2)
        .warns("BASE...HEAD");
    review(&project, &["--staged", "--scan"]).exits(2);
    review(&project, &["--to", "main"]).exits(2);
    review(&project, &["absent"])
        .exits(2)
        .warns("does not exist");
    review(&Project::without_git(), &[])
        .exits(2)
        .warns("not inside a git work tree");
    project.git(&["checkout", "-q", "--orphan", "apart"]);
    project.commit("Apart");
    review(&project, &["--from", "main"])
        .exits(2)
        .warns("no common ancestor");
}

#[test]
fn odd_paths_arrive_intact() {
    let project = Project::with(&[("old name.py", "one\ntwo\nthree\nfour\n")]);
    project.remove("old name.py");
    project.write("néw näme.py", "one\ntwo\nthree\nfive\n");
    let names = [
        "\"q\".py",
        "-dash.py",
        ":(glob)*.py",
        "d b/a.py",
        "line\nbreak.py",
        "tab\there.py",
        "日本.py",
    ];
    names
        .iter()
        .for_each(|name| drop(project.write(name, "x\n")));
    project.write(OsStr::from_bytes(b"latin\xe9.py"), "x\n");
    let mut expected = names.map(|name| format!("{name}: +x")).to_vec();
    expected.extend([
        "latin\u{fffd}.py: +x".to_owned(),
        "néw näme.py: -four +five".to_owned(),
    ]);
    expected.sort();
    assert_eq!(chosen(&project, &[]), expected);
    project.commit("Odd");
    assert_eq!(chosen(&project, &["--commit", "HEAD"]), expected);
}

#[test]
fn files_folders_and_links_may_trade_places() {
    let project = Project::with(&[
        ("a.py", "one\n"),
        ("b.py/c.py", "two\n"),
        ("d.py", "three\n"),
        ("e.py", "x\n"),
    ]);
    project.remove("a.py");
    project.remove("d.py");
    fs::remove_dir_all(project.root().join("b.py")).unwrap();
    project.write_all(&[("a.py/in.py", "four\n"), ("b.py", "five\n")]);
    project.write_script("e.py", "x\n");
    symlink("b.py", project.root().join("d.py")).unwrap();
    let expected = [
        "a.py: -one",
        "a.py/in.py: +four",
        "b.py: +five",
        "b.py/c.py: -two",
        "d.py: symbolic link",
        "e.py: no line changed",
    ];
    assert_eq!(chosen(&project, &[]), expected);
    project.git(&["add", "-A"]);
    assert_eq!(chosen(&project, &["--staged"]), expected);
}

#[test]
fn the_index_is_read_as_git_commit_would_read_it() {
    let project = Project::with(&[("kept.py", "one\n")]);
    project.write("later.py", "promised\n");
    project.git(&["add", "--intent-to-add", "later.py"]);
    project.git(&["rm", "-q", "--cached", "kept.py"]);
    assert_eq!(chosen(&project, &["--staged"]), ["kept.py: -one"]);
    assert_eq!(chosen(&project, &[]), ["later.py: +promised"]);
}

#[test]
fn a_hook_of_git_commit_sees_the_index_that_will_be_committed() {
    let project = Project::with(&[("a.py", "one\n"), ("b.py", "one\n")]);
    project.write_all(&[("a.py", "two\n"), ("b.py", "two\n")]);
    let listing = project.outside("listing.json");
    let hook = format!(
        "#!/bin/sh\n'{}' scan --staged --json > '{}'\n",
        crate::support::SHIPMOOR,
        listing.display()
    );
    project.write_script(".git/hooks/pre-commit", &hook);
    project.git(&["commit", "-q", "-m", "Only one", "a.py"]);
    assert!(project.read(&listing).contains("a.py") && !project.read(&listing).contains("b.py"));
}

#[test]
fn an_edited_or_moved_submodule_is_listed_and_not_entered() {
    let (project, inner) = (
        Project::with(&[("a.py", "one\n")]),
        Project::with(&[("b.py", "one\n")]),
    );
    let url = inner.root().display().to_string();
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        &url,
        "sub",
    ]);
    project.commit("Add a submodule");
    project.git(&["config", "diff.ignoreSubmodules", "all"]);
    project.write("sub/b.py", "two\n");
    assert_eq!(chosen(&project, &[]), ["sub: submodule pointer"]);
    project.git(&["-C", "sub", "commit", "-q", "-a", "-m", "Move"]);
    assert_eq!(chosen(&project, &[]), ["sub: submodule pointer"]);
    project.git(&["config", "--unset", "diff.ignoreSubmodules"]);
    project.commit("Move the submodule");
    assert_eq!(
        chosen(&project, &["--commit", "HEAD"]),
        ["sub: submodule pointer"]
    );
    project.git(&["submodule", "deinit", "-q", "sub"]);
    assert_eq!(chosen(&project, &[]), [""; 0]);
}

#[test]
fn nothing_that_git_config_names_is_run_or_obeyed() {
    let project = Project::with(&[
        ("a.py", "one\n"),
        ("b.py", "1\n2\n3\n4\n"),
        (
            ".gitattributes",
            "* diff=x\na.py filter=x\nnew.py filter=x\n",
        ),
    ]);
    project.git(&["mv", "b.py", "c.py"]);
    project.write_all(&[
        ("a.py", "two\n"),
        ("c.py", "1\n2\n3\n5\n"),
        ("new.py", "x\n"),
    ]);
    let canary = project.outside("ran");
    let program = project.write_script(
        project.outside("program"),
        &format!("#!/bin/sh\ntouch '{}'\n", canary.display()),
    );
    let program = program.to_str().unwrap();
    for key in [
        "filter.x.clean",
        "filter.x.smudge",
        "diff.x.textconv",
        "diff.x.command",
        "core.fsmonitor",
    ] {
        project.git(&["config", key, program]);
    }
    for (key, value) in [
        ("filter.x.process", program),
        ("filter.x.required", "true"),
        ("diff.external", program),
        ("diff.noprefix", "true"),
        ("color.ui", "always"),
        ("status.showUntrackedFiles", "no"),
    ] {
        project.git(&["config", "--global", key, value]);
    }
    assert_eq!(
        chosen(&project, &[]),
        [
            "a.py: withheld: it is under a git filter",
            "c.py: -4 +5",
            "new.py: withheld: it is under a git filter"
        ]
    );
    assert_eq!(chosen(&project, &["--staged"]), ["c.py: no line changed"]);
    assert!(!canary.exists());
}

#[test]
fn line_ends_that_git_converts_are_no_change() {
    let project = Project::with(&[
        ("a.py", "one\n"),
        (".gitattributes", "* text=auto eol=crlf\n"),
    ]);
    project.write("a.py", "one\r\n");
    assert_eq!(chosen(&project, &[]), [""; 0]);
}

#[test]
fn an_edited_gitignore_exposes_nothing() {
    let project = Project::with(&[
        (".gitignore", ".env\nlocal/\n"),
        ("lib/.gitignore", "key.py\n"),
    ]);
    project.write_all(&[
        (".env", "x\n"),
        ("local/a.py", "x\n"),
        ("lib/key.py", "x\n"),
        ("mine.py", "x\n"),
    ]);
    project.write_all(&[
        (".gitignore", "!.env\n"),
        (".git/info/exclude", "mine.py\n"),
    ]);
    project.remove("lib/.gitignore");
    let expected = [
        ".gitignore: not source code or config",
        "lib/.gitignore: not source code or config",
    ];
    assert_eq!(chosen(&project, &[]), expected);
    project.git(&["commit", "-q", "-a", "-m", "Expose"]);
    assert_eq!(chosen(&project, &["--from", "HEAD~1"]), expected);
}

#[test]
fn our_own_outputs_and_installed_packages_are_no_part_of_a_change() {
    let project = Project::with(&[("a.py", "one\n")]);
    project.write_all(&[
        ("a.py", "two\n"),
        ("node_modules/x/a.js", "x\n"),
        ("env/pyvenv.cfg", ""),
        ("env/a.py", "x\n"),
    ]);
    review(
        &project,
        &["--output", "out.json", "--markdown-summary", "out.md"],
    )
    .exits(0);
    project
        .shipmoor(&["scan", "--sarif", "--output", "out.sarif"])
        .exits(0);
    assert_eq!(chosen(&project, &[]), ["a.py: -one +two"]);
}

#[test]
fn the_config_comes_from_the_base() {
    let project = Project::with(&[(".shipmoor.yaml", "ignore: [b.py]\n")]);
    project.write_all(&[
        (".shipmoor.yaml", "ignore: [a.py]\n"),
        ("a.py", "x\n"),
        ("b.py", "x\n"),
    ]);
    review(&project, &[]).warns("this change edits .shipmoor.yaml");
    assert_eq!(
        chosen(&project, &[])[1..],
        ["a.py: +x", "b.py: withheld: it is ignored by the config"]
    );
    assert_eq!(
        chosen(&project, &["--config", ".shipmoor.yaml"])[1..],
        ["a.py: withheld: it is ignored by the config", "b.py: +x"]
    );
}
