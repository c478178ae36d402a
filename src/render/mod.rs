//! Results as a person reads them in a terminal.

mod behaviour;
pub(crate) mod claim;
pub(crate) mod findings;
pub(crate) mod plan;
pub(crate) mod summary;

/// A result in each form that the flags can ask for. Every form ends with a line break.
pub(crate) trait Render {
    fn terminal(&self) -> String;
    fn json(&self) -> String;
    fn sarif(&self) -> String;
    fn markdown(&self) -> String;
}
