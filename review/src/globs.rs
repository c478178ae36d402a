//! Path patterns, read one way for rules and for an agent's searches.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// `*` stays within a folder and `**` crosses them. A pattern with no folder in it matches at any
/// depth, and one that matches a folder matches all beneath it.
pub(crate) fn compile<S: AsRef<str>>(patterns: &[S]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.as_ref().trim().trim_end_matches('/');
        let anchored = match pattern
            .strip_prefix("./")
            .or_else(|| pattern.strip_prefix('/'))
        {
            Some(from_root) => from_root.to_owned(),
            None if pattern == "." => "**".to_owned(),
            None if pattern.contains('/') => pattern.to_owned(),
            None => format!("**/{pattern}"),
        };
        for glob in [format!("{anchored}/**"), anchored] {
            set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
        }
    }
    set.build()
}

#[cfg(test)]
mod tests {
    #[test]
    fn patterns_read_as_people_mean_them() {
        let matches = |pattern, path| super::compile(&[pattern]).unwrap().is_match(path);
        for pattern in [
            "*.py",
            "**/*.{py,go}",
            "src/",
            "./src",
            "src/**",
            "**",
            "*",
            ".",
            "a",
        ] {
            assert!(matches(pattern, "src/a/b.py"), "{pattern}");
        }
        for pattern in ["src/*.py", "/a", "*.go", "b"] {
            assert!(!matches(pattern, "src/a/b.py"), "{pattern}");
        }
    }
}
