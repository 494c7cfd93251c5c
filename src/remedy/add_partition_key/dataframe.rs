//! The further key as PySpark code.

use crate::profile::{Api, OperatorKind};
use crate::remedy::dataframe::{Frame, Lines};

pub(super) fn write(frame: &Frame) -> Option<Lines> {
    let keys = frame.keys_and("part");
    let part = frame.commented(
        "part = ...",
        "a column that divides the rows, such as the day",
        "能把数据拆开的列，例如日期",
    );
    let lines: &[&str] = match (frame.api, frame.kind?) {
        (Api::Rdd, OperatorKind::Aggregate) => &[
            &frame.comment(
                "Only if the work on a key's values can be done for parts of them.",
                "仅当同一个键的值可以分批处理时适用。",
            ),
            &frame.pairs(),
            &frame.commented(
                "part = ...",
                "a function of a value that divides them, such as its day",
                "根据 value 分批的函数，例如取它的日期",
            ),
            "result = pairs.map(lambda pair: ((pair[0], part(pair[1])), pair[1]))",
            &frame.comment(
                "Group these as before, then combine the parts of each key.",
                "按原来的方式分组，再合并每个键的各部分。",
            ),
        ],
        (Api::Rdd, _) => &[
            &frame.pairs(),
            &frame.commented(
                "hot = ...",
                "a set of the hot keys, from the probe",
                "热点键的集合，取自探查结果",
            ),
            "apart = pairs.filter(lambda pair: pair[0] in hot)",
            "rest = pairs.filter(lambda pair: pair[0] not in hot)",
            &frame.comment(
                "Shuffle only the rest by key, and work on the hot keys apart.",
                "只对 rest 按键做 Shuffle，热点键单独处理。",
            ),
        ],
        (Api::GroupFunction, _) => &[
            &frame.comment(
                "Your function is given a whole group at once, so a salt changes its result.",
                "你的函数一次处理一整组数据，加盐会改变它的结果。",
            ),
            &frame.comment(
                "Divide the groups only if results for parts will do, or can be combined.",
                "只有各部分的结果能直接使用或能够合并时，才可以拆分。",
            ),
            &frame.input(),
            &part,
            &format!("grouped = df.groupBy({keys})"),
            &frame.comment(
                "Apply your function to these groups; for a cogroup, divide both sides.",
                "对这些分组应用你的函数；如果是 cogroup，两侧都要拆分。",
            ),
        ],
        (_, OperatorKind::Window) => &[
            &part,
            &format!("window = {}", frame.window("part")),
            &frame.comment(
                "For a running total or number, add the totals of the earlier parts.",
                "累计值或序号要再加上前面各段的合计。",
            ),
            &frame.comment(
                "For lag or lead, take a part's first value from the part beside it.",
                "lag、lead 在每段边界上的值要从相邻的段取。",
            ),
        ],
        (_, OperatorKind::Aggregate | OperatorKind::Distinct) => &[
            &frame.input(),
            &part,
            &format!("grouped = df.groupBy({keys})"),
            &frame.comment(
                "Aggregate these groups, then combine the parts of each key.",
                "先对这些分组做聚合，再合并每个键的各部分。",
            ),
        ],
        (_, OperatorKind::Join) => &[
            &frame.input(),
            &frame.commented(
                "hot = ...",
                "a condition that is true for the hot key and never NULL",
                "判断是否为热点键的条件，结果不能为 NULL",
            ),
            "apart, rest = df.where(hot), df.where(~hot)",
            &frame.comment(
                "Divide the other side too, and join the two rests.",
                "另一侧也这样拆开。两侧的 rest 正常关联；",
            ),
            &frame.comment(
                "Join the hot rows with the fewer of them broadcast, and take the union.",
                "热点行单独关联，广播行数少的一侧；最后 union。",
            ),
        ],
        _ => return None,
    };
    Some(lines.iter().map(|&line| line.to_owned()).collect())
}
