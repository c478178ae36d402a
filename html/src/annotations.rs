//! The remarks that the diff shows beneath a line: surviving mutants, findings and problems.

use std::collections::BTreeMap;

use shipmoor_claim::Report;
use shipmoor_claim::report::{Effect, ProblemKind, Survivor};
use shipmoor_core::finding::Finding;
use shipmoor_core::mask::Masked;

use crate::label::{Label, label};

pub(crate) enum Annotation {
    Mutant(Survivor),
    Remark(Label, Masked),
}

/// One file's annotations, by their line at head.
pub(crate) type Annotations = BTreeMap<usize, Vec<Annotation>>;

pub(crate) fn by_path(report: &Report, findings: &[&Finding]) -> BTreeMap<String, Annotations> {
    let mut files: BTreeMap<String, Annotations> = BTreeMap::new();
    let mut add = |path: &str, line, annotation| {
        let file = files.entry(path.to_owned()).or_default();
        file.entry(line).or_default().push(annotation);
    };
    for mutant in report.strength.iter().flat_map(|it| &it.survived) {
        add(
            &mutant.path,
            mutant.line,
            Annotation::Mutant(mutant.clone()),
        );
    }
    for finding in findings {
        let source = if finding.is_advisory() {
            "review"
        } else {
            "scan"
        };
        let remark = Annotation::Remark(label("plain", source), finding.message.clone());
        add(&finding.path, finding.start_line, remark);
    }
    for problem in &report.problems {
        // These have their own annotations, from the findings and the mutants.
        if problem.kind == ProblemKind::Scan || problem.kind.is_untested_code() {
            continue;
        }
        if let Some(path) = &problem.path
            && let Some(line) = problem.line
        {
            let tone = if problem.effect == Effect::Blocked {
                "bad"
            } else {
                "caution"
            };
            let remark = Annotation::Remark(label(tone, "problem"), problem.message.clone());
            add(path, line, remark);
        }
    }
    files
}
