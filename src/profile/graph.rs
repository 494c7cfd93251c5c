//! Walks over directed graphs, such as a query's stages or a statement's operators.

use std::collections::BTreeSet;

/// Every node that one or more steps of `next` lead to from `start`. That includes `start` only
/// if it lies on a cycle.
pub fn reachable<Node: Copy + Ord, Next: IntoIterator<Item = Node>>(
    start: Node,
    next: impl Fn(Node) -> Next,
) -> BTreeSet<Node> {
    let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
    while let Some(at) = open.pop() {
        open.extend(next(at).into_iter().filter(|&other| seen.insert(other)));
    }
    seen
}

/// For each of `count` nodes, those that name it as an input.
pub fn reversed<Inputs: IntoIterator<Item = usize>>(
    count: usize,
    inputs: impl Fn(usize) -> Inputs,
) -> Vec<Vec<usize>> {
    let mut users = vec![Vec::new(); count];
    (0..count).for_each(|at| inputs(at).into_iter().for_each(|input| users[input].push(at)));
    users
}

/// For each of `count` nodes, its `own` numbers and those of all that feed it, directly or not.
/// The edge that closes a cycle passes on only a part.
pub fn gathered<Inputs: IntoIterator<Item = usize>, Own: IntoIterator<Item = usize>>(
    count: usize,
    inputs: impl Fn(usize) -> Inputs,
    own: impl Fn(usize) -> Own,
) -> Vec<Bits> {
    let (mut sets, mut seen) = (vec![Bits::default(); count], vec![false; count]);
    let mut open: Vec<_> = (0..count).rev().map(|at| (at, false)).collect();
    while let Some((at, has_inputs)) = open.pop() {
        if has_inputs {
            let mut set = Bits::default();
            inputs(at).into_iter().for_each(|input| set.add(&sets[input]));
            own(at).into_iter().for_each(|number| set.insert(number));
            sets[at] = set;
        } else if !std::mem::replace(&mut seen[at], true) {
            open.push((at, true));
            open.extend(inputs(at).into_iter().map(|input| (input, false)));
        }
    }
    sets
}

/// A set of small numbers, such as positions of nodes or tables.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Bits {
    words: Vec<u64>,
    len: usize,
}

const WORD: usize = u64::BITS as usize;

impl Bits {
    pub fn insert(&mut self, number: usize) {
        self.len += usize::from(!self.contains(number));
        self.words.resize(self.words.len().max(number / WORD + 1), 0);
        self.words[number / WORD] |= 1 << (number % WORD);
    }

    pub fn add(&mut self, other: &Self) {
        self.len += other.len - self.shared(other);
        self.words.resize(self.words.len().max(other.words.len()), 0);
        self.words.iter_mut().zip(&other.words).for_each(|(own, other)| *own |= other);
    }

    pub fn contains(&self, number: usize) -> bool {
        self.words.get(number / WORD).is_some_and(|word| word >> (number % WORD) & 1 == 1)
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let filled = self.words.iter().enumerate().filter(|(_, word)| **word != 0);
        filled.flat_map(|(at, _)| at * WORD..(at + 1) * WORD).filter(|&it| self.contains(it))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many numbers both have.
    pub fn shared(&self, other: &Self) -> usize {
        self.words.iter().zip(&other.words).map(|(a, b)| (a & b).count_ones() as usize).sum()
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.shared(other) == self.len
    }
}
