//! A set of numbers kept as ranges, so that a million consecutive records cost as much as one.

use std::ops::Range;

/// Each range's start and end, in order. No two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeSet(pub(crate) Vec<(i64, i64)>);

impl RangeSet {
    /// The places of the ranges that overlap or touch `range`.
    fn near(&self, range: &Range<i64>) -> Range<usize> {
        let first = self.0.partition_point(|(_, end)| *end < range.start);
        first..first.max(self.0.partition_point(|(start, _)| *start <= range.end))
    }

    /// Returns how many of the numbers were in the set already.
    pub fn insert(&mut self, range: Range<i64>) -> i64 {
        let (already, near) = (self.overlap(&range), self.near(&range));
        let (start, end) =
            self.0.drain(near.clone()).fold((range.start, range.end), |all, one| (all.0.min(one.0), all.1.max(one.1)));
        if start < end {
            self.0.insert(near.start, (start, end));
        }
        already
    }

    pub fn overlap(&self, range: &Range<i64>) -> i64 {
        self.0[self.near(range)].iter().map(|(start, end)| (range.end.min(*end) - range.start.max(*start)).max(0)).sum()
    }

    pub fn remove_from(&mut self, first: i64) {
        self.0.retain(|(start, _)| *start < first);
        if let Some((_, end)) = self.0.last_mut() {
            *end = first.min(*end);
        }
    }

    /// Drops the ranges that end at or before `first`.
    pub fn forget_before(&mut self, first: i64) {
        self.0.drain(..self.0.partition_point(|(_, end)| *end <= first));
    }

    pub fn count(&self) -> i64 {
        self.ranges().map(|range| range.end - range.start).sum()
    }

    /// The number after the greatest.
    pub fn end(&self) -> Option<i64> {
        self.0.last().map(|(_, end)| *end)
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<i64>> {
        self.0.iter().map(|(start, end)| *start..*end)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use logarium_node::Random;

    use super::*;

    #[test]
    fn it_behaves_as_a_plain_set() {
        let mut random = Random::new(1, "ranges");
        let (mut ranges, mut plain) = (RangeSet::default(), BTreeSet::new());
        for round in 0..2000 {
            let start = random.below(200) as i64;
            if round % 20 == 0 {
                ranges.remove_from(start);
                plain.split_off(&start);
            } else {
                let range = start..start + random.below(9) as i64;
                assert_eq!(ranges.insert(range.clone()), range.filter(|n| !plain.insert(*n)).count() as i64);
            }
            assert!(ranges.ranges().flatten().eq(plain.iter().copied()));
            assert!(ranges.ranges().is_sorted_by(|a, b| a.end < b.start));
        }
    }
}
