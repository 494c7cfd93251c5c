//! The tests for a hot value on each side of a join.
//!
//! Any test divides the heavy side, so that one is a plain equality, which reaches the scan. The
//! light side's test must pass every row that the join would match, however it converts its keys.
//! A row too many does no harm.

use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::join::{JoinOperator, is_converted_word};
use crate::profile::Side;
use crate::sql::DataType;
use crate::sql::tree::{Expr, Select};

/// A longer number is no literal: decimals have at most this many digits.
const MOST_DIGITS: usize = 38;

/// One side of one of a join's equalities.
pub(super) struct KeyColumn<'a> {
    expr: &'a Expr,
    operand: String,
    data_type: Option<DataType>,
}

/// What a value could be, by its text alone.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Integer,
    Fraction,
    /// A date, a time, a boolean or a floating-point number.
    Convertible,
    Text,
}

impl Spelling {
    fn of(value: &str) -> Self {
        let has_only = |others: &str| {
            value.contains(|c: char| c.is_ascii_digit())
                && value.chars().all(|c| c.is_ascii_digit() || others.contains(c))
        };
        let is_number = value.trim().parse::<f64>().is_ok();
        if is_number && has_only("-.") && value.len() <= MOST_DIGITS {
            if value.contains('.') { Self::Fraction } else { Self::Integer }
        } else if is_number || has_only(" :.+-TZ") || is_converted_word(value) {
            Self::Convertible
        } else {
            Self::Text
        }
    }
}

/// True where the key has this value, of which `None` is NULL.
pub(super) fn equals(editor: &Editor, key: &KeyColumn, value: Option<&str>) -> String {
    let Some(value) = value else { return sql!(editor, "{} IS NULL", key.operand) };
    match value.parse::<i64>() {
        Ok(number) if key.is_integer() => format!("{} = {number}", key.operand),
        _ => editor.equals(&key.operand, value),
    }
}

impl<'a> KeyColumn<'a> {
    pub fn all(editor: &Editor, join: &'a JoinOperator, side: Side) -> EditResult<Vec<Self>> {
        let column = |(expr, operand): (&'a Expr, String)| {
            editor.require_one_value(expr)?;
            // USING has one name for both sides, whose type says nothing of either.
            let data_type =
                editor.script.type_of(join.select, expr).filter(|_| !join.join.merges_columns());
            Ok(Self { expr, operand, data_type })
        };
        join.key(side).into_iter().zip(editor.key_operands(join, side)?).map(column).collect()
    }

    fn is_integer(&self) -> bool {
        self.data_type.as_ref().is_some_and(DataType::is_integer)
    }

    /// True at least where this key matches a row in which `heavy` has the value.
    pub fn may_match(
        &self,
        editor: &Editor,
        select: &Select,
        heavy: &Self,
        value: Option<&str>,
    ) -> EditResult<String> {
        let Some(value) = value else { return Ok(equals(editor, self, None)) };
        // The literal is quoted on both sides or neither, so that both round it alike.
        let same = match heavy.is_integer() {
            true => equals(editor, self, Some(value)),
            false => editor.equals(&self.operand, value),
        };
        let spelling = Spelling::of(value);

        let keeps_text = editor.grammar.untyped_literals;
        let is_padded = |key: &Self| matches!(key.data_type, Some(DataType::Char(_)));
        // Beside text, the literal is converted just as the join converts the heavy key.
        let is_exact = matches!(heavy.data_type, Some(DataType::String | DataType::Varchar(_)))
            && !is_padded(self)
            || heavy.data_type.is_some() && heavy.data_type == self.data_type
            || spelling == Spelling::Integer
                && (self.is_integer() || heavy.is_integer() && keeps_text);
        let or_same = |test: String| sql!(editor, "({} OR {})", same, test);
        match (spelling, editor.features.number_or_null) {
            _ if is_exact => Ok(same),
            // A `char(n)` key matches whatever its trailing blanks, and some types ignore letter case.
            (spelling, _)
                if spelling == Spelling::Text || spelling == Spelling::Integer && keeps_text =>
            {
                let text = sql!(editor, editor.grammar.key_as_text, self.operand);
                let value = editor.string(value.trim_end_matches(' '));
                Ok(or_same(sql!(editor, "lower(rtrim({})) = lower({})", text, value)))
            }
            // The join may take `007` or `7.0` for 7, and without ANSI mode even `7.9`.
            (spelling @ (Spelling::Integer | Spelling::Fraction), Some(as_number)) => {
                let number = sql!(editor, as_number, self.operand);
                let near = sql!(editor, "abs({} - {}) <= 1", number, value);
                Ok(if spelling == Spelling::Integer { or_same(near) } else { near })
            }
            _ => Err(match [self, heavy].into_iter().find(|key| key.data_type.is_none()) {
                Some(key) if editor.script.type_of(select, key.expr).is_none() => {
                    editor.needs_type(select, key.expr)
                }
                _ => Refusal::UnsupportedType { expression: editor.text(self.expr) }
                    .at(&self.expr.span),
            }),
        }
    }
}
