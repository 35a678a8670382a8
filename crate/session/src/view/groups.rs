//! Groups and consumers.

use logarium_node::client::consumer::Stage;
use logarium_node::group::Group;
use logarium_sim::world::World;

use super::Countdown;
use super::cache::{CacheView, cache};
use super::nodes::{NodeView, last_error, node};
use crate::history::{CHARTED_PARTITIONS, LagHistory};
use crate::plain_data::views;

views! {
    pub struct GroupView {
        pub id: String,
        /// Each is `None` while the group has no coordinator.
        pub state: Option<&'static str>,
        pub generation: Option<i32>,
        pub lag: Option<i64>,
        pub coordinator: Option<String>,
        pub uses_consumer_protocol: bool,
        pub assignor: Option<String>,
        pub members: Vec<ConsumerView>,
        /// The first few.
        pub partitions: Vec<PartitionAssignment>,
        /// When each sample of the lag was taken, and the total then.
        pub sampled_at: Vec<i64>,
        pub lags: Vec<i64>,
    }

    /// One partition, as a group has it.
    pub struct PartitionAssignment {
        pub name: String,
        pub assigned: Option<String>,
        pub owner: Option<String>,
        /// Consumers that act as if it were theirs, though it is not.
        pub mistaken: Vec<String>,
        /// How assignment and ownership disagree, if they do.
        pub disagreement: Option<String>,
        pub committed: Option<i64>,
        /// `None` while the group has no coordinator, for then its offsets are unknown.
        pub lag: Option<i64>,
        pub lags: Vec<i64>,
    }

    pub struct ConsumerView {
        pub node: NodeView,
        /// Those that it believes it owns.
        pub partitions: Vec<String>,
        pub is_joining: bool,
        pub is_manual: bool,
        pub is_leader: bool,
        pub is_read_committed: bool,
        /// For a processor, the topic that it writes to, and its guarantee.
        pub output: Option<(String, &'static str)>,
        pub received: u64,
        pub last_error: Option<String>,
        /// Until the coordinator expels it.
        pub session: Option<Countdown>,
        pub heartbeat_in_ms: Option<i64>,
        pub cache: CacheView,
    }
}

pub(super) fn groups(world: &World, history: &LagHistory) -> Vec<GroupView> {
    let view = |id: &str| {
        let (group, names) = (world.group(id), world.group_partitions(id));
        let samples = || history.groups.get(id).into_iter().flatten();
        let assignments = names.iter().take(CHARTED_PARTITIONS).enumerate().map(|(index, name)| {
            let [assigned, owner] =
                [Group::assignee, Group::owner].map(|who| Some(world.name_of_member(who(group?, name)?).to_string()));
            let mistaken = world
                .believers(id, name)
                .into_iter()
                .filter(|believer| group.is_some() && owner.as_deref() != Some(believer));
            let mistaken: Vec<_> = mistaken.map(String::from).collect();
            PartitionAssignment {
                name: name.to_string(),
                disagreement: disagreement(assigned.as_deref(), owner.as_deref(), &mistaken),
                mistaken,
                assigned,
                owner,
                committed: group.and_then(|group| group.offsets.get(name)).map(|committed| committed.offset),
                lag: group.map(|_| world.lag(id, name)),
                lags: samples().map(|sample| sample.by_partition.get(index).copied().unwrap_or(0)).collect(),
            }
        });
        GroupView {
            id: id.into(),
            state: world.group_state(id),
            generation: group.map(Group::generation),
            lag: group.map(|_| names.iter().map(|name| world.lag(id, name)).sum()),
            coordinator: world.coordinator(id).map(|broker| broker.name.to_string()),
            uses_consumer_protocol: group.is_some_and(Group::uses_consumer_protocol),
            assignor: group.and_then(Group::assignor).map(String::from),
            members: consumers(world, Some(id)),
            partitions: assignments.collect(),
            sampled_at: samples().map(|sample| sample.at).collect(),
            lags: samples().map(|sample| sample.total).collect(),
        }
    };
    world.group_names().into_iter().map(view).collect()
}

fn disagreement(assigned: Option<&str>, owner: Option<&str>, mistaken: &[String]) -> Option<String> {
    let mut parts = Vec::new();
    if assigned != owner {
        let plan = assigned.map_or("not assigned".into(), |name| format!("assigned to {name}"));
        let fact = owner.map_or("not claimed".into(), |name| format!("still owned by {name}"));
        parts.push(format!("{plan}, {fact}"));
    }
    parts.extend(mistaken.iter().map(|name| format!("{name} believes it owns this")));
    (!parts.is_empty()).then(|| parts.join("; "))
}

pub(super) fn consumers(world: &World, id: Option<&str>) -> Vec<ConsumerView> {
    let group = id.and_then(|id| world.group(id));
    let views = world.processes.iter().enumerate().filter_map(|(pid, process)| {
        if let Some(remote) = process.remote() {
            return super::real_clients::consumer(world, pid, remote, id);
        }
        let consumer = process.consumer().filter(|consumer| consumer.app.group.as_deref() == id)?;
        let membership = consumer.client.membership.as_ref().filter(|_| process.is_up());
        let interval_ms = match consumer.client.settings.consumer_protocol {
            true => world.settings.broker.consumer_heartbeat_interval_ms,
            false => consumer.client.settings.heartbeat_interval_ms,
        };
        // After a restart it has two members: the ghost of its last life, which expires first, and itself.
        let own = group.into_iter().flat_map(|group| group.members()).filter(|member| member.client_id == process.name);
        let session = own.filter_map(|member| Some((member.expiry()?, member.session_timeout_ms))).min().map(
            |(expiry, total_ms)| {
                let countdown = Countdown::to(expiry, world, total_ms.into(), interval_ms);
                Countdown { is_late: countdown.is_late || !process.is_up(), ..countdown }
            },
        );
        Some(ConsumerView {
            node: node(world, pid),
            partitions: consumer.client.cursors.keys().map(ToString::to_string).collect(),
            is_joining: membership.is_some_and(|own| !matches!(own.stage, Stage::Stable | Stage::Refused)),
            is_manual: consumer.app.manual,
            is_leader: membership
                .zip(group.and_then(Group::classic))
                .is_some_and(|(own, group)| group.leader_id.as_ref() == Some(&own.member_id)),
            is_read_committed: consumer.client.settings.read_committed,
            output: consumer.app.processor.as_ref().map(|app| (app.to.to_string(), app.guarantee.name())),
            received: consumer.app.received,
            last_error: last_error(consumer.app.last_error),
            session,
            heartbeat_in_ms: membership
                .filter(|own| own.is_settled())
                .map(|own| (own.next_heartbeat - world.now.live).max(0)),
            cache: cache(world, &consumer.client.cluster, world.clock_of(process)),
        })
    });
    views.collect()
}
