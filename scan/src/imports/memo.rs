//! A value for each path, worked out once and shared between threads.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

pub(super) struct Memo<T>(RwLock<HashMap<String, Arc<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T> Memo<T> {
    /// No lock is held while `make` runs, so it may ask for other paths.
    pub(super) fn get(&self, path: &str, make: impl FnOnce(&str) -> T) -> Arc<T> {
        let known = self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(path)
            .cloned();
        known.unwrap_or_else(|| {
            let value = Arc::new(make(path));
            self.0
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(path.to_owned(), value.clone());
            value
        })
    }
}
