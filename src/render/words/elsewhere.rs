//! An operator that is not in the job's own SQL.

use super::Words;
use crate::diagnose::Elsewhere;
use crate::render::language::tr;

/// The names that one sentence can list and still be read.
const MOST_NAMES: usize = 5;

impl Words {
    pub fn elsewhere(self, stage: &str, elsewhere: &Elsewhere) -> String {
        let listed = |names: &[String], separator: &str| {
            let rest = if names.len() > MOST_NAMES { "…" } else { "" };
            names[..names.len().min(MOST_NAMES)].join(separator) + rest
        };
        let (comma, name) = (self.pick(", ", "、"), self.stage(stage));
        match elsewhere {
            Elsewhere::AnotherJob { writes } => tr!(
                self.lang,
                "the SQL is another job's: this job writes {writes}, which the SQL does not, and reads other tables. Pass this job's own SQL with --sql",
                "这段 SQL 不是本作业的：本作业写入 {writes}，而该 SQL 没有写入它，读取的表也不同。请用 --sql 传入本作业的 SQL",
                writes = listed(writes, comma)
            ),
            Elsewhere::View { views, tables } => tr!(
                self.lang,
                "stage {stage} reads {tables}, which the SQL does not name, so its operator is probably inside the view {views}. Pass the view's definition with another --sql. If that is no view, the SQL is another job's",
                "{name} 读取了 SQL 中没有出现的 {tables}，其算子很可能在视图 {views} 内。请再加一个 --sql 传入视图定义。如果它不是视图，则这是另一个作业的 SQL",
                tables = listed(tables, comma),
                views = listed(views, self.pick(" or ", " 或 "))
            ),
        }
    }
}
