//! The ways in which people name a test: by the runner's own id, by file, or by class or suite.

use globset::Glob;
use shipmoor_core::files;
use shipmoor_core::mask::mask_in_id;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::paths::file_name;
use shipmoor_runner::{Test, TestFilter};

const SEPARATORS: [&str; 7] = ["::", " > ", " › ", ".", " ", "#", "$"];

/// How closely a name fits a test, from loosest to closest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// By its own name, without what surrounds it.
    Bare,
    /// By a file, class or function that holds it, or by a full name in another runner's spelling.
    Member,
}

/// The candidates that `id` names. `test_of` gives each one's test and its suite's folder. A bare
/// name counts only where nothing fits better.
pub(crate) fn named<'t, T>(
    id: &str,
    candidates: impl Iterator<Item = T>,
    test_of: impl Fn(&T) -> (&'t Test, &'t str),
) -> Vec<T> {
    let id = &mask_in_id(id);
    let mut fitting = Vec::new();
    for candidate in candidates {
        let (test, suite_dir) = test_of(&candidate);
        fitting.extend(fit(id, test, suite_dir).map(|fit| (fit, candidate)));
    }
    let best = fitting.iter().map(|(fit, _)| *fit).max();
    fitting.retain(|(fit, _)| Some(*fit) == best);
    fitting
        .into_iter()
        .map(|(_, candidate)| candidate)
        .collect()
}

pub(crate) fn is_retired(glob: &str, test: &Test, suite_dir: &str) -> bool {
    let spellings = [
        test.id.clone(),
        test.file.clone(),
        test.name().to_owned(),
        format!("{}::{}", test.file, test.names.join("::")),
    ];
    fit(&mask_in_id(glob), test, suite_dir).is_some()
        || Glob::new(glob).is_ok_and(|glob| {
            spellings
                .iter()
                .any(|name| glob.compile_matcher().is_match(name))
        })
}

/// What `id` probably names in the test file `path`, before any run has said so.
pub(crate) fn guess(id: &str, path: &str, text: &str) -> Option<TestFilter> {
    let function = id.split('[').next().unwrap_or(id);
    let (file, rest) = function.split_once("::").unwrap_or((function, ""));
    if path.ends_with(file.trim_start_matches("./")) {
        return Some(
            rest.rsplit("::")
                .next()
                .filter(|name| !name.is_empty())
                .map_or(TestFilter::whole(path), |name| {
                    TestFilter::function(path, name)
                }),
        );
    }
    let last_word = function
        .split('/')
        .next()?
        .rsplit([':', '.', ' ', '#'])
        .next()?;
    (!file.contains('/') || file.starts_with("Test"))
        .then_some(())
        .filter(|()| text.contains(last_word))
        .map(|()| TestFilter::whole(path))
}

fn fit(id: &str, test: &Test, suite_dir: &str) -> Option<Fit> {
    let fits = |id: &str| fit_as_written(id, test, suite_dir);
    let is_from_a_log = || {
        respellings(id.trim(), test)
            .iter()
            .any(|id| fits(id).is_some())
    };
    fits(id).or_else(|| is_from_a_log().then_some(Fit::Bare))
}

/// What `id` would be if it was copied from a runner's output about `test`.
fn respellings(id: &str, test: &Test) -> Vec<String> {
    let id = match id.find('[') {
        Some(row) if test.id.ends_with(&id[row..]) => &id[..row],
        _ => id,
    };
    let mut ids = vec![id.to_owned()];
    match id.strip_suffix(')').and_then(|it| it.rsplit_once('(')) {
        // unittest: `test_refund (tests.test_pay.TestPay)`, since Python 3.11 with the name again.
        Some((name, path)) if name.ends_with(' ') && test.file.ends_with(".py") => {
            let class = path
                .strip_suffix(&format!(".{}", name.trim()))
                .unwrap_or(path);
            ids.push(format!("{class}.{}", name.trim()));
        }
        // Gradle: `PayTest > refunds(int)`.
        Some((name, _)) if test.id.contains('#') => ids.push(name.to_owned()),
        _ => {}
    }
    // Surefire: `com.shop.PayTest.refunds`.
    if let Some((class, method)) = id.rsplit_once('.') {
        ids.push(format!("{class}#{method}"));
    }
    // nextest: `shop pay::tests::refund`.
    if let Some((_, name)) = id
        .split_once(' ')
        .filter(|_| test.file.is_empty() || test.file.ends_with(".rs"))
    {
        ids.push(name.to_owned());
    }
    if let Some(rest) = id
        .strip_prefix(file_name(&test.file))
        .filter(|_| !test.file.is_empty())
    {
        ids.push(format!("{}{rest}", test.file));
    }
    ids
}

