//! Ranks within (key, salt) first, and ranks again only the rows that can still be among the first N.
//!
//! A row in the first N of its key is in the first N of any part of it, and so is every row before
//! it. That holds for `row_number`, `rank` and `dense_rank`, whatever the ties.
//!
//! Where the rank is only compared with N, the other rows stay, with their first rank. It is past N
//! like their true one, so every comparison comes out the same.

use rustc_hash::FxHashSet;

use super::flag::last_rank_seen;
use crate::dialect::StarHiding;
use crate::edit::Refusal;
use crate::edit::editor::{EditResult, Editor, sql};
use crate::edit::salt::is_salted;
use crate::edit::target::WindowOperator;
use crate::profile::RANK_FUNCTIONS;
use crate::sql::Binding;
use crate::sql::tree::{Expr, Item, Kind, Select, encloses};
use crate::sql::{RankLimit, Span};

const CANDIDATES: &str = "unskew_top";
const LOCAL_RANK: &str = "unskew_rank";
/// Functions that take a unit of time as a bare word, which looks like a column.
const UNIT_FUNCTIONS: &[&str] = &[
    "date_add",
    "date_diff",
    "dateadd",
    "datediff",
    "extract",
    "timediff",
    "timestampadd",
    "timestampdiff",
];

/// The original select, on its way to becoming the first phase.
struct FirstPhase<'a, 'w> {
    draft: Editor<'a>,
    window: &'w WindowOperator<'a>,
    /// Its stars stay stars, so that their columns can be read by name.
    open_stars: bool,
    /// The columns that only the second phase reads, each with its name.
    added: Vec<(String, String)>,
}

/// How many ranks count, and the call that finds the rows that can have them.
pub(super) struct Bound<'a> {
    limit: RankLimit,
    call: &'a Expr,
    /// The rank is compared in a flag, and no filter drops the later rows.
    pub keeps_all_rows: bool,
}

pub(super) fn bound<'a>(editor: &Editor, window: &WindowOperator<'a>) -> Option<Bound<'a>> {
    let calls = || window.calls.iter().copied();
    let filtered =
        calls().filter_map(|call| Some((editor.script.rank_limit(window.select, call)?, call)));
    if let Some((limit, call)) = filtered.min_by_key(|(limit, _)| limit.clone()) {
        return Some(Bound { limit, call, keeps_all_rows: false });
    }
    // Where the slowest-growing rank is past the limit, so are the others.
    let call = calls().min_by_key(|call| (call.calls(&["row_number"]), call.calls(&["rank"])))?;
    Some(Bound { limit: last_rank_seen(editor, window)?, call, keeps_all_rows: true })
}

pub(super) fn write(editor: &mut Editor) -> EditResult {
    let window = editor.window()?;
    let select = window.select;
    if select.has_mark(CANDIDATES) || select.has_mark(LOCAL_RANK) || is_salted(window.key) {
        return Err(Refusal::AlreadyApplied.into());
    }
    let Bound { limit, call, keeps_all_rows } =
        bound(editor, &window).ok_or(Refusal::RankNotBounded.at(&window.calls[0].span))?;
    let limit = match limit {
        RankLimit::Rows(rows) => rows.to_string(),
        RankLimit::Variable(name) if editor.script.is_set_to_number(&name) => name,
        RankLimit::Variable(name) => return Err(Refusal::Variable { name }.at(&call.span)),
    };
    check(editor, &window, call)?;

    let passes_all = select.has_star() && editor.may_add_columns(select);
    let open_stars = passes_all || editor.grammar.star_hiding == StarHiding::Except;
    let mut first =
        FirstPhase { draft: editor.draft(), window: &window, open_stars, added: Vec::new() };
    let mut second = editor.draft();
    let salt = editor.window_salt(select, call)?;
    let is_late = format!("{LOCAL_RANK} > {limit}");
    let late_rows = keeps_all_rows.then(|| {
        // Ties can give many rows one rank, but each salt has a row number only once.
        let is_unique = call.calls(&["row_number"]);
        let spread = if is_unique { LOCAL_RANK.to_owned() } else { first.add(salt.clone()) };
        (is_late, spread)
    });
    first.second_ranks(&mut second, late_rows);
    for expr in editor.tree.arranging(select) {
        first.redirect(editor, expr);
    }
    select.qualify.iter().for_each(|filter| first.redirect(&mut second, filter));
    let items = first.second_items(&second, passes_all)?;
    let candidates = first.finish(call, &salt);

    let margin = editor.margin(select.span.start);
    let distinct =
        if select.distinct.is_some() { sql!(editor, "DISTINCT ") } else { String::new() };
    let mut text =
        sql!(editor, "SELECT {}{}{}FROM ", distinct, editor.list(&items, &margin), margin);
    let why = editor
        .comment("rank within salted parts first, so that few rows of a hot key meet", &margin);
    text += &format!("{} {CANDIDATES}", editor.subquery(&(why + &candidates), &margin));
    if !keeps_all_rows {
        text += &sql!(editor, "{}WHERE {} <= {}", margin, LOCAL_RANK, limit);
    }
    if let Some(filter) = &select.qualify {
        text += &sql!(editor, "{}QUALIFY {}", margin, second.edited(&filter.span));
    }
    editor.replace(&select.span, text);
    Ok(())
}

