//! A join with its heavy side chosen, and the edits that the join remedies share.

use super::Refusal;
use super::editor::{EditResult, Editor, sql};
use super::salt::is_salted;
use super::widen::{ROW_SALT, Value, Widening};
use crate::profile::{JoinKind, Side};
use crate::sql::tree::{Condition, Expr, Join, Select, Source};
use crate::sql::{Anchor, Clause, KeyPair, Origin};

pub(super) const WHY_DISGUISED: &str =
    "coalesce keeps the planner from moving rows by the key alone.";

/// Words that an engine reads as a boolean or a number.
const CONVERTED_WORDS: &[&str] =
    &["t", "true", "y", "yes", "f", "false", "n", "no", "nan", "inf", "infinity"];

/// Whether a join with a key of another type may take this word for a value of that type.
pub fn is_converted_word(value: &str) -> bool {
    CONVERTED_WORDS.iter().any(|word| word.eq_ignore_ascii_case(value))
}

#[derive(Clone)]
pub struct JoinOperator<'a> {
    pub select: &'a Select,
    pub position: usize,
    pub join: &'a Join,
    pub pairs: Vec<KeyPair>,
    pub heavy: Side,
    /// The side that a hint broadcasts.
    pub broadcast: Option<Side>,
}

/// One more equality for a join, as the text of its two sides.
pub struct AddedKey<'a> {
    pub operator: &'a JoinOperator<'a>,
    pub heavy: String,
    pub light: String,
}

impl<'a> JoinOperator<'a> {
    pub fn light(&self) -> Side {
        self.heavy.other()
    }

    pub fn key(&self, side: Side) -> Vec<&Expr> {
        self.pairs.iter().map(|pair| pair.side(side)).collect()
    }

    /// Refuses unless the light side's rows may be copied.
    pub fn require_copyable(&self) -> EditResult {
        self.join
            .kind
            .can_replicate(self.light())
            .then_some(())
            .ok_or(Refusal::PreservedSide.at(&self.join.span))
    }

    /// Refuses unless the join shuffles by a key that has no salt yet.
    pub fn require_shuffled(&self) -> EditResult {
        if is_salted(self.pairs.iter().flat_map(|pair| [&pair.left, &pair.right])) {
            Err(Refusal::AlreadyApplied.into())
        } else if self.broadcast.is_some() {
            Err(Refusal::AlreadyBroadcast.into())
        } else if self.pairs.is_empty() && !self.join.merges_columns() {
            Err(Refusal::NoKey.into())
        } else {
            Ok(())
        }
    }

    /// The position in FROM of the light side, if it is one relation that can be read on its own.
    pub fn light_relation(&self) -> EditResult<usize> {
        match &self.select.from.relations[self.join.side(self.light())] {
            [only] if !only.lateral => Ok(self.join.side(self.light()).start),
            _ => Err(Refusal::SideNotNamed.into()),
        }
    }
}

