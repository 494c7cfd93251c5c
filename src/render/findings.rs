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

    /// The median time of a stage's tasks. Of two middle tasks a finding takes the lower and
    /// `StageReport` the upper, so a page that shows both must use the finding's.
    pub fn median_s(&self, stage: &StageReport) -> Option<f64> {
        let median_s = stage.duration_s.as_ref()?.median?;
        let is_own = |it: &&Finding| it.place.stage == stage.id && it.place.query == stage.query;
        let own = self.at(stage).into_iter().find(is_own);
        Some(own.and_then(|finding| finding.evidence.typical.duration_s).unwrap_or(median_s))
    }

    /// Best first.
    pub fn at(&self, stage: &StageReport) -> Vec<&'a Finding> {
        self.0.get(&(&*stage.query, &*stage.id)).cloned().unwrap_or_default()
    }
}
