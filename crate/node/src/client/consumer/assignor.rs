//! The range assignor, which the group's leader runs.

use std::collections::{BTreeMap, BTreeSet};

use crate::TopicPartition;

pub(super) const RANGE: &str = "range";

/// Divides each topic separately among its subscribers, in order of member id. The first ones get any extras.
pub(super) fn range(
    subscriptions: &BTreeMap<String, Vec<String>>,
    partition_count: impl Fn(&str) -> usize,
) -> BTreeMap<String, Vec<TopicPartition>> {
    let mut assignment: BTreeMap<_, _> = subscriptions.keys().map(|member| (member.clone(), Vec::new())).collect();
    for topic in subscriptions.values().flatten().collect::<BTreeSet<_>>() {
        let mut takers: Vec<_> =
            assignment.iter_mut().filter(|(member, _)| subscriptions[*member].contains(topic)).collect();
        let (count, members) = (partition_count(topic), takers.len());
        let mut partitions = (0..count as i32).map(|partition| TopicPartition::new(topic, partition));
        for (place, (_, share)) in takers.iter_mut().enumerate() {
            share.extend(partitions.by_ref().take(count / members + usize::from(place < count % members)));
        }
    }
    assignment
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_member_gets_the_extra_partition_of_every_topic() {
        let both = || vec!["a".to_string(), "b".to_string()];
        let assignment = range(&[("c1".into(), both()), ("c2".into(), both())].into(), |_| 3);
        let names = |member: &str| assignment[member].iter().map(ToString::to_string).collect::<Vec<_>>();
        assert_eq!(names("c1"), ["a-0", "a-1", "b-0", "b-1"]);
        assert_eq!(names("c2"), ["a-2", "b-2"]);
    }
}