impl<'a> Editor<'a> {
    pub fn join(&self) -> EditResult<JoinOperator<'a>> {
        if let (Anchor::SubqueryFilter(..), Some(operator)) = (self.anchor()?, self.operator()) {
            return Err(self.construct(&operator.span));
        }
        let (&Anchor::Join(select, position), Some(&Clause::Join { broadcast, .. })) =
            (self.anchor()?, self.operator().map(|operator| &operator.detail))
        else {
            return Err(Refusal::WrongOperator.into());
        };
        let select = &self.tree[select];
        let join = &select.from.joins[position];
        let usual = if join.kind == JoinKind::Right { Side::Right } else { Side::Left };
        let heavy = self.target.heavy_side.unwrap_or(usual);
        Ok(JoinOperator {
            select,
            position,
            join,
            pairs: self.tree.join_keys(select, join),
            heavy,
            broadcast,
        })
    }

    pub fn light_name(&self, operator: &JoinOperator) -> EditResult<String> {
        self.require_not_target(operator.select, operator.join.side(operator.light()).start)?;
        self.relation_name(operator.select, operator.light_relation()?)
    }

    /// One side of an equality shows the other, unless WHERE could mean a table outside the join.
    pub fn require_sides_shown(&self, operator: &JoinOperator) -> EditResult {
        let sees_more = operator.join.on().is_none()
            && operator.join.left.len() + operator.join.right.len()
                < operator.select.from.relations.len();
        let guessed = operator.pairs.iter().find(|pair| pair.shown <= usize::from(sees_more));
        let columns =
            guessed.into_iter().flat_map(|pair| pair.left.columns().chain(pair.right.columns()));
        let mut unknown =
            columns.filter(|column| self.tree.owner(operator.select, column).is_none());
        unknown.next().map_or(Ok(()), |column| {
            Err(Refusal::AmbiguousColumn { column: self.text(column) }.at(&column.span))
        })
    }

    /// One side's key, qualified where USING leaves that out.
    pub fn key_operands(&self, operator: &JoinOperator, side: Side) -> EditResult<Vec<String>> {
        self.require_sides_shown(operator)?;
        match &operator.join.condition {
            Condition::Natural => Err(self.construct(&operator.join.span)),
            Condition::Using(_, names) => (names.iter())
                .map(|name| self.using_operand(operator.select, operator.position, side, name))
                .collect(),
            _ => Ok(operator.key(side).into_iter().map(|expr| self.operand(expr)).collect()),
        }
    }

    /// The equalities in which a NULL on the heavy side can occur and matches nothing.
    pub fn nullable_pairs(&self, operator: &JoinOperator) -> EditResult<Vec<usize>> {
        operator.require_shuffled()?;
        if operator.pairs.iter().all(|pair| pair.null_safe) && !operator.pairs.is_empty() {
            return Err(Refusal::NullSafeJoin.into());
        }
        if operator.join.kind == JoinKind::Cross
            || !operator.join.kind.keeps_unmatched(operator.heavy)
        {
            return Err(Refusal::NotPreserved.into());
        }
        self.key_operands(operator, operator.heavy)?;
        let is_nullable = |pair: &KeyPair| {
            !pair.null_safe
                && !self.script.never_null_after(
                    operator.select,
                    operator.position,
                    pair.side(operator.heavy),
                )
        };
        let nullable: Vec<_> =
            (0..operator.pairs.len()).filter(|&at| is_nullable(&operator.pairs[at])).collect();
        if nullable.is_empty() { Err(Refusal::NullsExcluded.into()) } else { Ok(nullable) }
    }

    /// `test` on each of these key columns, joined by `connective`.
    pub fn each_key(
        &self,
        key: &[String],
        chosen: &[usize],
        test: &str,
        connective: &str,
    ) -> String {
        let tests: Vec<_> = chosen.iter().map(|&at| sql!(self, test, key[at])).collect();
        tests.join(&sql!(self, connective))
    }

    /// With the column that it needs, if the script names none of the heavy side's but the key.
    pub fn heavy_salt(&self, operator: &JoinOperator) -> EditResult<(String, Option<Widening>)> {
        let relations = operator.join.side(operator.heavy);
        match self.hashed(self.ingredients(
            operator.select,
            &relations,
            &operator.key(operator.heavy),
        )) {
            Ok(salt) => Ok((salt, None)),
            Err(_) => self.row_salt_column(operator.select, relations.start),
        }
    }

    /// Makes a salt a column of the heavy side, where nothing would see that column and the engine
    /// would otherwise compute the salt again for every comparison of its sort.
    pub fn computed_once(
        &self,
        operator: &JoinOperator,
        salt: String,
        widening: Option<Widening>,
    ) -> EditResult<(String, Option<Widening>)> {
        let (select, side) = (operator.select, operator.join.side(operator.heavy));
        let relation = &select.from.relations[side.start];
        let is_safe = side.len() == 1
            && relation.name.is_some()
            && !relation.lateral
            && select.stars_over(side.start).next().is_none()
            && self.require_widenable(select, side.start).is_ok();
        if widening.is_some() || !(self.grammar.recomputes_join_keys && is_safe) {
            return Ok((salt, widening));
        }
        let column = format!("{}.{ROW_SALT}", self.relation_name(select, side.start)?);
        Ok((
            column,
            Some(Widening {
                relation: side.start,
                column: ROW_SALT,
                value: Value::Expression(salt),
            }),
        ))
    }

    /// Makes each of these joins of one select shuffle by one more equality. They come in order.
    pub fn add_join_keys(&mut self, keys: &[AddedKey]) -> EditResult {
        let operators = keys.iter().map(|key| key.operator);
        let merging: Vec<_> = operators.filter(|operator| operator.join.merges_columns()).collect();
        self.qualify_merged_columns(&merging)?;
        keys.iter().try_for_each(|key| self.add_equality(key))
    }

    fn add_equality(&mut self, AddedKey { operator, heavy, light }: &AddedKey) -> EditResult {
        let heavy_key = self.key_operands(operator, operator.heavy)?;
        let light_key = self.key_operands(operator, operator.light())?;
        let disguise = self.grammar.disguised_key;
        let hidden = |key: &String| disguise.map_or(key.clone(), |form| form.replace("{}", key));
        let mut gap = format!("{}  ", self.margin(operator.select.span.start));
        if disguise.is_some() {
            gap += &self.comment(WHY_DISGUISED, &gap);
        }
        let equality = format!("{heavy} = {light}");
        if let Condition::Using(clause, _) = &operator.join.condition {
            let pairs: Vec<_> = (heavy_key.iter().zip(&light_key))
                .map(|(heavy, light)| format!("{heavy} = {}", hidden(light)))
                .collect();
            let pairs = pairs.join(&sql!(self, " AND "));
            self.replace(clause, sql!(self, "ON {}{}AND {}", pairs, gap, equality));
            return Ok(());
        }
        if disguise.is_some() {
            for (expr, key) in operator.key(operator.light()).into_iter().zip(&light_key) {
                self.replace(&expr.span, hidden(key));
            }
        }
        self.and(operator.join.predicate(operator.select).ok_or(Refusal::NoKey)?, &gap, &equality);
        Ok(())
    }

    /// The table that is the only origin of one of the operator's inputs, as the script spells it.
    pub fn only_table(&self, side: Side) -> Option<&'a str> {
        let inputs = &self.operator()?.inputs;
        let input = if side == Side::Left { inputs.first()? } else { inputs.last()? };
        let [Origin::Table(name)] = input.origins.as_slice() else { return None };
        self.tables().find(|table| table.replace(['`', '"'], "") == *name)
    }

    pub fn tables(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let script = self.script;
        self.relations().filter_map(move |relation| match &relation.source {
            Source::Table(name) => Some(script.source(name)),
            _ => None,
        })
    }
}
