//! Text whose meaning is settled only when the job runs, and the constants that it must not be
//! taken for.

use super::{Expr, Kind, Name};

/// What opens a variable inside a word.
pub const VARIABLE_STARTS: [&str; 3] = ["${", "$[", "{{"];

fn has_variable(name: &str) -> bool {
    let starts_one = |pair: &[u8]| VARIABLE_STARTS.iter().any(|start| start.as_bytes() == pair);
    name.as_bytes().windows(2).any(starts_one)
}

/// Which columns a star takes, if not all of them as they are.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// It was written as a regular expression in backticks.
    pub regex: bool,
    /// The names after EXCEPT, each with its qualifiers.
    pub except: Vec<Vec<Name>>,
    /// The columns to which REPLACE gives another value.
    pub replaced: Vec<Name>,
}

impl Name {
    /// Whether a scheduler or a template fills in all or part of it.
    pub fn has_variable(&self) -> bool {
        has_variable(&self.folded)
    }
}

impl Expr {
    /// A variable, a name with one in it, or a star that chooses columns. It can stand for
    /// anything, even for several columns. A variable inside a string leaves it a string.
    pub fn is_opaque(&self) -> bool {
        match &self.kind {
            Kind::Variable => true,
            Kind::Column(parts) | Kind::Star(parts) => {
                self.selection().is_some() || parts.iter().any(Name::has_variable)
            }
            Kind::Call(call) => has_variable(&call.name),
            _ => false,
        }
    }

    /// Whether it or any part of it is opaque. Subqueries are not entered.
    pub fn has_opaque(&self) -> bool {
        self.walk().any(Self::is_opaque)
    }

    /// An opaque part that no call, cast or CASE encloses, so that it could end the expression.
    pub fn open_variable(&self) -> Option<&Self> {
        match self.kind {
            _ if self.is_opaque() => Some(self),
            Kind::Call(_) | Kind::Cast | Kind::Case { .. } => None,
            Kind::In { .. } => self.args.first()?.open_variable(),
            _ => self.args.iter().find_map(Self::open_variable),
        }
    }

    /// Whether it is sure to have the same value in every row.
    pub fn is_constant(&self) -> bool {
        self.walk().all(|part| match part.kind {
            Kind::Null | Kind::Number | Kind::Constant => true,
            Kind::Column(_) | Kind::Star(_) | Kind::Variable | Kind::Subquery(_) | Kind::Other => {
                false
            }
            Kind::Call(_) => part.is_pure_call(),
            // Without operands, it holds text that was not understood.
            _ => !part.args.is_empty(),
        })
    }
}