fn check(editor: &Editor, window: &WindowOperator, bounded: &Expr) -> EditResult {
    let select = window.select;
    let order = |call| select.spec(call).order.map(|order| editor.script.one_line(&order.span));
    if let Some(other) = window
        .calls
        .iter()
        .find(|call| !call.calls(RANK_FUNCTIONS) || order(call) != order(bounded))
    {
        return Err(Refusal::OtherWindow {
            function: other.call().map(|call| call.name.clone()).unwrap_or_default(),
        }
        .at(&other.span));
    }
    editor.require_plain(select)?;
    let order = select.spec(bounded).order.into_iter().flat_map(|order| &order.exprs);
    if let Some(volatile) = order.flat_map(Expr::walk).find(|expr| expr.is_volatile()) {
        return Err(Refusal::Unrepeatable { expression: editor.text(volatile) }.at(&volatile.span));
    }
    let ranked: Vec<_> =
        select.items.iter().filter(|item| holds_rank(window, &item.expr)).collect();
    // These become single columns of the first phase, or move to where its input is out of sight.
    let spec = select.spec(bounded);
    let carried =
        spec.partition.iter().chain(spec.order.into_iter().flat_map(|order| &order.exprs));
    editor.require_no_variable(carried.chain(select.items.iter().map(|item| &item.expr)))?;
    let moved = ranked.iter().map(|item| &item.expr).chain(&select.qualify);
    let moved = moved.chain(editor.tree.arranging(select)).flat_map(Expr::walk);
    let in_call = |expr: &Expr| window.calls.iter().any(|call| encloses(&call.span, &expr.span));
    editor.require_no_variable(moved.filter(|expr| !in_call(expr)))?;
    let mut seen = FxHashSet::default();
    let names = select.items.iter().filter_map(Item::name).map(|name| &name.folded);
    let repeated: FxHashSet<_> = names.filter(|name| !seen.insert(*name)).collect();
    let is_awkward = |item: &&Item| {
        item.expr.walk().any(Expr::is_generator)
            || item.name().is_some_and(|name| repeated.contains(&name.folded))
            || item.alias.is_none() && item.span != item.expr.span
            || !holds_rank(window, &item.expr) && reads_rank(window, &item.expr)
            // Dropping or packing an item would move the ordinals of GROUP BY.
            || select.is_grouped() && (item.star().is_some() || ranked.iter().skip(1).any(|rank| rank.span == item.span))
    };
    select.items.iter().find(is_awkward).map_or(Ok(()), |item| Err(editor.construct(&item.span)))
}

fn holds_rank(window: &WindowOperator, expr: &Expr) -> bool {
    window.calls.iter().any(|call| encloses(&expr.span, &call.span))
}

/// Whether it uses the alias of an item that holds a rank.
fn reads_rank(window: &WindowOperator, expr: &Expr) -> bool {
    expr.columns()
        .filter_map(|column| window.select.aliased(column))
        .any(|item| holds_rank(window, &item.expr))
}

