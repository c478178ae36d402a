//! The bundled review guidance: the last of the four layers of rules. Each text goes out with every
//! turn, so it names only the faults that are particular to its kind of file.

use shipmoor_lang::paths::file_name;

/// The guidance for a file, by its path or else by its language.
pub(crate) fn bundled(path: &str, language: &str) -> &'static str {
    let name = file_name(path);
    if language == "yaml"
        && (path.contains(".github/") || name == ".gitlab-ci.yml" || name == "action.yml")
    {
        return "CI: event text expanded into a script; a fork's code run beside secrets; wide \
                token permissions; unpinned actions; a failing step that is ignored.";
    }
    if [
        "package.json",
        "Cargo.toml",
        "pyproject.toml",
        "pom.xml",
        "build.gradle",
        "Gemfile",
    ]
    .contains(&name)
    {
        return "Manifest: a misspelled or unneeded dependency; an unbounded or snapshot version; \
                a test tool among runtime dependencies; a new install script; a check switched \
                off.";
    }
    match language {
        "python" => {
            "Python: mutable defaults; broad except; None or 0 treated alike; unclosed files; \
             late-bound closures; missing await; SQL or shell built from strings; unsafe pickle \
             or yaml."
        }
        "javascript" | "vue" | "svelte" | "astro" => {
            "JavaScript: promises not awaited or caught; coercion, and 0 or \"\" taken for \
             absent; mutated shared state; stale closures and effect clean-up; HTML, SQL or shell \
             built from strings."
        }
        "typescript" => {
            "TypeScript: any, casts or ! that hide a real case; unchecked outside data; promises \
             not awaited or caught; a missed union member; stale closures; HTML, SQL or shell \
             built from strings."
        }
        "go" => {
            "Go: dropped or shadowed errors; nil maps and typed nils; leaked goroutines and \
             bodies; context not passed on; unguarded shared state; defer in a loop; slices that \
             share an array."
        }
        "rust" => {
            "Rust: unwrap, indexing or slicing on outside input; narrowing casts and overflow; \
             unsound unsafe; a discarded Result; blocking, or a held lock, across await; futures \
             cancelled midway."
        }
        "java" | "scala" | "groovy" => {
            "JVM: null paths; == on objects, equals without hashCode; unclosed resources; \
             swallowed exceptions and interrupts; unguarded shared state; transaction scope; \
             queries in loops or built from strings."
        }
        "kotlin" => {
            "Kotlin: !! and platform types; lateinit read early; coroutines that outlive their \
             scope, block, or swallow cancellation; resources without use; an else that hides a \
             new sealed case."
        }
        "c" | "objective-c" => {
            "C: bounds and terminators; overflow in sizes; use after free, double free, leaks on \
             error paths; unchecked returns; uninitialised reads; format strings; signed against \
             unsigned."
        }
        "cpp" => {
            "C++: dangling references, views and captures; invalidated iterators; use after move; \
             unclear ownership; missing virtual destructors; bounds and overflow; data races; \
             leaks when something throws."
        }
        "csharp" | "fsharp" | "visual-basic" => {
            ".NET: null paths; undisposed resources; async void, .Result and dropped cancellation \
             tokens; queries enumerated twice or too late; rethrows that lose the trace; SQL \
             built from strings."
        }
        "ruby" => {
            "Ruby: nil paths; broad rescue; mass assignment; N+1 queries; ignored results of \
             save; input interpolated into SQL, shell or send; unescaped output."
        }
        "php" => {
            "PHP: loose comparison; unchecked false; request data reaching SQL, include, \
             unserialize or the shell; unescaped output; missing authorisation or CSRF checks."
        }
        "swift" | "dart" => {
            "Apps: forced unwraps and casts; retain cycles and undisposed listeners; UI touched \
             off the main thread or after disposal; errors dropped; callbacks run twice or \
             never."
        }
        "shell" | "powershell" | "batch" | "make" => {
            "Shell: unquoted expansions; failures lost in pipes or substitutions; deleting under \
             a variable that may be empty; unchecked cd; guessable temporary files; eval; \
             features that this shell lacks."
        }
        "sql" => {
            "SQL: UPDATE or DELETE too wide; NULL in comparisons and NOT IN; joins that multiply \
             rows; paging without an order; migrations that lock, lose data or break the code \
             still running."
        }
        "dockerfile" | "terraform" => {
            "Infrastructure: public exposure; root or wildcard rights; secrets in layers or \
             state; unpinned images and modules; an edit that replaces a resource holding data."
        }
        "protobuf" | "graphql" => {
            "Schema: reused or renumbered fields; removed, retyped or newly required fields; \
             unbounded lists."
        }
        "html" | "css" => {
            "Markup: unescaped values; scripts from other origins; controls without labels or \
             keyboard access; duplicate ids; selectors that reach too far."
        }
        "json" | "yaml" | "toml" | "xml" | "ini" => {
            "Config: misspelled or doubled keys; wrong types, units or nesting; credentials; a \
             safeguard switched off; a development value in production."
        }
        _ => {
            "Look for wrong conditions and bounds, absent values, dropped errors, leaked \
             resources, races, unchecked input, and callers that the change breaks."
        }
    }
}
