use std::collections::HashMap;

use crate::report::{Finding, Report, StageReport};

/// A report's findings by stage, so that going through all stages takes linear time.
pub(super) struct Findings<'a>(HashMap<(&'a str, &'a str), Vec<&'a Finding>>);

impl<'a> Findings<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut by_stage: HashMap<_, Vec<_>> = HashMap::new();
        for finding in &report.findings {
            by_stage
                .entry((&*finding.place.query, &*finding.place.stage))
                .or_default()
                .push(finding);
        }
        let named: HashMap<String, &Finding> =
            report.skew().map(|finding| (finding.place.stage_ref().to_string(), finding)).collect();
        for stage in &report.stages {
            if let Some(&finding) = stage.same_cause_as.as_ref().and_then(|name| named.get(name)) {
                by_stage.entry((&*stage.query, &*stage.id)).or_default().insert(0, finding);
            }
        }
        Self(by_stage)
    }

    /// Best first.
    pub fn at(&self, stage: &StageReport) -> Vec<&'a Finding> {
        self.0.get(&(&*stage.query, &*stage.id)).cloned().unwrap_or_default()
    }
}
