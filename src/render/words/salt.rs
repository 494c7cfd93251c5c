//! What a user should know about the salt of an edit.

use super::Words;
use crate::edit::{SaltChoice, SaltedFiles};
use crate::render::language::tr;

impl Words {
    /// Any doubt that it spreads the rows, and what it does to the files of a write.
    pub(super) fn salt_note(self, salt: Option<&SaltChoice>) -> Option<String> {
        let salt = salt?;
        let columns = salt.columns.join(", ");
        let doubt = match salt.few_values {
            Some(count) => Some(tr!(
                self.lang,
                "the probe's count of values of {columns} within the hot key is only {count}, so it splits no further; choose other columns with --salt-by",
                "probe 显示 {columns} 在热点键内只有 {count} 个取值，最多只能打散成这么多份；请用 --salt-by 另选列"
            )),
            None if salt.varies => None,
            None => Some(tr!(
                self.lang,
                "nothing shows that the salt ({columns}) varies within the hot key; if it does not, set it with --salt-by",
                "不确定加盐列（{columns}）能否打散热点键；若不能，请用 --salt-by 另选列"
            )),
        };
        let files = salt.files.map(|SaltedFiles { partitions, most_each }| match partitions {
            Some(before) => tr!(
                self.lang,
                "the files of the hot partitions go from {before} to at most {after}, and the other partitions keep one each",
                "热点分区的文件数从 {before} 个增至最多 {after} 个，其他分区仍各 1 个",
                after = before.saturating_mul(most_each)
            ),
            None => tr!(
                self.lang,
                "every partition goes from 1 file to at most {most_each}; with --keys only the hot ones do",
                "每个分区的文件数从 1 个增至最多 {most_each} 个；提供 --keys 后只有热点分区会增加"
            ),
        });
        (doubt.is_some() || files.is_some()).then(|| self.clauses([doubt, files]))
    }
}
