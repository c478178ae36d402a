//! What differs between the languages, behind one trait.

use std::collections::BTreeMap;

use tree_sitter::Node;

use crate::batch::Batch;
use crate::module::{Definition, Module};
use crate::outcome::Outcome;
use crate::script::Script;
use crate::sources::Sources;
use crate::test_case::{TestCase, TestFile};
use crate::types::{Function, Type};
use crate::value::{Call, Symbol, Value};

pub(crate) trait Language {
    fn owns(&self, path: &str) -> bool;

    /// Fills `module` from its syntax tree.
    fn read(&self, root: Node<'_>, text: &str, module: &mut Module);

    /// Whether every call must fit the declared types.
    fn is_compiled(&self) -> bool {
        false
    }

    /// Whether two files see each other's names with no import.
    fn shares_names(&self, _path: &str, _other: &str) -> bool {
        false
    }

    /// Whether its driver describes an object by calling each of the object's getters.
    fn calls_getters(&self) -> bool {
        false
    }

    /// What starts the tests that share a file with product code.
    fn inline_test_marker(&self) -> Option<&'static str> {
        None
    }

    /// Whether code outside the project is meant to call it.
    fn is_public(&self, _: &Sources<'_>, function: &Function) -> bool {
        function.definition.is_public
    }

    /// Files that log each call of `functions`, under its index there.
    fn recorder(&self, sources: &Sources<'_>, functions: &[Function]) -> BTreeMap<String, String>;

    /// A test that runs each of `batches`, and logs the outcome of each call.
    fn driver(&self, sources: &Sources<'_>, batches: &[Batch<'_>]) -> Driver;

    fn recorded_call(&self, line: &str) -> Option<(usize, Call)> {
        serde_json::from_str(line).ok()
    }

    fn outcome(&self, line: &str) -> Option<(usize, Outcome)> {
        serde_json::from_str(line).ok()
    }

    /// An expression for `value`. It adds to `script` what that needs.
    fn literal(&self, value: &Value, declared: &Type, script: &mut Script) -> String;

    /// Whether a call could change this input in a way that its caller sees.
    fn can_change(&self, value: &Value, _declared: &Type) -> bool {
        value.is_mutable()
    }

    /// The statement that gives a name to an input.
    fn bind(&self, name: &str, declared: &Type, expression: &str) -> String;

    /// The expression that calls `function`. The receiver is the first of `inputs`, if it has one.
    fn invoke(&self, function: &Function, inputs: &[String], script: &mut Script) -> String;

    /// What a test imports to call `function`.
    fn symbol(&self, _: &Sources<'_>, _: &Function) -> Option<Symbol> {
        None
    }

    /// The language's word for ending with an error.
    fn raises(&self) -> &'static str;

    /// Tests, in the style of the project's own, for functions of one file. A case whose outcome
    /// cannot be asserted is left out.
    fn tests(&self, sources: &Sources<'_>, cases: &[TestCase<'_>]) -> Option<TestFile>;

    /// The name of a test, from words in lower case.
    fn test_name(&self, words: &[String]) -> String;

    /// A function's name in a report.
    fn display_name(&self, definition: &Definition) -> String {
        definition.names.join(".")
    }
}

#[derive(Default)]
pub(crate) struct Driver {
    pub(crate) files: BTreeMap<String, String>,
    pub(crate) tests: Vec<(String, Option<String>)>,
}
