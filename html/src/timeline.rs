//! The runs as bars on one axis of time.

use std::time::Duration;

use shipmoor_claim::details::TimedRun;

pub(crate) struct Timeline<'a> {
    /// When the last run ended.
    pub(crate) length: String,
    pub(crate) bars: Vec<Bar<'a>>,
}

pub(crate) struct Bar<'a> {
    pub(crate) run: &'a TimedRun,
    /// In percent of the axis.
    pub(crate) left: f64,
    pub(crate) width: f64,
    pub(crate) took: String,
}

impl<'a> Timeline<'a> {
    pub(crate) fn of(runs: &'a [TimedRun]) -> Self {
        let ends = runs.iter().map(|run| run.start + run.duration);
        let length = ends.max().unwrap_or_default();
        let axis = length.max(Duration::from_millis(1));
        let percent = |time: Duration| (1000.0 * time.div_duration_f64(axis)).round() / 10.0;
        let bar = |run: &'a TimedRun| Bar {
            run,
            left: percent(run.start),
            width: percent(run.duration),
            took: if run.is_cached {
                "cached".to_owned()
            } else {
                seconds(run.duration)
            },
        };
        Self {
            length: seconds(length),
            bars: runs.iter().map(bar).collect(),
        }
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.1} s", time.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_share_the_axis_even_where_no_time_passed() {
        let run = |start, duration| TimedRun {
            target: "pytest".into(),
            tree: "head",
            start: Duration::from_secs(start),
            duration: Duration::from_secs(duration),
            is_cached: false,
            passed: 1,
            failed: 0,
            interruption: None,
        };
        let places = |runs: &[TimedRun]| -> Vec<_> {
            let bars = Timeline::of(runs).bars;
            bars.iter().map(|bar| (bar.left, bar.width)).collect()
        };
        assert_eq!(
            places(&[run(0, 4), run(1, 1)]),
            [(0.0, 100.0), (25.0, 25.0)]
        );
        assert_eq!(places(&[run(0, 0)]), [(0.0, 0.0)]);
    }
}
