//! Whether a change's tests only follow a rename that its task asks for.

use shipmoor_lang::identifiers::capitalised;

use super::sources::Sources;

/// Whether the edits to tests and their data only put `new` for `old`, in any letter case.
pub(crate) fn tests_only_rename(
    sources: &Sources,
    (old, new): &(String, String),
    is_test_file: impl Fn(&str) -> bool,
) -> bool {
    let spellings = |name: &str| [name.to_owned(), name.to_uppercase(), capitalised(name)];
    // The longer gives way, since it may hold the other.
    let (longer, shorter) = if old.len() < new.len() {
        (new, old)
    } else {
        (old, new)
    };
    let pairs = Vec::from_iter(spellings(longer).into_iter().zip(spellings(shorter)));
    let with_one_name = |text: &String| {
        let replace = |text: String, (longer, shorter): &(String, String)| {
            replace_name(&text, longer, shorter)
        };
        pairs.iter().fold(text.clone(), replace)
    };
    let mut tests = sources
        .changed
        .iter()
        .filter(|it| is_test_file(&it.old_path))
        .peekable();
    tests.peek().is_some()
        && tests.all(|file| {
            let [before, after] = sources.texts(file);
            !before.is_empty() && with_one_name(&before) == with_one_name(&after)
        })
}

/// Also as a part of a name, such as `by_title` or `getTitles`, and not inside a word.
fn replace_name(text: &str, old: &str, new: &str) -> String {
    let mut replaced = String::new();
    let mut done = 0;
    for (at, _) in text.match_indices(old) {
        let after = &text[at + old.len()..];
        let starts =
            old.starts_with(char::is_uppercase) || !text[..at].ends_with(char::is_alphabetic);
        let ends = !after
            .trim_start_matches('s')
            .starts_with(char::is_lowercase);
        if starts && ends {
            replaced.extend([&text[done..at], new]);
            done = at + old.len();
        }
    }
    replaced + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_replaced_inside_other_names_and_not_inside_words() {
        let replaced = replace_name("by_title(titles, entitled)", "title", "subject");
        assert_eq!(replaced, "by_subject(subjects, entitled)");
        assert_eq!(replace_name("getTitle", "Title", "Subject"), "getSubject");
    }
}