impl<'a> FirstPhase<'a, '_> {
    fn select(&self) -> &'a Select {
        self.window.select
    }

    /// The name under which the second phase reads an expression of the first.
    fn carry(&mut self, expr: &Expr) -> String {
        let (select, script) = (self.select(), self.draft.script);
        let listed = select
            .items
            .iter()
            .find(|item| script.identical(&item.expr, expr))
            .and_then(Item::name);
        let in_star = expr.column().map(|(_, name)| name).filter(|name| {
            self.open_stars
                && select.passes_on(&name.folded)
                && select.from.relations.len() == 1
                && matches!(script.bind(select, expr), Binding::Column { relation: Some(_), .. })
        });
        if let Some(name) = listed.or(in_star) {
            return self.draft.reference(name);
        }
        self.add(self.draft.text(expr))
    }

    /// The name of a new column of the first phase.
    fn add(&mut self, text: String) -> String {
        let known =
            self.added.iter().position(|(other, _)| *other == text).unwrap_or(self.added.len());
        if known == self.added.len() {
            self.added.push((text, format!("unskew_key{}", known + 1)));
        }
        self.added[known].1.clone()
    }

    /// Rewrites each rank, and the items around them, over the first phase's columns.
    /// `late_rows` has the test for rows past the limit that stay, and what spreads them.
    fn second_ranks(&mut self, second: &mut Editor, late_rows: Option<(String, String)>) {
        let window = self.window;
        let mut key: Vec<_> = window.key.iter().map(|expr| self.carry(expr)).collect();
        let margin = format!("{}       ", second.margin(window.select.span.start));
        let (branch, clause) = (second.inner(&margin), second.inner(&second.inner(&margin)));
        key.extend(
            late_rows
                .iter()
                .map(|(is_late, spread)| sql!(second, "CASE WHEN {} THEN {} END", is_late, spread)),
        );
        let mut clauses = Vec::from_iter(
            (!key.is_empty()).then(|| sql!(second, "PARTITION BY {}", key.join(", "))),
        );
        if let Some(order) = window.select.spec(window.calls[0]).order {
            let mut sorted = second.draft();
            for expr in order.exprs.iter().filter(|expr| !expr.is_constant()) {
                sorted.replace(&expr.span, self.carry(expr));
            }
            clauses.push(sorted.edited(&order.span));
        }
        for call in &window.calls {
            let function = second.without_over(call);
            let text = match &late_rows {
                None => sql!(second, "{} OVER ({})", function, clauses.join(" ")),
                Some((is_late, _)) => {
                    let rank =
                        sql!(second, "{} OVER ({}{})", function, clause, clauses.join(&clause));
                    sql!(
                        second,
                        "CASE WHEN {} THEN {}{}ELSE {} END",
                        is_late,
                        LOCAL_RANK,
                        branch,
                        rank
                    )
                }
            };
            second.replace(&call.span, text);
        }
        for item in window.select.items.iter().filter(|item| holds_rank(window, &item.expr)) {
            self.carry_operands(second, &item.expr);
        }
    }

    /// Rewrites an expression of QUALIFY or ORDER BY, where an output's name comes first.
    fn redirect(&mut self, editor: &mut Editor, expr: &Expr) {
        if !self.select().is_output(expr) {
            self.carry_operands(editor, expr);
        }
    }

    fn carry_operands(&mut self, editor: &mut Editor, expr: &Expr) {
        let select = self.select();
        let is_rank = self.window.calls.iter().any(|call| call.span == expr.span);
        // In an item, the first phase reads a name as the original did, alias or not.
        let in_item = select.items.iter().any(|item| encloses(&item.span, &expr.span));
        let uses_alias = match in_item {
            true => reads_rank(self.window, expr),
            false => expr.columns().any(|column| select.aliased(column).is_some()),
        };
        // A CASE may guard a division or a cast, so only the columns are read ahead of it.
        let is_taken_apart = in_item
            && !select.is_grouped()
            && expr.over().is_none()
            && !expr.calls(UNIT_FUNCTIONS)
            && !expr.args.is_empty()
            && expr.args.iter().all(|operand| !matches!(operand.kind, Kind::Star(_)))
            // The parameters of a lambda look like columns.
            && !self.draft.text(expr).contains("->");
        let reads_row = expr.walk().any(|part| {
            matches!(part.kind, Kind::Column(_) | Kind::Subquery(_))
                || part.is_aggregate()
                || part.over().is_some()
        });
        if is_rank || !reads_row {
            return;
        }
        if holds_rank(self.window, expr) || uses_alias || is_taken_apart {
            expr.args.iter().for_each(|operand| self.carry_operands(editor, operand));
        } else {
            editor.replace(&expr.span, self.carry(expr));
        }
    }

    fn second_items(&mut self, second: &Editor, passes_all: bool) -> EditResult<Vec<String>> {
        let select = self.select();
        let mut items = Vec::from_iter(passes_all.then(|| "*".to_owned()));
        let mut own = vec![LOCAL_RANK.to_owned()];
        let mut star = None;
        for (position, item) in select.items.iter().enumerate() {
            let spare_name = format!("unskew_column{}", position + 1);
            let text = if holds_rank(self.window, &item.expr) {
                second.edited(&item.expr.span)
            } else if passes_all {
                continue;
            } else if item.star().is_none() {
                if item.name().is_none() {
                    self.draft.insert(item.span.end, sql!(second, " AS {}", spare_name));
                }
                own.push(item.name().map_or(spare_name, |name| second.reference(name)));
                own[own.len() - 1].clone()
            } else if !self.open_stars {
                items.extend(self.pack(item, &spare_name)?);
                continue;
            } else if star.replace(items.len()).is_none() {
                items.push(String::new());
                continue;
            } else {
                return Err(second.construct(&item.span));
            };
            items.push(format!("{text}{}", second.kept_alias(select, item, &text)?));
        }
        if let Some(at) = star {
            own.extend(self.added.iter().map(|(_, name)| name.clone()));
            items[at] = sql!(second, "* EXCEPT ({})", own.join(", "));
        }
        Ok(items)
    }

    /// Turns a star into single values, and returns what expands them again.
    fn pack(&mut self, star: &Item, name: &str) -> EditResult<Vec<String>> {
        let StarHiding::Packed { pack, unpack, by_relation } = self.draft.grammar.star_hiding
        else {
            return Err(self.draft.construct(&star.span));
        };
        let stars = match by_relation {
            true => self
                .draft
                .star_relations(self.select(), star)?
                .into_iter()
                .map(|(_, name)| name + ".*")
                .collect(),
            false => vec![self.draft.text(&star.expr)],
        };
        let names: Vec<_> = (0..stars.len())
            .map(|at| if at == 0 { name.to_owned() } else { format!("{name}_{at}") })
            .collect();
        let packed = stars
            .iter()
            .zip(&names)
            .map(|(star, name)| sql!(self.draft, "{} AS {}", pack.replace("{}", star), name));
        let packed = packed.collect::<Vec<_>>().join(", ");
        self.draft.replace(&star.span, packed);
        Ok(names.iter().map(|name| unpack.replace("{}", name)).collect())
    }

    /// The first phase's text.
    fn finish(mut self, bounded: &Expr, salt: &str) -> String {
        let (select, script) = (self.select(), self.draft.script);
        let draft = &mut self.draft;
        let margin = format!("{}       ", draft.margin(select.span.start));
        let mut key = draft.texts(self.window.key);
        key.push(salt.to_owned());
        let order = select
            .spec(bounded)
            .order
            .map(|order| format!("{margin}    {}", script.one_line(&order.span)));
        let rank = sql!(
            draft,
            "{} OVER ({}    PARTITION BY {}{}) AS {}",
            draft.without_over(bounded),
            margin,
            key.join(&format!(",{margin}                 ")),
            order.unwrap_or_default(),
            LOCAL_RANK
        );
        let mut new_items = vec![rank];
        new_items.extend(self.added.iter().map(|(text, name)| sql!(draft, "{} AS {}", text, name)));

        let mut new_items = new_items.into_iter();
        let mut ranked =
            (0..select.items.len()).filter(|&at| holds_rank(self.window, &select.items[at].expr));
        if let Some(at) = ranked.next() {
            draft.replace(&select.items[at].span, new_items.next().unwrap_or_default());
        }
        ranked.for_each(|at| {
            draft.replace(&(select.items[at - 1].span.end..select.items[at].span.end), "")
        });
        let last = select.items[select.items.len() - 1].span.end;
        new_items.for_each(|item| draft.insert(last, format!(",{margin}{item}")));
        select.distinct.iter().for_each(|distinct| draft.remove(&distinct.span));
        if let Some(filter) = &select.qualify {
            let before = script.tokens_in(&(select.span.start..filter.span.start));
            let clause: Span = before[before.len() - 2].span.end..filter.span.end;
            draft.replace(&clause, "");
        }
        draft.edited(&select.span)
    }
}
