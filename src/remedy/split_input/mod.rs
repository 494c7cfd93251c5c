//! Uneven splits of a scan: cut the input smaller.

use super::prelude::*;
use crate::dialect::Features;
use crate::edit::Refused;
use crate::page::Translated;
use crate::profile::{SizedBy, size_in_bytes};

/// Into how many a split is cut: enough to shorten the tail, without a flood of tasks.
const PIECES: u64 = 4;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "cut the large inputs into smaller splits",
        zh: "调小输入分片（split）",
    },
    is_available: |features| features.smaller_splits.is_some() || features.distribute_by,
    propose,
    edit: write,
    template,
    dataframe: |_| None,
};

fn propose(context: &Context) -> Option<Proposal> {
    let (features, sized_by) = (context.features(), context.stage().sized_by);
    if context.diagnosis.cause != Cause::InputSkew || context.is_gathered_on_request() {
        return None;
    }
    let proposal = Proposal::new(Effect::Split { most_pieces: u32::MAX }).graded(Grade::Advice);
    let name = name_in_use(&features, |name| context.setting(name).is_some());
    let Some(name) = name.filter(|_| sized_by == SizedBy::Settings) else {
        return Some(Proposal { by_hand: true, ..proposal });
    };
    let present =
        context.setting(name).and_then(|size| size_in_bytes(size, features.split_unit_bytes));
    Some(Proposal { settings: vec![(name.to_owned(), smaller(&features, present)?)], ..proposal })
}

/// For scans that the split size does not govern. Otherwise the report lists the setting.
fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let advice = match blanks.sized_by {
        SizedBy::Settings if blanks.features.smaller_splits.is_some() => return None,
        SizedBy::Program => blanks.lang.pick(
            "no SQL setting governs an RDD; raise minPartitions where it is read,\n\
             as in sc.textFile(path, <minPartitions>)",
            "SQL 参数对 RDD 无效，请在读取时调大 minPartitions，\n\
             例如 sc.textFile(path, <minPartitions>)",
        ),
        SizedBy::Coalesce => blanks.lang.pick(
            "raise n in coalesce(n), or use repartition(n) in its place",
            "调大 coalesce(n) 的 n，或改用 repartition(n)",
        ),
        SizedBy::Connector | SizedBy::Settings => blanks.lang.pick(
            "the source chooses these splits; use its own option, such as JDBC's\n\
             partitionColumn and bounds, Iceberg's split-size or Kafka's\n\
             minPartitions, or store a Hive table as more and smaller files",
            "分片由数据源决定，请调整它自己的参数，如 JDBC 的 partitionColumn\n\
             和上下界、Iceberg 的 split-size、Kafka 的 minPartitions；\n\
             Hive 表则可以存成更多、更小的文件",
        ),
    };
    Some(advice.lines().map(|line| format!("-- {line}")).collect())
}

fn write(editor: &mut Editor) -> EditResult {
    let features = editor.features;
    let name = name_in_use(&features, |name| editor.setting(name).is_some())
        .ok_or(Refusal::NotInDialect)?;
    let read = |size: &str| size_in_bytes(size, features.split_unit_bytes);
    let present = editor.measured_setting(name, read)?;
    let recorded = editor.target.recorded_settings.get(name).and_then(|size| read(size));
    let written = editor.written_setting(name);
    // The script has what this edit would make of the profile's size, or of the default.
    if written.is_some() && smaller(&features, recorded).and_then(|size| read(&size)) == present {
        return Err(Refusal::AlreadyApplied.into());
    }
    let Some(size) = smaller(&features, present) else {
        let value = editor.setting(name).unwrap_or_default().to_owned();
        let reason = Refusal::SettingGoesFurther { name: name.to_owned(), value };
        return Err(Refused { reason, at: written.map(|setting| setting.value.clone()) });
    };
    editor.add_setting((name, &size))
}

fn name_in_use(features: &Features, is_set: impl Fn(&str) -> bool) -> Option<&'static str> {
    let (name, _) = features.smaller_splits?;
    Some(
        features.older_split_setting.filter(|older| !is_set(name) && is_set(older)).unwrap_or(name),
    )
}

/// The engine's usual small split, or a part of the present one if that is no larger.
fn smaller(features: &Features, present: Option<u64>) -> Option<String> {
    let (_, usual) = features.smaller_splits?;
    let usual_bytes = size_in_bytes(usual, features.split_unit_bytes)?;
    let Some(present) = present.filter(|&bytes| bytes <= usual_bytes) else {
        return Some(usual.to_owned());
    };
    let megabytes = present / PIECES / MB as u64;
    (megabytes > 0).then(|| features.split_size(megabytes))
}
