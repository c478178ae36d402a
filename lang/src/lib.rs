//! What Shipmoor knows of each language, and of the kinds of files in a project.
//!
//! This crate does no I/O: paths and text go in, and facts or rewritten text come out. Each
//! language has one folder.

pub mod assertions;
mod c;
pub mod dependencies;
pub mod ecosystem;
pub mod edit;
pub mod edit_kind;
pub mod files;
mod gaps;
mod go;
pub mod graph;
pub mod highlight;
pub mod identifiers;
pub mod imports;
pub mod instrument;
mod java;
pub mod javascript;
mod meaning;
pub mod outline;
pub mod paths;
pub mod patterns;
mod python;
pub mod requirements;
mod rust;
pub mod syntax;
pub mod unfinished;
