//! Why a process or the quorum is as it is, and what the ledger's counts came of.

use logarium_log::units::Count;
use logarium_node::Event;
use logarium_sim::Happening;
use logarium_sim::world::Process;

use super::{Explanation, When};
use crate::view;

impl<'a> Explanation<'a> {
    pub(super) fn process(&mut self, process: &'a Process) {
        let (world, name) = (self.world, &process.name);
        self.client = Some(process).filter(|process| process.node_id().is_none());
        if !process.is_up() {
            self.say(format!("{name} is {}.", process.state_name()), &[]);
            self.recall(|entry| entry.source == *name && !matches!(entry.what, Happening::Event(_)));
        }
        let faults = world.pid_named(name).map(|pid| view::faults(world, pid)).unwrap_or_default();
        if !faults.is_empty() {
            self.say(format!("Its faults: {}.", faults.join(", ")), &[]);
        }
        if let Some(id) = process.node_id() {
            if world.metadata.brokers.get(&id).is_some_and(|broker| broker.fenced) {
                self.say("It is fenced: it leads nothing and clients are not told of it, until it heartbeats again and has caught up on metadata.", &[]);
                self.recall(|entry| match entry.event() {
                    Some(Event::BrokerFenced { broker, .. }) => *broker == id,
                    other => other == Some(&Event::RegistrationRefused) && entry.source == *name,
                });
            }
            let holds_nothing = world.metadata.partitions().all(|(_, state)| !state.replicas.contains(&id));
            if let Some((name, state)) =
                world.metadata.partitions().last().filter(|_| holds_nothing && !id.is_controller())
            {
                let replicas: Vec<_> = state.replicas.iter().skip(1).chain([&id]).map(|id| id.0.to_string()).collect();
                self.say(
                    format!("It holds no replica. Kafka places replicas when a partition is created, and never moves one by itself. To move one here: reassign {name} {}.", replicas.join(":")),
                    &[],
                );
            }
            self.disk(process);
        } else if process.is_up() {
            if let Some(producer) = process.producer() {
                self.producer(process, producer);
            }
            if let Some(consumer) = process.consumer() {
                self.consumer(process, consumer);
            }
            if let Some(remote) = process.remote() {
                self.real_client(process, remote);
            }
        }
    }

    pub(super) fn quorum(&mut self) {
        let world = self.world;
        let (running, needed) = (
            world.voters.iter().filter(|id| world.node(**id).is_some_and(Process::is_up)).count(),
            world.voters.len() / 2 + 1,
        );
        self.recall(|entry| {
            matches!(
                entry.event(),
                Some(Event::PreVoteStarted { silent_leader: Some(_), .. } | Event::QuorumLeaderResigned { .. })
            )
        });
        match world.quorum_leader() {
            Some(leader) => {
                self.recall(|entry| entry.source == leader.name && matches!(entry.event(), Some(Event::QuorumLeaderElected { .. })));
                self.say(format!("{} leads for as long as a majority, {needed} with itself, keeps fetching from it.", leader.name), &["controller.quorum.fetch.timeout.ms"]);
            }
            None => self.say(
                format!("Nobody leads. That takes {} from controllers that can reach each other, and {running} of {} are running.", Count(needed as i64, "vote"), world.voters.len()),
                &["controller.quorum.election.timeout.ms"],
            ),
        }
    }

    pub(super) fn ledger(&mut self) {
        let totals = self.world.ledger.totals();
        let (world, mut lost) = (self.world, 0);
        for ((name, loss), shown) in world.ledger.losses().zip(view::losses(world)) {
            self.topic = &name.topic;
            self.say_naming(format!("{} {}", shown.text, shown.cause));
            lost += loss.count;
        }
        let untold: i64 = world.ledger.losses().map(|(_, loss)| loss.count).sum::<i64>() - lost;
        if untold > 0 {
            self.say(format!("{} more were lost.", untold), &[]);
        }
        self.claim(When::Now, || format!("ledger lost>={}", lost + untold));
        let causes = [
            (
                totals.lost - lost - untold,
                "acknowledged but never stored: a leader took the batch for a retry. A coordinator that has lost its log can give out an epoch twice",
            ),
            (
                totals.duplicated,
                "stored twice: a producer retried a batch that the leader already had, and no sequence number told it so. That is what enable.idempotence prevents",
            ),
            (
                totals.reordered,
                "stored out of order: a retried batch was overtaken by a later one. enable.idempotence prevents that, and so does max.in.flight.requests.per.connection=1",
            ),
            (
                totals.redelivered,
                "processed again: a member went on from a committed offset that was behind what had been done, or was moved back",
            ),
            (totals.skipped, "skipped: a group's position was moved or reset past records that it had not processed"),
            (totals.aborted, "aborted: they stay in the log, and only a read_uncommitted consumer is given them"),
            (
                totals.reprocessed,
                "in a processor's output twice: it had written their results and not committed their offsets, so they were read again. That is what guarantee=exactly-once prevents",
            ),
        ];
        for (count, cause) in causes.into_iter().filter(|(count, _)| *count > 0) {
            self.say(format!("{} {cause}.", Count(count, "record")), &[]);
        }
        self.recall(|entry| {
            totals.skipped > 0 && matches!(entry.event(), Some(Event::PositionReset { offset: 1.., .. }))
        });
        if self.reasons.is_empty() {
            self.say("Every acknowledged record is accounted for, once and in order.", &[]);
        }
    }
}
