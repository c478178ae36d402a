//! gix's handles on a repository. Each serves one thread at a time, and making one costs more than
//! most look-ups, so they are kept.

use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) struct Handles {
    shared: gix::ThreadSafeRepository,
    idle: Mutex<Vec<gix::Repository>>,
}

/// Goes back to its [`Handles`] when dropped.
pub(super) struct Handle<'a> {
    /// `None` only while it is dropped.
    repo: Option<gix::Repository>,
    owner: &'a Handles,
}

impl Handles {
    pub(super) fn new(shared: gix::ThreadSafeRepository) -> Self {
        Self {
            shared,
            idle: Mutex::default(),
        }
    }

    pub(super) fn take(&self) -> Handle<'_> {
        let idle = self.idle().pop();
        Handle {
            repo: Some(idle.unwrap_or_else(|| self.shared.to_thread_local())),
            owner: self,
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<gix::Repository>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Deref for Handle<'_> {
    type Target = gix::Repository;

    fn deref(&self) -> &gix::Repository {
        self.repo.as_ref().expect("the handle is in use")
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        self.owner.idle().extend(self.repo.take());
    }
}
