//! One check on several machines.
//!
//! Each shard puts the usual probes to an executor that makes only its share of the runs, and
//! writes those runs to a file. The verdict comes from the same probes, with the files answering
//! for every run that they hold. A file holds no conclusions, so the verdict is reached in one
//! place.

mod file;
mod merge;
mod slice;
mod split;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use self::file::EvidenceError;
pub(crate) use self::file::{Identity, Slice, read_all};
pub(crate) use self::merge::MergingExecutor;
pub(crate) use self::slice::SliceExecutor;

/// One of several parts of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// Counted from 0.
    index: usize,
    count: usize,
}

/// The most jobs that a matrix on GitHub can have.
const MOST_SHARDS: usize = 256;

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, count) = text.split_once('/').unwrap_or_default();
        match (number.trim().parse::<usize>(), count.trim().parse()) {
            (Ok(number @ 1..), Ok(count @ ..=MOST_SHARDS)) if number <= count => Ok(Self {
                index: number - 1,
                count,
            }),
            _ => Err(format!(
                "write it as I/N, such as 2/4, with I from 1 to N and N at most {MOST_SHARDS}"
            )),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index + 1, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
