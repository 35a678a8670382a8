//! Producers, consumers and groups.

use logarium_log::units::Span;
use logarium_node::client::consumer::Stage;
use logarium_node::message::{check, error_name};

use super::nodes::{NodeView, node};
use super::{Countdown, views};
use crate::world::World;

views! {
    pub struct ProducerView {
        pub node: NodeView,
        pub acks: &'static str,
        pub acked: u64,
        pub failed: u64,
        pub pending: u64,
        pub last_error: Option<String>,
        /// What it is sending in the background.
        pub jobs: Vec<String>,
    }

    pub struct GroupView {
        pub id: String,
        /// Each is `None` while the group has no coordinator.
        pub state: Option<&'static str>,
        pub generation: Option<i32>,
        pub lag: Option<i64>,
        pub coordinator: Option<String>,
        pub members: Vec<ConsumerView>,
    }

    pub struct ConsumerView {
        pub node: NodeView,
        pub partitions: Vec<String>,
        pub is_joining: bool,
        pub is_manual: bool,
        pub received: u64,
        pub last_error: Option<String>,
        /// Until the coordinator expels it.
        pub session: Option<Countdown>,
    }
}

fn last_error(code: Option<i16>) -> Option<String> {
    check(code?).err().map(error_name)
}

pub(super) fn producers(world: &World) -> Vec<ProducerView> {
    let views = world.processes.iter().enumerate().filter_map(|(pid, process)| {
        let producer = process.producer()?;
        let jobs = producer.app.jobs.iter().filter(|job| job.remaining() > 0).map(|job| {
            let pace = job.workload.every_ms.map_or("flat out".into(), |ms| format!("every {}", Span(ms)));
            let left = job.workload.count.map(|_| format!(", {} to go", job.remaining())).unwrap_or_default();
            format!("{} {pace}{left}", job.workload.topic)
        });
        Some(ProducerView {
            node: node(world, pid),
            acks: ["all", "0", "1"][(producer.settings.acks() + 1) as usize],
            acked: producer.app.acked,
            failed: producer.app.failed,
            pending: producer.pending(),
            last_error: last_error(producer.app.last_error),
            jobs: jobs.collect(),
        })
    });
    views.collect()
}

pub(super) fn groups(world: &World) -> Vec<GroupView> {
    let view = |id: &str| {
        let group = world.group(id);
        GroupView {
            id: id.into(),
            state: group.map(|group| group.state.name()),
            generation: group.map(|group| group.generation),
            lag: group.map(|_| world.subscribed_partitions(id).iter().map(|name| world.lag(id, name)).sum()),
            coordinator: world.coordinator(id).map(|broker| broker.name.to_string()),
            members: consumers(world, Some(id)),
        }
    };
    world.group_names().into_iter().map(view).collect()
}

pub(super) fn consumers(world: &World, group: Option<&str>) -> Vec<ConsumerView> {
    let members = group.and_then(|id| world.group(id)).map(|group| &group.members);
    let views = world.processes.iter().enumerate().filter_map(|(pid, process)| {
        let consumer = process.consumer().filter(|consumer| consumer.app.group.as_deref() == group)?;
        // After a restart it has two members: the ghost of its last life, which expires first, and itself.
        let own =
            members.into_iter().flat_map(|members| members.values()).filter(|member| member.client_id == process.name);
        let session = own.filter_map(|member| Some((member.expiry()?, member.session_timeout_ms))).min().map(
            |(expiry, total_ms)| {
                let mut countdown =
                    Countdown::to(expiry, world, total_ms.into(), consumer.settings.heartbeat_interval_ms);
                countdown.is_late |= !process.is_up();
                countdown
            },
        );
        Some(ConsumerView {
            node: node(world, pid),
            partitions: consumer.cursors.keys().map(ToString::to_string).collect(),
            is_joining: process.is_up()
                && consumer
                    .membership
                    .as_ref()
                    .is_some_and(|group| !matches!(group.stage, Stage::Stable | Stage::Refused)),
            is_manual: consumer.app.manual,
            received: consumer.app.received,
            last_error: last_error(consumer.app.last_error),
            session,
        })
    });
    views.collect()
}
