//! Real clients, drawn like simulated ones. Only what crosses the wire is known of them.

use logarium_log::units::{MINUTE, Size};
use logarium_node::TopicPartition;
use logarium_node::group::Group;
use logarium_sim::world::{Pid, Remote, World};

use super::Countdown;
use super::cache::CacheView;
use super::groups::ConsumerView;
use super::nodes::{faults, last_error, node};
use super::producers::{BatchView, ProducerView, acks};

/// A program that has ended is drawn for this long.
const LINGERS_MS: i64 = MINUTE;
/// Its own is not known. This is Java's default for the classic protocol.
const USUAL_HEARTBEAT_INTERVAL_MS: i64 = 3000;

/// One that has gone stays while its group still waits for it, or while a fault of its own could be undone.
fn is_drawn(world: &World, pid: Pid, remote: &Remote) -> bool {
    let is_recent = remote.sockets > 0 || world.now.live - remote.left_at < LINGERS_MS;
    is_recent || world.member_of(remote).is_some() || !world.processes[pid].is_up() || !faults(world, pid).is_empty()
}

/// Which partitions it reads: those that its coordinator has handed it, or else those that it fetches.
pub(crate) fn partitions_read(world: &World, remote: &Remote) -> Vec<TopicPartition> {
    match (&remote.membership, world.member_of(remote)) {
        (Some(_), member) => member.map(|(_, member)| member.owned.clone()).unwrap_or_default(),
        (None, _) if remote.sockets == 0 => Vec::new(),
        (None, _) => {
            let fetched = remote.fetching.values().flat_map(|names| names.iter()).cloned();
            logarium_log::collections::Set::from_iter(fetched).into_vec()
        }
    }
}

pub(super) fn producer(world: &World, pid: Pid, remote: &Remote) -> Option<ProducerView> {
    let asked_acks = remote.acks.filter(|_| is_drawn(world, pid, remote))?;
    let last_batch = remote.last_batch.iter().map(|(partition, header)| {
        let codec = header.compression().map(|codec| codec.name()).ok().filter(|name| *name != "none");
        let packed = codec.map(|name| format!(" with {name}")).unwrap_or_default();
        BatchView {
            partition: partition.to_string(),
            records: header.record_count,
            bytes: header.size,
            limit: 0,
            state: format!("{}{packed}", Size(header.size as u64)),
        }
    });
    Some(ProducerView {
        node: node(world, pid),
        acks: acks(asked_acks),
        linger_ms: 0,
        acked: remote.acked as u64,
        failed: remote.failed as u64,
        pending: 0,
        last_error: last_error(remote.last_error),
        jobs: Vec::new(),
        topics: remote.topics.iter().map(ToString::to_string).collect(),
        batches: last_batch.collect(),
        cache: CacheView::UNKNOWN,
        trials: Vec::new(),
        transaction: None,
        epoch: None,
    })
}

/// `None` unless it is in that group, or like `group` in none.
pub(super) fn consumer(world: &World, pid: Pid, remote: &Remote, group: Option<&str>) -> Option<ConsumerView> {
    let membership = remote.membership.as_ref();
    let is_listed = remote.is_consumer() && membership.map(|own| own.group.as_str()) == group;
    if !is_listed || !is_drawn(world, pid, remote) {
        return None;
    }
    let place = world.member_of(remote);
    let session = place.and_then(|(group, member)| {
        let interval_ms = match group.uses_consumer_protocol() {
            true => world.settings.broker.consumer_heartbeat_interval_ms,
            false => USUAL_HEARTBEAT_INTERVAL_MS,
        };
        let total_ms = i64::from(member.session_timeout_ms);
        let mut countdown = Countdown::to(member.expiry()?, world, total_ms, interval_ms.max(total_ms / 3));
        countdown.is_late |= remote.sockets == 0;
        Some(countdown)
    });
    let leader = place.and_then(|(group, _)| Group::classic(group)?.leader_id.as_ref());
    let is_waiting = place.is_none_or(|(_, member)| member.expiry().is_none());
    Some(ConsumerView {
        node: node(world, pid),
        partitions: partitions_read(world, remote).iter().map(ToString::to_string).collect(),
        is_joining: membership.is_some() && remote.sockets > 0 && is_waiting,
        is_manual: false,
        is_leader: leader.is_some() && leader == membership.map(|own| &own.member_id),
        is_read_committed: remote.is_read_committed,
        output: None,
        received: remote.received as u64,
        last_error: last_error(remote.last_error),
        session,
        heartbeat_in_ms: None,
        cache: CacheView::UNKNOWN,
    })
}
