//! Dividing partitions among the members of a group. Under the classic protocol the group's leader runs one of these;
//! under the consumer protocol, the coordinator does.

use std::cmp::Reverse;
use std::rc::Rc;

use logarium_log::collections::{Map, Set};

use crate::TopicPartition;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Subscription {
    pub topics: Vec<Rc<str>>,
    /// What the member holds now, and the generation in which it got that.
    pub owned: Vec<TopicPartition>,
    pub generation: i32,
}

/// Assignors take members in this order: static ones by their instance id, then the others by their member id.
pub fn rank<'a>(member_id: &'a str, instance_id: Option<&'a str>) -> (bool, &'a str) {
    (instance_id.is_none(), instance_id.unwrap_or(member_id))
}

/// Each member's partitions, in the order of the members.
pub type Shares = Vec<Vec<TopicPartition>>;
type Counts<'a> = &'a dyn Fn(&str) -> usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignor {
    Range,
    RoundRobin,
    CooperativeSticky,
}

impl Assignor {
    pub const ALL: [Self; 3] = [Self::Range, Self::RoundRobin, Self::CooperativeSticky];
    /// As JoinGroup spells them.
    pub const NAMES: [&str; 3] = ["range", "roundrobin", "cooperative-sticky"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn assign(self, members: &[Subscription], counts: Counts) -> Shares {
        match self {
            Self::Range => range(members, counts),
            Self::RoundRobin => round_robin(members, counts),
            Self::CooperativeSticky => cooperative_sticky(members, counts),
        }
    }
}

fn topics(members: &[Subscription]) -> Vec<&Rc<str>> {
    Set::from_iter(members.iter().flat_map(|member| &member.topics)).into_vec()
}

fn partitions(topic: &Rc<str>, counts: Counts) -> impl Iterator<Item = TopicPartition> {
    (0..counts(topic) as i32).map(|partition| TopicPartition { topic: topic.clone(), partition })
}

fn subscribers(members: &[Subscription], topic: &Rc<str>) -> Vec<usize> {
    (0..members.len()).filter(|member| members[*member].topics.contains(topic)).collect()
}

/// Divides each topic separately. The first members get any extras, of every topic.
fn range(members: &[Subscription], counts: Counts) -> Shares {
    let mut shares = vec![Vec::new(); members.len()];
    for topic in topics(members) {
        let (takers, count, mut left) = (subscribers(members, topic), counts(topic), partitions(topic, counts));
        for (place, member) in takers.iter().enumerate() {
            shares[*member]
                .extend(left.by_ref().take(count / takers.len() + usize::from(place < count % takers.len())));
        }
    }
    shares
}

/// Deals all partitions of all topics round the table, passing over members that do not subscribe.
fn round_robin(members: &[Subscription], counts: Counts) -> Shares {
    let (mut shares, mut turns) = (vec![Vec::new(); members.len()], (0..members.len()).cycle());
    for name in topics(members).into_iter().flat_map(|topic| partitions(topic, counts)) {
        if let Some(member) = turns.find(|member| members[*member].topics.contains(&name.topic)) {
            shares[member].push(name);
        }
    }
    shares
}

/// Of two members that both say a partition is theirs, the one of the later generation is believed.
fn owners(members: &[Subscription]) -> Map<&TopicPartition, usize> {
    let mut owners = Map::new();
    for (place, member) in members.iter().enumerate() {
        for name in &member.owned {
            let owner = owners.entry(name).or_insert(place);
            if members[*owner].generation < member.generation {
                *owner = place;
            }
        }
    }
    owners
}

/// Leaves partitions where they are, and moves only as many as it takes to even the shares.
pub fn sticky(members: &[Subscription], counts: Counts) -> Shares {
    let (mut shares, owners): (Shares, _) = (vec![Vec::new(); members.len()], owners(members));
    let takers: Map<_, _> = topics(members).into_iter().map(|topic| (topic, subscribers(members, topic))).collect();
    let poorest = |shares: &Shares, name: &TopicPartition| {
        takers[&name.topic].iter().copied().min_by_key(|member| shares[*member].len()).unwrap_or(0)
    };
    let mut free = Vec::new();
    for name in takers.keys().flat_map(|topic| partitions(topic, counts)) {
        match owners.get(&name).filter(|owner| members[**owner].topics.contains(&name.topic)) {
            Some(owner) => shares[*owner].push(name),
            None => free.push(name),
        }
    }
    for name in free {
        let member = poorest(&shares, &name);
        shares[member].push(name);
    }
    // The richest member that can give does so, until no gift would narrow a gap.
    let mut givers: Vec<_> = (0..members.len()).collect();
    while let Some(place) = (0..givers.len()).min_by_key(|place| Reverse(shares[givers[*place]].len())) {
        let (giver, size) = (givers[place], shares[givers[place]].len());
        match shares[giver].iter().rposition(|name| shares[poorest(&shares, name)].len() + 1 < size) {
            Some(at) => {
                let name = shares[giver].remove(at);
                let taker = poorest(&shares, &name);
                shares[taker].push(name);
                givers = (0..members.len()).collect();
            }
            None => drop(givers.remove(place)),
        }
    }
    shares.into_iter().map(|share| Set::from_iter(share).into_vec()).collect()
}

/// A partition that moves goes to nobody at first. Its owner lets go and rejoins, and a second round hands it on.
fn cooperative_sticky(members: &[Subscription], counts: Counts) -> Shares {
    let (mut shares, owners) = (sticky(members, counts), owners(members));
    for (member, share) in shares.iter_mut().enumerate() {
        share.retain(|name| owners.get(name).is_none_or(|owner| *owner == member));
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each member is its topics, then what it owns.
    fn assign(assignor: Assignor, members: &[(&str, &str)]) -> Vec<String> {
        let member = |(topics, owned): &(&str, &str)| Subscription {
            topics: topics.split(' ').map(Into::into).collect(),
            owned: owned.split(' ').filter_map(TopicPartition::parse).collect(),
            generation: 1,
        };
        let shares = assignor.assign(&members.iter().map(member).collect::<Vec<_>>(), &|_| 3);
        shares.iter().map(|share| share.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")).collect()
    }

    #[test]
    fn range_gives_the_first_member_the_extra_partition_of_every_topic() {
        assert_eq!(assign(Assignor::Range, &[("a b", ""), ("a b", "")]), ["a-0 a-1 b-0 b-1", "a-2 b-2"]);
    }

    #[test]
    fn round_robin_deals_across_topics() {
        assert_eq!(assign(Assignor::RoundRobin, &[("a b", ""), ("a b", "")]), ["a-0 a-2 b-1", "a-1 b-0 b-2"]);
        assert_eq!(assign(Assignor::RoundRobin, &[("a", ""), ("a b", "")]), ["a-0 a-2", "a-1 b-0 b-1 b-2"]);
    }

    #[test]
    fn cooperative_sticky_moves_little_and_in_two_rounds() {
        let round = |owned: [&str; 3]| assign(Assignor::CooperativeSticky, &owned.map(|owned| ("a b", owned)));
        assert_eq!(round(["a-0 a-2 b-1", "a-1 b-0 b-2", ""]), ["a-0 a-2", "a-1 b-0", ""]);
        assert_eq!(round(["a-0 a-2", "a-1 b-0", ""]), ["a-0 a-2", "a-1 b-0", "b-1 b-2"]);
    }
}
