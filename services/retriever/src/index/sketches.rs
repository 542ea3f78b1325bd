//! A bit for each dimension of each vector. Comparing bits picks the few vectors that are worth comparing exactly.
//!
//! Unlike a graph of neighbours this takes no time to build, forgets a deleted vector wholly, and is as good under any
//! filter as under none.

use std::ops::Range;

const BITS: usize = 384;
const DISTANCES: u16 = BITS as u16 + 1;
/// Stands in a passage's place while it has no vector.
const ABSENT: u8 = 2;

/// The signs of a vector. The further apart two vectors point, the more of their signs differ.
#[derive(Clone, Copy, Default)]
pub struct Sketch([u64; BITS / 64]);

impl Sketch {
    /// A longer vector is folded onto itself, which keeps angles about as they were.
    pub fn of(signed_bytes: &[u8]) -> Self {
        let mut sums = [0i32; BITS];
        for fold in signed_bytes.chunks(BITS) {
            sums.iter_mut().zip(fold).for_each(|(sum, byte)| *sum += i32::from(byte.cast_signed()));
        }
        Self(std::array::from_fn(|word| {
            sums[64 * word..][..64].iter().fold(0, |bits, &sum| bits << 1 | u64::from(sum > 0))
        }))
    }

    fn distance(&self, other: &Self) -> u16 {
        self.0.iter().zip(&other.0).map(|(one, other)| (one ^ other).count_ones()).sum::<u32>() as u16
    }
}

/// For each passage of a snapshot, side by side in memory.
pub struct Sketches {
    sketches: Vec<Sketch>,
    /// 0 for English, 1 for Chinese, or [`ABSENT`].
    languages: Vec<u8>,
}

impl Sketches {
    pub fn new(passages: usize) -> Self {
        Self { sketches: vec![Sketch::default(); passages], languages: vec![ABSENT; passages] }
    }

    /// Sets those of one document, which has a sketch for each passage or none at all.
    pub fn set(&mut self, first: usize, chinese: &[bool], sketches: &[Sketch]) {
        self.sketches[first..][..sketches.len()].copy_from_slice(sketches);
        for (language, &chinese) in self.languages[first..].iter_mut().zip(chinese) {
            *language = if sketches.is_empty() { ABSENT } else { u8::from(chinese) };
        }
    }

    /// In order, the `size` passages `among` these that seem nearest to `query` in each language.
    pub fn shortlist(&self, query: &Sketch, among: &[Range<usize>], size: usize) -> Vec<usize> {
        let total = among.iter().map(ExactSizeIterator::len).sum();
        if total <= size {
            return among.iter().cloned().flatten().filter(|&at| self.languages[at] != ABSENT).collect();
        }
        // A passage's grade is its language and its distance in one number.
        let mut grades: Vec<u16> = Vec::with_capacity(total);
        for range in among {
            let passages = self.sketches[range.clone()].iter().zip(&self.languages[range.clone()]);
            grades.extend(passages.map(|(own, &language)| u16::from(language) * DISTANCES + own.distance(query)));
        }
        // First how many have each grade, then how many of those there is room for.
        let mut room = [0; 3 * DISTANCES as usize];
        grades.iter().for_each(|&grade| room[usize::from(grade)] += 1);
        for (counts, mut left) in room.chunks_mut(DISTANCES.into()).zip([size, size, 0]) {
            for count in counts {
                *count = left.min(*count);
                left -= *count;
            }
        }
        let (mut chosen, mut grades) = (Vec::new(), grades.as_slice());
        for range in among {
            let own;
            (own, grades) = grades.split_at(range.len());
            for (at, &grade) in range.clone().zip(own) {
                if room[usize::from(grade)] > 0 {
                    room[usize::from(grade)] -= 1;
                    chosen.push(at);
                }
            }
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_shortlist_is_the_nearest_in_reach_in_each_language(
            passages in prop::collection::vec((any::<[u8; 12]>(), any::<[bool; 3]>()), 0..60),
            query in any::<[u8; 12]>(),
            size in 1..12usize,
        ) {
            let (mut sketches, query) = (Sketches::new(passages.len()), Sketch::of(&query));
            let (mut among, mut expected) = (Vec::new(), [Vec::new(), Vec::new()]);
            for (at, (vector, [chinese, embedded, reached])) in passages.into_iter().enumerate() {
                let sketch = embedded.then(|| Sketch::of(&vector));
                sketches.set(at, &[chinese], sketch.as_slice());
                among.extend(reached.then_some(at..at + 1));
                expected[usize::from(chinese)].extend(sketch.filter(|_| reached).map(|own| (own.distance(&query), at)));
            }
            expected.iter_mut().for_each(|language| language.sort_unstable());
            let mut expected: Vec<_> = expected.iter().flat_map(|own| own.iter().take(size)).map(|own| own.1).collect();
            expected.sort_unstable();
            prop_assert_eq!(sketches.shortlist(&query, &among, size), expected);
        }
    }
}
