//! Why a process or the quorum is as it is, and what the ledger's counts came of.

use logarium_log::units::Count;
use logarium_node::Event;
use logarium_sim::Happening;
use logarium_sim::world::Process;

use super::Explanation;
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
            self.disk(process);
        } else if process.is_up() {
            if let Some(producer) = process.producer() {
                self.producer(process, producer);
            }
            if let Some(consumer) = process.consumer() {
                self.consumer(process, consumer);
            }
            if process.remote().is_some() {
                self.say("It is a real client, so only its requests can be seen from here. Try show.", &[]);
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
        for loss in view::losses(self.world) {
            self.say(format!("{} {}", loss.text, loss.cause), &[]);
        }
        let causes = [
            (
                totals.duplicated,
                "stored twice: a producer retried a batch that the leader already had, and no sequence number told it so",
            ),
            (totals.reordered, "stored out of order: a retried batch was overtaken by a later one"),
            (
                totals.redelivered,
                "processed again: a member went on from a committed offset that was behind what had been done, or was moved back",
            ),
            (totals.skipped, "skipped: a group's position was moved or reset past records that it had not processed"),
        ];
        for (count, cause) in causes.into_iter().filter(|(count, _)| *count > 0) {
            self.say(format!("{} {cause}.", Count(count, "record")), &[]);
        }
        if self.reasons.is_empty() {
            self.say("Every acknowledged record is accounted for, once and in order.", &[]);
        }
    }
}
