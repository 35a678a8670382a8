//! Brokers and controllers.

use logarium_log::units::{Size, Span};
use logarium_node::base64_id;
use logarium_node::broker::Phase;
use logarium_node::message::{check, error_name};
use logarium_node::metadata::MetadataRecord;
use logarium_node::raft::Role;
use logarium_sim::world::{Pid, Program, State, World};

use super::Countdown;
use crate::plain_data::views;

const DRAWN_ENTRIES: i64 = 10;

views! {
    /// Any process, clients too.
    pub struct NodeView {
        pub name: String,
        #[cfg_attr(test, ts(type = r#""up" | "frozen" | "down""#))]
        pub state: &'static str,
        /// A word or two, when there is more to say than that it is up.
        pub status: Option<&'static str>,
        pub fencing: Option<Countdown>,
        pub disk: u64,
        /// A broker's `broker.rack`, or a consumer's `client.rack`.
        pub rack: Option<String>,
        pub faults: Vec<String>,
        /// Only for a real client: its `client.id`, which its name may shorten or number.
        pub client_id: Option<String>,
    }

    pub struct ControllerView {
        pub node: NodeView,
        pub role: Option<&'static str>,
        pub epoch: Option<i32>,
        pub voted_for: Option<String>,
        /// Who has granted it a vote or pre-vote in the election under way.
        pub votes: Vec<String>,
        pub timer: Option<Countdown>,
        pub log_end: Option<i64>,
        pub committed: Option<i64>,
        /// The epoch of each of its last few entries, up to `log_end`.
        pub epochs: Vec<i32>,
    }

    pub struct MetadataEntry {
        pub offset: i64,
        pub epoch: i32,
        pub text: String,
        pub is_committed: bool,
    }
}

pub(super) fn last_error(code: Option<i16>) -> Option<String> {
    check(code?).err().map(error_name)
}

/// A process's standing faults, in words.
pub fn faults(world: &World, pid: Pid) -> Vec<String> {
    let (process, mut faults) = (&world.processes[pid], Vec::new());
    let conditions = process.conditions;
    faults.extend(process.halted.as_ref().map(|why| format!("halted: {why}")));
    faults.extend(conditions.isolated.then(|| "isolated".into()));
    let cuts = world.network.cuts.iter().filter(|(from, _)| *from == pid);
    faults.extend(cuts.map(|(_, to)| format!("cut from {}", world.processes[*to].name)));
    let delays = [("slow disk", conditions.disk_delay_ms), ("slow network", conditions.network_delay_ms)];
    let skews = [("clock ahead", conditions.skew_ms), ("clock behind", -conditions.skew_ms)];
    faults.extend(
        delays.iter().chain(&skews).filter(|(_, ms)| *ms > 0).map(|(what, ms)| format!("{what} {}", Span(*ms))),
    );
    faults.extend(
        process.disk.capacity.map(|bytes| format!("disk of {}", Size(bytes * world.settings.broker.scale as u64))),
    );
    faults.extend(match &process.stalled[..] {
        [] => None,
        [only] => Some(format!("not fetching {only}")),
        all => Some(format!("not fetching {} partitions", all.len())),
    });
    faults.extend(conditions.drops_next_response.then(|| "will lose a response".into()));
    faults
}

pub(super) fn node(world: &World, pid: Pid) -> NodeView {
    let process = &world.processes[pid];
    let registration = process.node_id().and_then(|id| world.metadata.brokers.get(&id));
    let status = match (process.state, process.broker().map(|broker| broker.phase())) {
        (State::Up, _) if process.remote().is_some_and(|remote| remote.sockets == 0) => Some("gone"),
        (State::Down, _) if process.remote().is_some() => Some("shut out"),
        (State::Up, Some(Phase::Starting)) => Some("starting"),
        (State::Up, Some(Phase::Stopping { .. })) => Some("stopping"),
        (State::Up, _) => registration.filter(|broker| broker.fenced).map(|_| "fenced"),
        (State::Frozen, _) => Some("frozen"),
        (State::Down, _) => {
            Some(if registration.is_some_and(|broker| broker.fenced) { "down, fenced" } else { "down" })
        }
        (State::PoweredOff, _) => {
            Some(if registration.is_some_and(|broker| broker.fenced) { "off, fenced" } else { "off" })
        }
    };
    let settings = &world.settings.broker;
    let fencing =
        registration.filter(|broker| !broker.fenced).and_then(|broker| match &world.quorum_leader()?.program {
            Program::Controller(controller) => controller.fencing_time(broker.id),
            _ => None,
        });
    NodeView {
        name: process.name.to_string(),
        state: process.state_name(),
        status,
        fencing: fencing.map(|time| {
            let mut countdown = Countdown::to(time, world, settings.session_timeout_ms, settings.heartbeat_interval_ms);
            countdown.is_late |= !process.is_up();
            countdown
        }),
        disk: world.disk_use(process),
        rack: world.rack_of(process).or_else(|| process.consumer()?.client.settings.rack.as_deref()).map(String::from),
        faults: faults(world, pid),
        client_id: process.remote().map(|remote| remote.client_id.to_string()),
    }
}