fn fit_as_written(id: &str, test: &Test, suite_dir: &str) -> Option<Fit> {
    let id = id.trim().trim_start_matches("./").trim_end_matches('/');
    let id = id
        .split_once(" (line ")
        .filter(|(name, _)| name.contains(".rs - "))
        .map_or(id, |(name, _)| name);
    let inner_file = test
        .file
        .strip_prefix(suite_dir)
        .unwrap_or(&test.file)
        .trim_start_matches('/');
    let own_part = test
        .id
        .split_once(".py::")
        .map_or(test.id.as_str(), |(_, rest)| rest);
    if id.is_empty() {
        return None;
    }
    // A title is free text: `GET /users/:id` is no member of `GET /users`.
    let has_titles = Ecosystem::of_source(&test.file) == Some(Ecosystem::JavaScript);
    let starts_id = |id: &str, name: &str| match id.strip_prefix(name) {
        Some(rest) if has_titles => rest.is_empty() || rest.starts_with(" > "),
        _ => starts_id(id, name),
    };
    if starts_id(&test.id, id)
        || leads(&test.names, id)
        || !test.file.is_empty()
            && (files::is_within(&test.file, id)
                || id.contains(['/', '.']) && files::is_within(inner_file, id))
    {
        return Some(Fit::Member);
    }
    // After its file, its module or, for cargo, its target.
    let module = inner_file
        .rsplit_once('.')
        .map_or(inner_file, |(module, _)| module);
    let prefixes = [
        test.file.as_str(),
        inner_file,
        &module.replace('/', "."),
        file_name(module),
    ];
    for rest in prefixes
        .into_iter()
        .filter(|prefix| !prefix.is_empty())
        .filter_map(|prefix| id.strip_prefix(prefix))
    {
        let mut names = SEPARATORS
            .iter()
            .filter_map(|separator| rest.strip_prefix(separator));
        if rest.is_empty()
            || names.any(|name| starts_id(own_part, name) || leads(&test.names, name))
        {
            return Some(Fit::Member);
        }
    }
    let row = own_part.rsplit("::").next().unwrap_or(own_part);
    (row == id || (1..test.names.len()).any(|skip| leads(&test.names[skip..], id)))
        .then_some(Fit::Bare)
}

/// Whether `id` is `name`, or a row or member of it.
fn starts_id(id: &str, name: &str) -> bool {
    id.strip_prefix(name).is_some_and(|rest| {
        rest.is_empty()
            || ["[", "/", "::", " > ", "#", "$"]
                .iter()
                .any(|separator| rest.starts_with(separator))
    })
}

