//! Fits the weights to the example tasks, so that the program only has to read them.

use std::path::Path;
use std::{env, fs, io};

#[path = "src/features.rs"]
mod features;
#[allow(dead_code, unreachable_pub)]
#[path = "src/model.rs"]
mod model;
#[path = "src/training.rs"]
mod training;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=tasks");
    let mut paths = Vec::new();
    for entry in fs::read_dir("tasks")? {
        paths.push(entry?.path());
    }
    paths.sort();
    let examples: io::Result<String> = paths.iter().map(fs::read_to_string).collect();
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(
        Path::new(&folder).join("weights.tsv"),
        training::fit(&examples?),
    )
}
