//! When a failed call is tried again, and after how long.

use std::time::Duration;

use crate::Failure;

/// Together they outlast a burst. A provider that says how long to wait is believed instead.
const RATE_LIMIT_WAITS: [u64; 3] = [1, 4, 16];
const LONGEST_WAIT: u64 = 60;

/// The retries of one call.
#[derive(Debug, Default)]
pub struct Retries {
    has_failed: bool,
    rate_limits: usize,
}

impl Retries {
    /// How long to wait before the next try. `None` if there should be none: a call is retried
    /// once, and three times more for rate limits.
    pub fn after(&mut self, failure: &Failure) -> Option<Duration> {
        match failure {
            Failure::Cancelled => None,
            Failure::RateLimited(message) => {
                let usual = *RATE_LIMIT_WAITS.get(self.rate_limits)?;
                self.rate_limits += 1;
                let seconds = stated_wait(message).unwrap_or(usual).clamp(1, LONGEST_WAIT);
                Some(Duration::from_secs(seconds))
            }
            _ if failure.is_lasting() || self.has_failed => None,
            _ => {
                self.has_failed = true;
                Some(Duration::ZERO)
            }
        }
    }
}

/// The seconds in "retry after 20 s" or "Retry-After: 20".
fn stated_wait(message: &str) -> Option<u64> {
    let message = message.to_lowercase().replace(['-', ':'], " ");
    let (_, rest) = message.split_once("retry after")?;
    let mut digits = rest.trim_start().split(|c: char| !c.is_ascii_digit());
    digits.next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(failure: &Failure) -> Vec<u64> {
        let mut retries = Retries::default();
        std::iter::from_fn(|| retries.after(failure))
            .map(|wait| wait.as_secs())
            .collect()
    }

    #[test]
    fn only_a_rate_limit_is_waited_for() {
        assert_eq!(waits(&Failure::RateLimited("429".into())), [1, 4, 16]);
        assert_eq!(
            waits(&Failure::RateLimited("Retry-After: 900".into())),
            [60; 3]
        );
        assert_eq!(waits(&Failure::TimedOut(5)), [0]);
        assert!(waits(&Failure::NotLoggedIn("401".into())).is_empty());
    }
}