/// Whether `id` spells the first few of `names`.
fn leads(names: &[String], id: &str) -> bool {
    let Some(rest) = names
        .first()
        .and_then(|first| id.strip_prefix(first.as_str()))
    else {
        return false;
    };
    rest.is_empty()
        || SEPARATORS
            .iter()
            .filter_map(|separator| rest.strip_prefix(separator))
            .any(|rest| leads(&names[1..], rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test(file: &str, id: &str, names: &[&str]) -> Test {
        Test {
            file: file.into(),
            id: id.into(),
            names: names.iter().map(|name| (*name).to_owned()).collect(),
            source: None,
        }
    }

    #[test]
    fn a_test_answers_to_its_file_its_class_and_its_id() {
        let row = test(
            "api/tests/test_pay.py",
            "tests/test_pay.py::TestPay::test_refund[a b]",
            &["TestPay", "test_refund"],
        );
        for id in [
            "tests/test_pay.py::TestPay::test_refund[a b]",
            "./api/tests/test_pay.py::TestPay::test_refund[a b]",
            "tests/test_pay.py::TestPay",
            "tests/test_pay.py",
            "api/tests/",
            "tests.test_pay.TestPay.test_refund",
        ] {
            assert_eq!(fit(id, &row, "api"), Some(Fit::Member), "{id}");
        }
        assert_eq!(fit("test_refund", &row, "api"), Some(Fit::Bare));
        let nested = test("a.test.js", "pay refunds twice", &["pay", "refunds twice"]);
        for id in [
            "pay refunds twice",
            "pay > refunds twice",
            "a.test.js > pay > refunds twice",
            "a.test.js::pay refunds twice",
            "pay",
        ] {
            assert_eq!(fit(id, &nested, ""), Some(Fit::Member), "{id}");
        }
    }

    #[test]
    fn a_java_test_answers_to_its_class_with_or_without_the_package() {
        let row = test(
            "PayTest.java",
            "com.shop.PayTest$Cards#refunds[1]",
            &["PayTest", "Cards", "refunds"],
        );
        for id in [
            "com.shop.PayTest",
            "com.shop.PayTest$Cards#refunds",
            "PayTest$Cards#refunds",
        ] {
            assert_eq!(fit(id, &row, ""), Some(Fit::Member), "{id}");
        }
        assert_eq!(fit("com.shop.PayTest$Cards#refund", &row, ""), None);
    }

    #[test]
    fn a_test_answers_to_what_its_runner_prints() {
        let java = test(
            "PayTest.java",
            "com.shop.PayTest#refunds[2]",
            &["PayTest", "refunds"],
        );
        let python = test(
            "tests/test_pay.py",
            "tests/test_pay.py::TestPay::test_refund[a]",
            &["TestPay", "test_refund"],
        );
        let rust = test("", "pay::tests::refund", &["pay", "tests", "refund"]);
        for (id, test) in [
            ("com.shop.PayTest.refunds", &java),
            ("PayTest > refunds(int)", &java),
            ("PayTest#refunds[2]", &java),
            ("TestPay.test_refund[a]", &python),
            ("test_pay.py::TestPay", &python),
            ("test_refund (tests.test_pay.TestPay.test_refund)", &python),
            ("test_refund (tests.test_pay.TestPay)", &python),
            ("shop pay::tests::refund", &rust),
        ] {
            assert_eq!(fit(id, test, ""), Some(Fit::Bare), "{id}");
        }
        assert_eq!(fit("PayTest#refunds[1]", &java, ""), None);
    }

    #[test]
    fn a_longer_route_is_another_title() {
        let one = test(
            "a.test.js",
            "GET /users/:id works",
            &["GET /users/:id", "works"],
        );
        assert_eq!(fit("GET /users", &one, ""), None);
    }

    #[test]
    fn a_longer_or_another_name_does_not_answer() {
        let row = test(
            "tests/test_pay.py",
            "tests/test_pay.py::TestPay::test_refund_all[a]",
            &["TestPay", "test_refund_all"],
        );
        for id in [
            "tests/test_pay.py::TestPay::test_refund",
            "tests/test_pay.py::test_refund_all",
            "tests/test_pay.py::TestPay::test_refund_all[b]",
            "tests/test_other.py::TestPay::test_refund_all",
            "test_refund",
            "",
        ] {
            assert_eq!(fit(id, &row, ""), None, "{id}");
        }
        assert_eq!(
            fit(
                "pay refunds",
                &test("a.js", "pay refunds twice", &["pay", "refunds twice"]),
                ""
            ),
            None
        );
        assert_eq!(
            fit("TestA/x", &test("a_test.go", "TestA/y", &["TestA"]), ""),
            None
        );
    }
}
