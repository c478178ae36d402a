//! JUnit XML, read as a stream.

use std::io::BufRead;

use quick_xml::events::{BytesStart, Event};

use crate::{RunResult, Status, Test};

#[derive(Debug, Default)]
pub(crate) struct Case {
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) file: String,
    /// `None` if it passed.
    worst: Option<Status>,
    /// Its failure messages, and what it printed.
    pub(crate) output: String,
    /// An earlier try failed, as Surefire and nextest record it.
    was_retried: bool,
    pub(crate) seconds: Option<f64>,
}

impl Case {
    pub(crate) fn status(&self) -> Status {
        self.worst.unwrap_or(Status::Passed)
    }

    /// Adds this case to `run` as the result of `test`.
    pub(crate) fn add_to(&self, run: &mut RunResult, test: Test) {
        let result = match self.status() {
            Status::Passed if self.was_retried => run.add_retried(test, &self.output),
            status => run.add(test, status, &self.output),
        };
        result.took(self.seconds);
    }
}

/// Calls `each` for every test case. Several documents may follow one another.
pub(crate) fn read(xml: impl BufRead, mut each: impl FnMut(Case)) -> Result<(), String> {
    let mut reader = quick_xml::Reader::from_reader(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut case, mut depth) = (Vec::new(), None::<Case>, 0_usize);
    loop {
        buffer.clear();
        match (
            reader
                .read_event_into(&mut buffer)
                .map_err(|error| error.to_string())?,
            &mut case,
        ) {
            (Event::Eof, _) if depth == 0 => return Ok(()),
            (Event::Eof, _) => return Err("it ends in the middle of an element".to_owned()),
            (Event::Start(element), Some(_)) if element.local_name().as_ref() == "testcase" => {
                return Err("it has a test case inside another".to_owned());
            }
            (Event::Start(element), current) => {
                depth += 1;
                start(&element, current);
            }
            (Event::End(element), current) => {
                depth = depth.saturating_sub(1);
                current
                    .take_if(|_| element.local_name().as_ref() == "testcase")
                    .into_iter()
                    .for_each(&mut each);
            }
            (Event::Text(text), Some(case)) => case.output.push_str(&text),
            (Event::CData(text), Some(case)) => case.output.push_str(&text),
            (Event::GeneralRef(entity), Some(case)) => {
                case.output.push_str(
                    &quick_xml::escape::unescape(&format!("&{};", &*entity)).unwrap_or_default(),
                );
            }
            _ => {}
        }
    }
}

fn start(element: &BytesStart<'_>, case: &mut Option<Case>) {
    let attribute = |name: &str| {
        let value = element
            .try_get_attribute(name)
            .ok()
            .flatten()
            .map(|attribute| attribute.value);
        value
            .and_then(|value| Some(quick_xml::escape::unescape(&value).ok()?.into_owned()))
            .unwrap_or_default()
    };
    match (element.local_name().as_ref(), case) {
        ("testcase", case) => {
            // GoogleTest and CTest mark a disabled test by an attribute alone.
            let worst = matches!(
                attribute("status").as_str(),
                "notrun" | "disabled" | "skipped"
            )
            .then_some(Status::Skipped);
            *case = Some(Case {
                class: attribute("classname"),
                name: attribute("name"),
                file: attribute("file"),
                worst,
                seconds: attribute("time").parse().ok(),
                ..Case::default()
            });
        }
        ("failure" | "error", Some(case)) => {
            case.worst = Some(Status::Failed);
            case.output += &(attribute("message") + "\n");
        }
        ("flakyFailure" | "flakyError", Some(case)) => {
            case.was_retried = true;
            case.output += &(attribute("message") + "\n");
        }
        ("skipped", Some(case)) => {
            case.worst = case.worst.max(Some(Status::Skipped));
            case.output += &attribute("message");
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = r#"<?xml version="1.0"?><testsuites><testsuite><testcase classname="a.B" name="x &lt; y"/>
        <testcase name="s"><skipped/></testcase><testcase name="f"><failure message="m">1 &amp; <![CDATA[<2>]]></failure><skipped/></testcase>
        <testcase name="d" status="notrun"/></testsuite></testsuites>"#;

    #[test]
    fn cases_keep_their_worst_child_across_documents() {
        let mut cases = Vec::new();
        read(format!("\u{feff}{REPORT}\n{REPORT}").as_bytes(), |case| {
            cases.push(case)
        })
        .unwrap();
        let statuses: Vec<_> = cases.iter().map(Case::status).collect();
        assert_eq!(
            statuses,
            [
                Status::Passed,
                Status::Skipped,
                Status::Failed,
                Status::Skipped
            ]
            .repeat(2)
        );
        assert_eq!(
            (cases[0].name.as_str(), cases[2].output.as_str()),
            ("x < y", "m\n1 & <2>")
        );
    }

    #[test]
    fn a_report_cut_anywhere_is_refused() {
        for length in REPORT.find("<testsuite>").unwrap()..REPORT.len() {
            assert!(
                read(&REPORT.as_bytes()[..length], drop).is_err(),
                "{length}"
            );
        }
    }

    #[test]
    fn fuzzed_reports_lose_no_case() {
        shipmoor_fuzz::run("junit", |input| {
            let mut cases = 0;
            let is_read = read(input, |_| cases += 1).is_ok();
            let mut reader = quick_xml::Reader::from_reader(input);
            let events = std::iter::from_fn(|| {
                reader
                    .read_event()
                    .ok()
                    .filter(|event| *event != Event::Eof)
            });
            let opened = events.filter(|event| {
            matches!(event, Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == "testcase")
        });
            assert!(!is_read || cases == opened.count());
            is_read
        });
    }
}
