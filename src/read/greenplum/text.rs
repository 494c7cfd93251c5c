//! The text format: lines → plans.

use super::figures::Figures;
use super::line::{Kind, Line, cut, has_figures};
use super::plan::{Generation, Node, Plan, Subplan};
use super::role::Role;
use super::wrap::Joined;
use super::{expression, statement, tree};

pub fn plans(lines: &[Joined]) -> Vec<Plan> {
    let mut plans = Vec::new();
    let mut open: Option<Draft> = None;
    // Where the lines begin that belong to no plan, and may hold the next one's query.
    let mut gap = 0;
    for (at, joined) in lines.iter().enumerate() {
        let line = Line::of(&joined.text);
        let kind = line.kind();
        let in_tree = open.as_ref().is_some_and(|draft| !draft.in_footer);
        let first = match kind {
            Kind::Root(text) => Some(text),
            Kind::Child(text) if !in_tree && has_figures(text) => Some(text),
            Kind::Other if !in_tree && is_bare_root(&line.text, &lines[at + 1..]) => {
                Some(line.text.as_ref())
            }
            _ => None,
        };
        if let Some(text) = first {
            plans.extend(open.take().map(Draft::finish));
            let sql = statement::above(lines[gap..at].iter().map(|line| line.text.as_ref()));
            let cut_off = matches!(kind, Kind::Child(_));
            let plan = Plan { line: joined.number, sql, cut_off, ..Plan::default() };
            open.insert(Draft { plan, ..Draft::default() }).add_node(text, line.indent);
        } else if !open.as_mut().is_some_and(|draft| draft.add(&line, kind)) {
            continue;
        }
        gap = at + 1;
    }
    plans.extend(open.map(Draft::finish));
    plans
}

/// With COSTS OFF a root is only a name, so what follows has to confirm it.
fn is_bare_root(text: &str, following: &[Joined]) -> bool {
    let is_plan =
        |next: &Joined| matches!(Line::of(&next.text).kind(), Kind::Child(_) | Kind::Detail(..));
    text.starts_with(|c: char| c.is_ascii_uppercase())
        && node(text).role != Role::Unknown
        && following.first().is_some_and(is_plan)
}

#[derive(Default)]
struct Draft {
    plan: Plan,
    indents: Vec<usize>,
    /// The heading that the next node comes under, and its indentation.
    heading: Option<(Subplan, usize)>,
    in_footer: bool,
}

impl Draft {
    /// Whether the line was a part of the plan.
    fn add(&mut self, line: &Line, kind: Kind) -> bool {
        match kind {
            Kind::Detail(label, value) => {
                if self.add_footer(label, value) {
                    self.in_footer = true;
                } else if self.in_footer {
                    return false;
                } else {
                    self.add_detail(label, value);
                }
            }
            Kind::Slice => {
                let figures = Figures::of(&line.text);
                if figures.has(")workers") {
                    self.plan.shows(Generation::Seven);
                }
                self.plan.memory.extend(figures.slice_memory());
                self.in_footer = true;
            }
            Kind::RowCount => self.in_footer = true,
            _ if self.in_footer => return false,
            Kind::Child(text) => self.add_node(text, line.indent),
            Kind::Subplan => {
                self.heading = Some((
                    Subplan { slice: Figures::of(&line.text).count_after("(slice") },
                    line.indent,
                ));
            }
            Kind::Other if line.text.starts_with("(seg") => {
                self.add_detail("Extra Text", &line.text)
            }
            Kind::Other | Kind::Root(_) => return false,
        }
        true
    }

    fn add_node(&mut self, text: &str, indent: usize) {
        let mut node = node(text);
        if node.actual.is_some() || node.name == "WindowAgg" {
            self.plan.shows(Generation::Six);
        }
        if node.name.contains("Partial ") || node.name.contains("Finalize ") {
            self.plan.shows(Generation::Seven);
        }
        let (subplan, heading_indent) = self.heading.take().unzip();
        node.subplan = subplan;
        self.indents.push(heading_indent.unwrap_or(indent));
        self.plan.nodes.push(node);
    }

