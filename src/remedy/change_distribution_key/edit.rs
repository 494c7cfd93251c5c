//! Distributes a table that the job creates at random, which is even whatever the data. A table
//! that exists may have a unique index, which forbids that, so its key is left to be measured.

use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::profile::Side;
use crate::sql::Anchor;

pub(super) fn write(editor: &mut Editor) -> EditResult {
    let table = match editor.script.anchors.get(editor.target.operator.0) {
        Some(&Anchor::Write(write)) => {
            let write = &editor.tree.writes[write];
            if write.creates {
                editor.anchor()?;
                let randomly = sql!(editor, "DISTRIBUTED RANDOMLY");
                match &write.distribution {
                    Some(clause)
                        if editor.script.one_line(clause).eq_ignore_ascii_case(&randomly) => {}
                    Some(clause) => editor.replace(clause, randomly),
                    None => {
                        let statement = &editor.statement().ok_or(Refusal::WrongOperator)?.span;
                        editor.insert(statement.end, editor.margin(statement.start) + &randomly);
                    }
                }
                return Ok(());
            }
            Some(editor.script.source(&write.table).to_owned())
        }
        Some(_) => (editor.only_table(editor.target.heavy_side.unwrap_or(Side::Left)))
            .and_then(|name| editor.stored_table(name)),
        None => (editor.tables().next())
            .filter(|first| editor.tables().all(|other| other == *first))
            .and_then(|name| editor.stored_table(name)),
    };
    let table = table.ok_or(Refusal::SideNotNamed)?;
    let lang = editor.target.lang;
    let key = lang.pick("<even key>", "<分布均匀的键>");
    let statement = sql!(editor, "ALTER TABLE {} SET DISTRIBUTED BY ({});", table, key)
        + lang.pick(
            " -- `unskew probe --storage --table` finds one",
            " -- 可用 `unskew probe --storage --table` 找出这样的键",
        );
    Err(Refusal::ChangesTable { statement }.into())
}
