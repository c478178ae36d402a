//! The calls of one function, as a driver is given them.

use std::collections::HashMap;

use serde::Serialize;

use crate::script::Script;
use crate::types::Function;

/// So many of a function's calls are made twice, to see whether it agrees with itself.
const REPEATED: usize = 200;
/// A run's time for calls: so much, shared among its functions, and half a millisecond for each
/// call.
const SHARED_MILLISECONDS: usize = 2000;
/// The bytes of code that may be compiled for a function, and for each of its calls.
const CODE: usize = 8000;
const CODE_A_CALL: usize = 4;

#[derive(Serialize)]
pub(crate) struct Batch<'a> {
    #[serde(skip)]
    pub(crate) function: &'a Function,
    calls: Vec<Order>,
    /// No call starts after this time.
    pub(crate) milliseconds: usize,
}

#[derive(Serialize)]
struct Order {
    /// Its number in the log.
    id: usize,
    times: usize,
    script: Script,
}

impl<'a> Batch<'a> {
    /// `functions` is how many share the run, and so its time.
    pub(crate) fn new(
        function: &'a Function,
        first_id: usize,
        scripts: Vec<Script>,
        functions: usize,
    ) -> Self {
        let order = |(index, script)| Order {
            id: first_id + index,
            times: if index < REPEATED { 2 } else { 1 },
            script,
        };
        Self {
            function,
            milliseconds: (SHARED_MILLISECONDS / functions).min(1500) + scripts.len() / 2,
            calls: scripts.into_iter().enumerate().map(order).collect(),
        }
    }

    pub(crate) fn scripts(&self) -> impl Iterator<Item = &Script> {
        self.calls.iter().map(|order| &order.script)
    }

    /// For Go and Rust: the code of each different template, and a line for each call. That has
    /// its id, its times, the index of its template, and then its data in hexadecimal.
    pub(crate) fn table(&self, code: impl Fn(&Script) -> String) -> (String, String) {
        let most_code = CODE + CODE_A_CALL * self.calls.len();
        let mut indexes = HashMap::new();
        let mut templates = String::new();
        let mut rows = String::new();
        for Order { id, times, script } in &self.calls {
            let key = (&script.setup, &script.call);
            if !indexes.contains_key(&key) && templates.len() < most_code {
                indexes.insert(key, indexes.len());
                templates += &code(script);
            }
            let Some(index) = indexes.get(&key) else {
                continue;
            };
            rows += &format!("{id} {times} {index}");
            for datum in &script.data {
                rows.push(' ');
                rows += &hex::encode(datum);
            }
            rows.push('\n');
        }
        (templates, rows)
    }
}