    fn add_detail(&mut self, label: &str, value: &str) {
        let Some(node) = self.plan.nodes.last_mut() else { return };
        let figures = || Figures::of(value);
        match label {
            "Rows out" | "Rows in" => match &mut node.actual {
                Some(actual) => _ = figures().add_mean(actual),
                None => {
                    node.actual = figures().rows_out();
                    self.plan.shows(Generation::FourOrFive);
                }
            },
            "allstat" => node.runs = figures().runs().unwrap_or_default(),
            "Hash Key"
            | "Partition By"
            | "Group By"
            | "Group Key"
            | "Sort Key"
            | "Sort Key (Distinct)" => {
                // Grouping sets have a line each, and the first is the widest.
                node.key.get_or_insert_with(|| expression::list(value));
            }
            "Order By" => node.ordered = true,
            "Hash Cond" | "Merge Cond" => node.condition = Some(value.to_owned()),
            "Filter" => node.filter = Some(value.to_owned()),
            "Rows Removed by Filter" => {
                node.removed_rows = figures().after("").map_or(0.0, f64::abs)
            }
            "Output" => node.output = Some(value.to_owned()),
            "Sort Method" => node.spilled |= value.contains("external"),
            "Extra Text" => node.named_segments.extend(figures().segments()),
            "Work_mem used" | "work_mem" => {
                node.spilling_segments =
                    figures().count_after("Workfile:(").filter(|&count| count > 0);
            }
            _ => {}
        }
    }

    /// Whether the label is one of the footer's.
    fn add_footer(&mut self, label: &str, value: &str) -> bool {
        let plan = &mut self.plan;
        match label {
            "Total runtime" | "Optimizer status" => plan.shows(Generation::FourOrFive),
            "Execution time" | "Planning time" | "Optimizer" => plan.shows(Generation::Six),
            "Execution Time" | "Planning Time" => plan.shows(Generation::Seven),
            "Slice statistics"
            | "Statement statistics"
            | "Memory used"
            | "Memory wanted"
            | "Settings" => {}
            _ => return false,
        }
        if label.starts_with("Optimizer") {
            plan.set_optimizer(value);
        } else if label.starts_with("Execution") || label.starts_with("Total") {
            plan.wall_s = Figures::of(value).before("ms").map(|ms| ms / 1e3);
        }
        true
    }

    fn finish(self) -> Plan {
        let Self { mut plan, indents, .. } = self;
        let parents = tree::parents(&plan.nodes, &indents);
        plan.link(&parents);
        let lacks_input = |at: usize| {
            plan.nodes[at].role.inputs().is_some_and(|count| plan.inputs(at).count() < count)
        };
        plan.cut_off |=
            (plan.is_measured() && plan.wall_s.is_none()) || (0..plan.nodes.len()).any(lacks_input);
        plan
    }
}

/// `Seq Scan on orders o  (cost=…) (actual …)`.
fn node(text: &str) -> Node {
    const FIGURES: [&str; 7] = ["cost", "actual", "never", "slice", "share", "dynamic", "rows"];
    let is_figures = |&at: &usize| FIGURES.iter().any(|word| text[at + 1..].starts_with(word));
    let (title, rest) = text.split_at(
        memchr::memchr_iter(b'(', text.as_bytes()).find(is_figures).unwrap_or(text.len()),
    );
    let words: Vec<&str> = title.split_whitespace().collect();
    let ends_name = |word: &&str| {
        matches!(*word, "on" | "using" | "for") || word.starts_with(|c: char| c.is_ascii_digit())
    };
    // Up to 5 the alias follows "Subquery Scan" without an "on".
    let length = match words.as_slice() {
        ["Subquery", "Scan", ..] => 2,
        _ => words.iter().position(ends_name).unwrap_or(words.len()),
    };
    let mut node = Node::named(words[..length].join(" "));
    node.table = cut(title, " on ").and_then(|(_, target)| expression::first_name(target));
    let figures = Figures::of(rest);
    (node.cost, node.estimated_rows) = figures.estimate().unzip();
    node.actual = figures.actual();
    node.share = figures.share();
    node.slice = figures.count_after("(slice");
    node.senders = figures.count_after("segments:");
    if let Some((senders, receivers)) = words.get(length).and_then(|counts| counts.split_once(':'))
    {
        (node.senders, node.receivers) = (senders.parse().ok(), receivers.parse().ok());
    }
    node
}
