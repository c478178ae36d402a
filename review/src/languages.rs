//! The kinds of file that a review reads, each with the label that its findings carry.

use shipmoor_lang::paths::file_name;

/// A label, and the extensions that have it.
const LANGUAGES: &[(&str, &[&str])] = &[
    ("python", &["py", "pyi", "pyx"]),
    ("javascript", &["js", "jsx", "mjs", "cjs"]),
    ("typescript", &["ts", "tsx", "mts", "cts", "ets"]),
    ("go", &["go"]),
    ("rust", &["rs"]),
    ("java", &["java"]),
    ("kotlin", &["kt", "kts"]),
    ("scala", &["scala", "sc", "sbt"]),
    ("groovy", &["groovy", "gradle"]),
    ("c", &["c", "h"]),
    ("cpp", &["cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu"]),
    ("csharp", &["cs", "cshtml", "razor"]),
    ("fsharp", &["fs", "fsi", "fsx"]),
    ("visual-basic", &["vb"]),
    ("objective-c", &["m", "mm"]),
    ("swift", &["swift"]),
    ("dart", &["dart"]),
    ("ruby", &["rb", "rake", "gemspec", "erb"]),
    ("php", &["php", "phtml"]),
    ("perl", &["pl", "pm"]),
    ("lua", &["lua"]),
    ("r", &["r"]),
    ("julia", &["jl"]),
    ("elixir", &["ex", "exs"]),
    ("erlang", &["erl", "hrl"]),
    ("haskell", &["hs"]),
    ("ocaml", &["ml", "mli"]),
    ("clojure", &["clj", "cljs", "cljc"]),
    ("elm", &["elm"]),
    ("zig", &["zig"]),
    ("nim", &["nim"]),
    ("solidity", &["sol"]),
    ("shell", &["sh", "bash", "zsh", "ksh", "fish"]),
    ("powershell", &["ps1", "psm1"]),
    ("batch", &["bat", "cmd"]),
    ("sql", &["sql"]),
    ("graphql", &["graphql", "gql"]),
    ("protobuf", &["proto"]),
    ("html", &["html", "htm"]),
    ("css", &["css", "scss", "sass", "less"]),
    ("vue", &["vue"]),
    ("svelte", &["svelte"]),
    ("astro", &["astro"]),
    ("json", &["json", "jsonc", "json5"]),
    ("yaml", &["yaml", "yml"]),
    ("toml", &["toml"]),
    ("xml", &["xml", "csproj"]),
    ("ini", &["ini", "cfg", "conf", "properties"]),
    ("terraform", &["tf", "tfvars", "hcl"]),
    ("nix", &["nix"]),
    ("starlark", &["bzl", "bazel"]),
    ("cmake", &["cmake"]),
    ("make", &["mk"]),
    ("dockerfile", &["dockerfile"]),
];

/// The label of a file that only a rule's `include` brought into the review.
pub(crate) const OTHER: &str = "text";

/// The language of a file, by its name, or else by the interpreter that its first line names.
pub(crate) fn label(path: &str, text: &str) -> Option<&'static str> {
    let name = file_name(path).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    match name.as_str() {
        "cmakelists.txt" => Some("cmake"),
        "makefile" | "gnumakefile" => Some("make"),
        "gemfile" | "rakefile" => Some("ruby"),
        "jenkinsfile" => Some("groovy"),
        _ if matches!(name.split('.').next(), Some("dockerfile" | "containerfile")) => {
            by_extension(extension).or(Some("dockerfile"))
        }
        _ => by_extension(extension).or_else(|| interpreter(text)),
    }
}

fn by_extension(extension: &str) -> Option<&'static str> {
    LANGUAGES
        .iter()
        .find(|(_, extensions)| extensions.contains(&extension))
        .map(|(label, _)| *label)
}

fn interpreter(text: &str) -> Option<&'static str> {
    let words = text.strip_prefix("#!")?.lines().next()?.split([' ', '/']);
    words
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        .find_map(|program| match program {
            "sh" | "bash" | "dash" | "zsh" => Some("shell"),
            "node" => Some("javascript"),
            _ => ["python", "ruby", "perl", "php", "lua"]
                .into_iter()
                .find(|label| *label == program),
        })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_extension_has_one_label() {
        let keys: Vec<_> = LANGUAGES.iter().flat_map(|(_, keys)| *keys).collect();
        assert_eq!(keys.iter().collect::<BTreeSet<_>>().len(), keys.len());
        assert!(keys.len() >= 100);
    }

    #[test]
    fn names_and_first_lines_give_labels() {
        assert_eq!(label("a/B.KT", ""), Some("kotlin"));
        assert_eq!(label("x/CMakeLists.txt", ""), Some("cmake"));
        assert_eq!(label("Dockerfile.dev", ""), Some("dockerfile"));
        assert_eq!(
            label("bin/run", "#!/usr/bin/env python3.12\r\n"),
            Some("python")
        );
        assert_eq!(label("bin/go", ""), None);
        assert_eq!(label("notes.txt", "sh"), None);
    }
}
