//! The one comment that sums a run up.

use shipmoor_core::git::Oid;

use super::Reports;

pub(super) const MARKER: &str = "<!-- shipmoor summary -->";

/// Bytes for each report. Together they stay under GitHub's 65,536 characters.
const CLAIM_ROOM: usize = 32_000;
const FINDINGS_ROOM: usize = 16_000;

pub(super) fn render(reports: &Reports, commit: Oid) -> String {
    let mut page = format!("{MARKER}\n");
    match &reports.claim {
        Some(claim) => page += &fitted(&claim.markdown(), CLAIM_ROOM),
        None => page += "## Shipmoor: no verdict\n\nThe check did not finish. Its log says why.\n",
    }
    for (report, command) in [(&reports.scan, "scan"), (&reports.review, "review")] {
        if let Some(report) = report {
            page += &format!("\n{}", fitted(&report.markdown(command), FINDINGS_ROOM));
        }
    }
    page + &format!(
        "\n<sub>What the check's job reported for {commit}. This comment never fails the build.</sub>\n"
    )
}

/// Cuts between lines and outside code: an open fence would turn the next report's code into
/// markup.
fn fitted(page: &str, room: usize) -> String {
    if page.len() <= room {
        return page.to_owned();
    }
    let mut end = 0;
    let mut cut = 0;
    // The length of the fence that is open, or 0.
    let mut fence = 0;
    for line in page.split_inclusive('\n') {
        end += line.len();
        if end > room {
            break;
        }
        let rest = line.trim_start().trim_start_matches('`');
        let ticks = line.trim_start().len() - rest.len();
        if fence == 0 && ticks >= 3 && !rest.contains('`') {
            fence = ticks;
        } else if ticks >= fence {
            fence = 0;
            cut = end;
        }
    }
    let kept = &page[..cut];
    let is_in_details = kept.matches("<details").count() > kept.matches("</details>").count();
    let closing = if is_in_details { "</details>\n" } else { "" };
    format!("{kept}\n{closing}\nThe rest did not fit; the run's artifact has all of it.\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_page_is_never_cut_inside_code() {
        let page = "top\n````\n```\n@all\n````\nend\n";
        assert!(super::fitted(page, 19).starts_with("top\n\n"));
        assert!(super::fitted(page, 24).starts_with("top\n````\n```\n@all\n````\n\n"));
    }
}
