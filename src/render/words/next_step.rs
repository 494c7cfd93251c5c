//! Commands to run next, ready to paste.

use super::Words;
use crate::render::listed::Listed;
use crate::report::{Finding, Grade, Report, StageRef};

impl Words {
    pub fn next_steps(self, report: &Report, finding: &Finding) -> Vec<String> {
        let files = &report.files;
        let listed = Listed::of(report, finding).remedies;
        let best = listed.first().copied();
        let query = finding.place.stage_ref().query;
        let has_sql =
            files.sql.is_some() || report.queries.iter().any(|it| it.id == query && it.has_sql);
        let editable =
            best.filter(|best| best.pyspark.is_some() || (best.diff.is_some() && has_sql));
        let fix = editable.and_then(|best| {
            // Unasked, `fix` stacks no remedy on another and changes no rows, and a condition may be met already.
            let must_be_named = best.condition.is_some()
                || best.grade != Grade::SameRows
                || !finding.applied.is_empty()
                || finding
                    .remedies
                    .iter()
                    .any(|it| !it.may_slow() && listed.iter().all(|kept| kept.id != it.id));
            let remedy = must_be_named.then_some(best.id.name());
            command(
                "fix",
                report,
                finding,
                [("--keys", files.keys.as_deref()), ("--remedy", remedy)],
            )
        });
        let measured = finding.distribution.as_ref().and(best);
        let fix = fix.or_else(|| measured.and_then(|_| command("fix", report, finding, [])));
        let wants_keys = (finding.place.probe.is_some() || finding.place.pyspark_probe.is_some())
            && files.keys.is_none()
            && (best.is_some() || finding.remedies.is_empty());
        let probe = wants_keys.then(|| command("probe", report, finding, [])).flatten();
        let probe = probe.or_else(|| self.key_probe(finding));
        // A remedy that rests on neither the hot values nor a guess need not wait for the probe.
        let is_certain = fix.is_some()
            && best
                .is_some_and(|best| best.condition.is_none() && best.saving_without_keys.is_none());
        let topic = best.map_or(finding.cause.name(), |best| best.id.name());
        let mut steps = [probe, fix.or_else(|| Some(format!("unskew explain {topic}")))];
        if is_certain {
            steps.reverse();
        }
        steps.into_iter().flatten().collect()
    }
}

/// The option that ties a stage to a line, as a shell takes it.
pub(super) fn link_option(stage: &StageRef, line: &str) -> String {
    let name = stage.to_string();
    let gap = if name.starts_with('-') { '=' } else { ' ' };
    format!("--link{gap}{}={line}", shlex::try_quote(&name).unwrap_or_default())
}

/// A command on this finding with the report's own inputs; `None` if they cannot be had again.
fn command<'a>(
    name: &str,
    report: &'a Report,
    finding: &Finding,
    further: impl IntoIterator<Item = (&'static str, Option<&'a str>)>,
) -> Option<String> {
    let files = &report.files;
    let profile = match files.profile.as_deref().filter(|_| !files.are_gone)? {
        _ if files.needs_link => "<the same link>".to_owned(),
        path if path.starts_with('-') && path != "-" => format!("./{path}"),
        path => path.to_owned(),
    };
    let stage = finding.place.stage_ref().to_string();
    let has_choice = report.skew().nth(1).is_some();
    let mut words = vec!["unskew".to_owned(), name.to_owned(), profile];
    let mut add = |flag: &str, value: Option<&str>| match value {
        Some(value) if value.starts_with('-') => words.push(format!("{flag}={value}")),
        Some(value) => words.extend([flag, value].map(str::to_owned)),
        None => {}
    };
    add("--sql", files.sql.as_deref());
    files.views.iter().for_each(|path| add("--sql", Some(path)));
    files.schema.iter().for_each(|path| add("--schema", Some(path)));
    add("--plan", files.plan.as_deref());
    further.into_iter().for_each(|(flag, value)| add(flag, value));
    add("--stage", has_choice.then_some(&stage));
    files.links.iter().for_each(|link| add("--link", Some(link)));
    let salt_by = files.salt_by.join(",");
    add("--salt-by", (!salt_by.is_empty()).then_some(&salt_by));
    add("--encoding", files.encoding.as_deref());
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
