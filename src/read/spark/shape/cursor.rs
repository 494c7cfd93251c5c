//! Walks a line along the steps of a shape.

use memchr::memchr2_iter;

/// A value, and the text that must follow it up to the next one.
pub struct Step {
    pub is_read: bool,
    pub then: Box<[u8]>,
}

pub struct Cursor<'a, 's> {
    rest: &'a [u8],
    steps: std::slice::Iter<'s, Step>,
}

impl<'a, 's> Cursor<'a, 's> {
    pub fn new(rest: &'a [u8], steps: &'s [Step]) -> Self {
        Self { rest, steps: steps.iter() }
    }

    /// The text of the next value that is read, or `None` if the line has another shape.
    pub fn next_value(&mut self) -> Option<&'a [u8]> {
        loop {
            let step = self.steps.next()?;
            let value = self.take(step)?;
            if step.is_read {
                return Some(value);
            }
        }
    }

    /// Whether the rest of the line has the shape too.
    pub fn finish(mut self) -> bool {
        self.steps.clone().all(|step| self.take(step).is_some()) && self.rest.is_empty()
    }

    #[inline(always)]
    fn take(&mut self, step: &Step) -> Option<&'a [u8]> {
        let rest = self.rest;
        let length = match rest.first()? {
            b'"' => string_length(rest)?,
            b'[' => nested_length(rest, b'[', b']')?,
            b'{' => nested_length(rest, b'{', b'}')?,
            _ => rest.iter().position(|byte| matches!(byte, b',' | b'}'))?,
        };
        let (value, after) = rest.split_at(length);
        let (then, after) = after.split_at_checked(step.then.len())?;
        self.rest = after;
        are_equal(then, &step.then).then_some(value)
    }
}

/// For slices of one length. At the length of a key, a call to `memcmp` costs more than this.
#[inline]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    const WORD: usize = 16;
    const HALF: usize = WORD / 2;
    match (a.last_chunk::<WORD>(), b.last_chunk::<WORD>()) {
        (Some(a_end), Some(b_end)) => {
            let mut words = a.as_chunks::<WORD>().0.iter().zip(b.as_chunks::<WORD>().0);
            a_end == b_end && words.all(|(a, b)| a == b)
        }
        _ => match (a.first_chunk::<HALF>(), b.first_chunk::<HALF>()) {
            (Some(a_start), Some(b_start)) => {
                a_start == b_start && a.last_chunk::<HALF>() == b.last_chunk::<HALF>()
            }
            _ => a.iter().eq(b),
        },
    }
}

/// Strings are not looked into. A stray bracket in one gives a wrong end, which the text that must
/// follow the value then exposes.
fn nested_length(text: &[u8], open: u8, close: u8) -> Option<usize> {
    let mut depth = 0_usize;
    let end = memchr2_iter(open, close, text).find(|&at| {
        depth = if text[at] == open { depth + 1 } else { depth - 1 };
        depth == 0
    });
    Some(end? + 1)
}

/// With its quotes.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