pub(super) fn brokers(world: &World) -> Vec<NodeView> {
    world.brokers().filter_map(|id| world.pid_of(id)).map(|pid| node(world, pid)).collect()
}

pub(super) fn controllers(world: &World) -> Vec<ControllerView> {
    let settings = &world.settings.broker;
    let view = |pid: Pid| {
        let raft = world.processes[pid].raft();
        let timer = raft.filter(|_| world.processes[pid].is_up()).and_then(|raft| {
            let total_ms = match raft.role {
                Role::Follower { .. } => settings.quorum_fetch_timeout_ms,
                Role::Leader(_) => settings.quorum_fetch_timeout_ms * 3 / 2,
                _ => settings.quorum_election_timeout_ms * 2,
            };
            Some(Countdown::to(raft.timeout()?, world, total_ms, settings.quorum_fetch_timeout_ms / 4))
        });
        ControllerView {
            node: node(world, pid),
            role: raft.map(|raft| raft.role.name()),
            epoch: raft.map(|raft| raft.epoch),
            voted_for: raft.and_then(|raft| raft.voted_for).map(|id| id.to_string()),
            votes: raft
                .and_then(|raft| raft.role.ballot())
                .into_iter()
                .flat_map(|ballot| ballot.voters(true))
                .map(|id| id.to_string())
                .collect(),
            timer,
            epochs: raft.map_or(Vec::new(), |raft| {
                let log = &raft.store.log;
                let offsets = (log.end_offset() - DRAWN_ENTRIES).max(log.start_offset())..log.end_offset();
                offsets.map(|offset| log.epochs().epoch_at(offset).unwrap_or(0)).collect()
            }),
            log_end: raft.map(|raft| raft.store.log.end_offset()),
            committed: raft.map(|raft| raft.store.log.high_watermark()),
        }
    };
    world.voters.iter().filter_map(|id| world.pid_of(*id)).map(view).collect()
}

/// The newest records of the quorum leader's log, or else of the longest that a controller has.
pub fn metadata_log(world: &World, count: i64) -> Vec<MetadataEntry> {
    let controllers = world.voters.iter().filter_map(|id| world.node(*id));
    let holder = world
        .quorum_leader()
        .or_else(|| controllers.max_by_key(|node| node.raft().map(|raft| raft.store.log.end_offset())));
    let Some((process, log)) = holder.and_then(|process| Some((process, &process.raft()?.store.log))) else {
        return Vec::new();
    };
    let (first, mut entries) = ((log.end_offset() - count).max(log.start_offset()), Vec::new());
    let ids: Vec<_> = world
        .metadata
        .topic_names
        .iter()
        .map(|(id, name)| (format!(" {}-", base64_id(*id)), format!(" {name}-")))
        .collect();
    // A damaged log shows as far as it can be read.
    let _ = log.scan(&process.disk, first..log.end_offset(), |batch| {
        batch.each_record(|record| {
            let text = if batch.header.is_control() {
                "LeaderChange".into()
            } else {
                MetadataRecord::decode(record.value.unwrap_or_default())?.to_string()
            };
            let text = ids.iter().fold(text, |text, (id, name)| text.replace(id, name));
            let (offset, epoch) = (record.offset, batch.header.leader_epoch);
            entries.extend((offset >= first).then(|| MetadataEntry {
                offset,
                epoch,
                text,
                is_committed: offset < log.high_watermark(),
            }));
            Ok(())
        })
    });
    entries
}
