//! Which toolchain a source file belongs to. This covers more languages than have a grammar here.

/// Languages that one toolchain builds and runs together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ecosystem {
    Python,
    /// With TypeScript, and the component files of front-end frameworks.
    JavaScript,
    Rust,
    Go,
    /// C, C++ and the other languages that compile to plain object files.
    Native,
    Jvm,
    /// A language with a toolchain of its own, for which there is no runner here.
    Other,
}

const EXTENSIONS: [(Ecosystem, &str); 7] = [
    (Ecosystem::Python, "py pyi"),
    (
        Ecosystem::JavaScript,
        "js cjs mjs jsx ts cts mts tsx vue svelte astro",
    ),
    (Ecosystem::Rust, "rs"),
    (Ecosystem::Go, "go"),
    (
        Ecosystem::Native,
        "c h cc cpp cxx c++ hh hpp hxx inl ipp cu cuh m mm s asm f f90 pyx pxd pxi zig",
    ),
    (Ecosystem::Jvm, "java kt scala groovy clj"),
    (
        Ecosystem::Other,
        "cs fs vb rb php swift dart ex exs erl hs ml lua pl pm r jl nim cr elm sol",
    ),
];

impl Ecosystem {
    /// `None` for data, templates, SQL and shell scripts, which code in any language may use.
    pub fn of_source(path: &str) -> Option<Self> {
        let extension = path.rsplit_once('.')?.1.to_ascii_lowercase();
        EXTENSIONS
            .iter()
            .find(|(_, extensions)| extensions.split(' ').any(|known| known == extension))
            .map(|(ecosystem, _)| *ecosystem)
    }

    /// The files that mark the folder of one project.
    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["pyproject.toml", "setup.py", "setup.cfg"],
            Self::JavaScript => &["package.json"],
            Self::Rust => &["Cargo.toml"],
            Self::Go => &["go.mod"],
            Self::Native => &["CMakeLists.txt", "meson.build"],
            Self::Jvm => &["pom.xml", "build.gradle", "build.gradle.kts"],
            Self::Other => &[],
        }
    }

    /// Whether a project's manifest says that it builds C, C++ or Rust into an extension module.
    pub fn builds_an_extension(self, manifest: &str) -> bool {
        let signs: &[&str] = match self {
            Self::Python => &[
                "maturin",
                "setuptools-rust",
                "setuptools_rust",
                "ext_modules",
                "ext-modules",
                "cffi_modules",
                "cython",
                "pybind11",
                "nanobind",
                "scikit-build",
                "scikit_build",
                "mesonpy",
            ],
            Self::JavaScript => &[
                "gyp",
                "napi",
                "node-addon-api",
                "neon",
                "cmake-js",
                "wasm-pack",
            ],
            _ => &[],
        };
        let manifest = manifest.to_lowercase();
        signs.iter().any(|sign| manifest.contains(sign))
    }
}
