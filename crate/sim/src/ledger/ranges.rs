//! A set of numbers kept as ranges, so that a million consecutive records cost as much as one.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// From each range's start to its end. No two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RangeSet(BTreeMap<i64, i64>);

impl RangeSet {
    /// Returns how many of the numbers were in the set already.
    pub fn insert(&mut self, range: Range<i64>) -> i64 {
        let already = self.overlap(&range);
        let (mut start, mut end) = (range.start, range.end);
        while let Some((&other, &other_end)) =
            self.0.range(..=end).next_back().filter(|(_, other_end)| **other_end >= start)
        {
            self.0.remove(&other);
            (start, end) = (start.min(other), end.max(other_end));
        }
        self.0.extend((start < end).then_some((start, end)));
        already
    }

    pub fn overlap(&self, range: &Range<i64>) -> i64 {
        let touching = self.0.range(..range.end).rev().take_while(|(_, end)| **end > range.start);
        touching.map(|(start, end)| (*end.min(&range.end) - *start.max(&range.start)).max(0)).sum()
    }

    pub fn remove_from(&mut self, first: i64) {
        self.0.split_off(&first);
        self.0.values_mut().next_back().into_iter().for_each(|end| *end = first.min(*end));
    }

    pub fn count(&self) -> i64 {
        self.ranges().map(|range| range.end - range.start).sum()
    }

    /// The number after the greatest.
    pub fn end(&self) -> Option<i64> {
        self.0.values().next_back().copied()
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
