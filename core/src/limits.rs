//! The stated limits on input. Past one, the input is refused or listed as skipped.

const MIB: u64 = 1 << 20;

/// An intent, config, rule or acceptance file.
pub const DOCUMENT_BYTES: u64 = MIB;
/// A file that is scanned, reviewed or shown.
pub const SOURCE_FILE_BYTES: u64 = 5 * MIB;
/// What an agent prints in one call, and a saved review.
pub const AGENT_ANSWER_BYTES: u64 = 16 * MIB;
/// The results that a test runner writes for one run.
pub const TEST_REPORT_BYTES: u64 = 256 * MIB;
/// The criteria of one intent.
pub const CRITERIA: usize = 200;
