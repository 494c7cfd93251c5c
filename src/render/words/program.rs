//! What an operator is called in a program.

use super::Words;
use crate::profile::Api;
use crate::render::language::tr;
use crate::report::Place;

impl Words {
    /// What it means that the engine does not plan the operator.
    pub fn api_note(self, place: &Place) -> Option<String> {
        let operator = place.operator.as_ref()?;
        let name = operator.name.as_deref()?;
        match operator.api {
            Api::Relational => None,
            Api::GroupFunction => Some(tr!(
                self.lang,
                "{name} runs your own function, as applyInPandas does, and one task must hold each whole group",
                "{name} 执行的是自定义函数（如 applyInPandas），每个分组必须完整地交给一个任务"
            )),
            Api::Rdd => Some(tr!(
                self.lang,
                "the shuffle is an RDD's {name}, so the log does not name its key",
                "该 Shuffle 来自 RDD 的 {name}，日志中没有键名"
            )),
        }
    }
}
