//! A smooth curve that is worked out at few points, for stages too wide to do that for each task.

/// With fewer tasks, the points would be about as many as they are.
const LEAST_TASKS: usize = 10_000;
/// A chord spans the sizes that differ in these last bits of a float: at most 0.4% of a size, over
/// which a square and its chord are four millionths apart.
const SPAN_BITS: u32 = 44;
/// Enough for sizes that are within a factor of 256.
const KEPT: usize = 2048;

#[derive(Clone, Copy)]
struct Chord {
    from: f64,
    seconds: f64,
    slope: f64,
}

/// `curve` itself for few tasks, and straight lines between close points of it for many.
pub(super) fn along(curve: impl Fn(f64) -> f64, tasks: usize) -> impl FnMut(f64) -> f64 {
    let unknown = Chord { from: f64::NAN, seconds: 0.0, slope: 0.0 };
    let mut chords = vec![unknown; if tasks < LEAST_TASKS { 0 } else { KEPT }];
    move |size| {
        let span = size.to_bits() >> SPAN_BITS;
        let Some(chord) = chords.get_mut(span as usize % KEPT).filter(|_| size >= 1.0) else {
            return curve(size);
        };
        let from = f64::from_bits(span << SPAN_BITS);
        if chord.from != from {
            let (to, seconds) = (f64::from_bits((span + 1) << SPAN_BITS), curve(from));
            *chord = Chord { from, seconds, slope: (curve(to) - seconds) / (to - from) };
        }
        chord.seconds + chord.slope * (size - from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_stay_within_millionths_of_a_square() {
        let mut square = along(|size| size * size, LEAST_TASKS);
        for size in (0..100_000).map(|step| f64::from(step) * 12.345) {
            assert!((square(size) - size * size).abs() <= size * size * 4e-6, "{size}");
        }
    }
}
