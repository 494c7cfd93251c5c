//! Axes that start at zero. Positions are percentages, so a chart fits any width with text of one size.

use crate::render::Words;
use crate::render::units::Unit;
use crate::stats::{Measure, ratio};

/// More labels than these would collide on a phone.
const MOST_STEPS: f64 = 4.0;

/// Keeps the largest mark off the edge.
const HEADROOM: f64 = 1.04;

/// The steps that a clock has, in seconds.
const CLOCK_STEPS: [f64; 15] = [
    1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, 3600.0, 7200.0,
    18000.0,
];

#[derive(Clone, Copy)]
pub(super) struct Axis {
    step: f64,
    reach: f64,
    unit: Unit,
    words: Words,
}

pub(super) struct Tick {
    pub at: f64,
    pub label: String,
}

impl Axis {
    pub fn seconds(most: f64, words: Words) -> Self {
        let least = most / MOST_STEPS;
        let step = match CLOCK_STEPS.into_iter().find(|&step| step >= least) {
            _ if least <= 0.5 => round_step(least.max(0.001)),
            Some(step) => step,
            None => round_step(least / 3600.0) * 3600.0,
        };
        Self::reaching(most, step, Unit::Seconds, words)
    }

    pub fn size(most: f64, measure: Measure, words: Words) -> Self {
        let least = (most / MOST_STEPS).max(1.0);
        match measure {
            Measure::Bytes => {
                let unit = 1024f64.powf(least.log(1024.0).floor());
                let step = round_step(least / unit);
                Self::reaching(
                    most,
                    unit * if step == 1000.0 { 1024.0 } else { step },
                    Unit::Bytes,
                    words,
                )
            }
            Measure::Rows | Measure::OutputRows => {
                Self::reaching(most, round_step(least), Unit::Count, words)
            }
        }
    }

    fn reaching(most: f64, step: f64, unit: Unit, words: Words) -> Self {
        Self { step, reach: (most * HEADROOM).max(step), unit, words }
    }

    pub fn label(self, value: f64) -> String {
        self.words.figure(value, self.unit)
    }

    pub fn at(self, value: f64) -> f64 {
        share(value, self.reach)
    }

    pub fn ticks(self) -> Vec<Tick> {
        let values = (0..=MOST_STEPS as u32).map(|index| self.step * f64::from(index));
        let values = values.take_while(|&value| value <= self.reach);
        values.map(|value| Tick { at: self.at(value), label: self.label(value) }).collect()
    }
}

/// From 0 to 100, with no more digits than a screen can show.
pub(super) fn share(value: f64, whole: f64) -> f64 {
    (ratio(value, whole).unwrap_or(0.0).clamp(0.0, 1.0) * 1e4).round() / 100.0
}

/// The first of 1, 2, 5, 10, 20, … that is large enough.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|step| power * step >= least).unwrap_or(10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORDS: Words =
        Words { lang: crate::render::Lang::En, engine: crate::profile::Engine::Other };

    fn labels(axis: Axis) -> String {
        axis.ticks().into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_start_at_zero() {
        assert_eq!(labels(Axis::seconds(181.0, WORDS)), "0s 1m00s 2m00s 3m00s");
        assert_eq!(labels(Axis::seconds(0.7, WORDS)), "0s 200ms 400ms 600ms");
        assert_eq!(labels(Axis::size(16.5e6, Measure::Rows, WORDS)), "0 5M 10M 15M");
        assert_eq!(labels(Axis::size(3.3e9, Measure::Bytes, WORDS)), "0 B 1 GB 2 GB 3 GB");
    }

    #[test]
    fn an_axis_over_nothing_still_has_a_length() {
        assert_eq!(labels(Axis::size(0.0, Measure::Rows, WORDS)), "0 1");
        assert_eq!(Axis::seconds(0.0, WORDS).at(0.0), 0.0);
    }
}
