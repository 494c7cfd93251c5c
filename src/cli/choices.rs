//! Options that take one of the library's values, by name.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use unskew::profile::{Engine, Side};
use unskew::render::Lang;
use unskew::report::RemedyId;
use unskew::report::fleet::Ranking;

pub(super) fn engine() -> impl TypedValueParser<Value = Engine> {
    one_of(Engine::ALL.map(|engine| (engine.name(), engine)))
}

pub(super) fn remedy() -> impl TypedValueParser<Value = RemedyId> {
    one_of(RemedyId::ALL.map(|remedy| (remedy.name(), remedy)))
}

pub(super) fn side() -> impl TypedValueParser<Value = Side> {
    one_of([("left", Side::Left), ("right", Side::Right)])
}

pub(super) fn lang() -> impl TypedValueParser<Value = Lang> {
    one_of(super::language::NAMES)
}

pub(super) fn ranking() -> impl TypedValueParser<Value = Ranking> {
    one_of([("time", Ranking::Time), ("core-min", Ranking::CoreMin)])
}

/// A parser that takes these names and lists them in `--help`.
fn one_of<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<_> = choices.into_iter().collect();
    PossibleValuesParser::new(choices.iter().map(|&(name, _)| name)).map(move |given| {
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
        chosen.expect("clap lets only a listed name through").1
    })
}
