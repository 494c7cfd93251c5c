//! What MaxCompute packs into the names of stages, workers, jobs and tables.

use jiff::civil::DateTime;
use jiff::tz::Offset;

/// `J18_3_4` is join stage 18, fed by stages 3 and 4.
#[derive(Debug, PartialEq)]
pub struct StageName {
    pub letter: char,
    pub number: u32,
    pub parents: Vec<u32>,
}

impl StageName {
    /// `None` for names outside the scheme, such as `MergeTask`.
    pub fn parse(name: &str) -> Option<Self> {
        let letter = name.chars().next().filter(|&letter| "MRJLC".contains(letter))?;
        let mut numbers = name[1..].split('_').map_while(|part| part.parse().ok());
        Some(Self { letter, number: numbers.next()?, parents: numbers.collect() })
    }
}

/// `R2_1_Stg1_<Fuxi job>` → the stage and its job, which is empty if the name has none.
pub fn split_job(name: &str) -> (&str, &str) {
    if !name.contains("_job") && !name.contains("_local") {
        return (name, "");
    }
    let is_own = |part: &&str| {
        let digits = part.strip_prefix("Stg").or(part.strip_prefix('U')).unwrap_or(part);
        digits.parse::<u32>().is_ok()
    };
    let mut parts = name.split('_');
    let first = parts.next().map_or(0, str::len);
    let length = first + parts.take_while(is_own).map(|part| part.len() + 1).sum::<usize>();
    (&name[..length], name.get(length + 1..).unwrap_or(""))
}

/// `Odps/<Fuxi job>/<stage>#<index>_<attempt>`, or its last part.
#[derive(Debug, PartialEq)]
pub struct WorkerId<'a> {
    pub fuxi_job: &'a str,
    pub stage: &'a str,
    pub index: u32,
    pub attempt: u16,
}

impl<'a> WorkerId<'a> {
    pub fn parse(id: &'a str) -> Option<Self> {
        // The parts are a few bytes long, for which a plain loop is quicker than a `str` search.
        let cut_last = |text: &'a str, separator: u8| {
            let at = text.bytes().rposition(|byte| byte == separator)?;
            Some((&text[..at], &text[at + 1..]))
        };
        let (path, numbers) = cut_last(id.trim(), b'#')?;
        let (index, attempt) = cut_last(numbers, b'_')?;
        let (folders, stage) = cut_last(path, b'/').unwrap_or(("", path));
        (!stage.is_empty() && !stage.contains(char::is_whitespace)).then_some(())?;
        Some(Self {
            fuxi_job: cut_last(folders, b'/').map_or(folders, |(_, job)| job),
            stage,
            index: index.parse().ok()?,
            attempt: attempt.parse().ok()?,
        })
    }
}

/// The instance id in a Fuxi job's name, which is `<project>_<instance id>_SQL_0_0_0_job0`.
pub fn instance_id(fuxi_job: &str) -> Option<&str> {
    fuxi_job.rsplit('_').find(|part| submitted_at(part).is_some())
}

/// An instance id opens with the UTC time at which the job was submitted.
pub fn submitted_at(instance_id: &str) -> Option<f64> {
    let time = DateTime::strptime("%Y%m%d%H%M%S", instance_id.get(..14)?).ok()?;
    Some(Offset::UTC.to_timestamp(time).ok()?.as_second() as f64)
}

/// `project.table/ds=1,project.table/ds=2` → `project.table`.
pub fn table(source: &str) -> &str {
    source.split(['/', ',']).next().unwrap_or(source).trim()
}

/// `StreamLineRead12` and `TableSink_REL9` → the operator and its number.
pub fn operator(name: &str) -> (&str, Option<u32>) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem.trim_end_matches("_REL"), name[stem.len()..].parse().ok())
}

/// Whether a flag bears on skew. Others are not kept, because some hold credentials.
pub fn is_skew_setting(name: &str) -> bool {
    let topics = ["skew", ".mapper.", ".reducer.", ".joiner.", ".mapjoin.", ".reshuffle."];
    name.starts_with("odps.") && topics.iter().any(|topic| name.contains(topic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_are_not_parents() {
        let name = StageName::parse("J18_3_4_Stg2_7");
        assert_eq!(name, Some(StageName { letter: 'J', number: 18, parents: vec![3, 4] }));
        assert_eq!(StageName::parse("MergeTask"), None);
    }

    #[test]
    fn a_long_stage_id_splits_into_stage_job_and_instance() {
        let (stage, job) = split_job("R2_1_U0_my_dw_2_2025011502000012gk2x7p9a_SQL_0_0_0_job_0");
        assert_eq!((stage, instance_id(job)), ("R2_1_U0", Some("2025011502000012gk2x7p9a")));
        assert_eq!(submitted_at("2025011502000012gk2x7p9a"), Some(1_736_906_400.0));
    }
}
