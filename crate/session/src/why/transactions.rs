//! Why a transaction is as it is, and which one holds a reader back.

use logarium_log::units::{Count, Span};
use logarium_log::{Log, TransactionResult};
use logarium_node::client::producer::{TransactionManager, TransactionStage};
use logarium_node::event::{DecisionCause, error_cause};
use logarium_node::message::error_name;
use logarium_node::metadata::TRANSACTION_TOPIC;
use logarium_node::transaction::{TransactionMetadata, TransactionState, partition_for_transaction};
use logarium_node::workload::{Guarantee, Processor, ProcessorApp, RoundStep};
use logarium_node::{Event, TopicPartition};
use logarium_sim::world::Process;

use super::{Explanation, MAX_PARTITIONS, When};
use crate::transaction_status::BatchStatus;

/// For the markers of a transaction that has timed out, in a cluster without faults.
const MARKERS_MS: i64 = 1000;

impl<'a> Explanation<'a> {
    /// Why a partition's last stable offset is short of its high watermark, if it is.
    pub(super) fn last_stable_offset(&mut self, name: &TopicPartition, (process, log): (&Process, &Log)) {
        let stable = log.last_stable_offset();
        let Some(oldest) = log.unstable_transactions().first().filter(|_| stable < log.high_watermark()) else {
            return;
        };
        self.claim(When::Now, || format!("partition {name} on={} last-stable={stable}", process.name));
        let id = self.world.transactional_id_of(oldest.producer_id);
        let owner = id.map_or_else(|| format!("producer id {}", oldest.producer_id), String::from);
        self.say(
            format!(
                "The transaction of {owner} begins at offset {} of {name}, and holds the last stable offset at {stable}. A read_committed consumer reads nothing from there on, whoever wrote it.",
                oldest.first_offset
            ),
            &["isolation.level"],
        );
        if let Some(marker) = oldest.marker_offset {
            self.say(
                format!("Its marker is at offset {marker}, and counts once the high watermark has passed it."),
                &[],
            );
            return self.watermark(name);
        }
        let is_known = |id: &&str| match self.world.transaction_shard(id) {
            Some(shard) => shard.transactions.get(*id).is_some_and(|known| known.partitions.contains(name)),
            None => true,
        };
        match id.filter(is_known) {
            Some(id) => self.transaction(id),
            // A follower may only be behind.
            None if self.world.leader(name).is_none_or(|leader| leader.name != process.name) => {}
            None => self.say(
                "No running coordinator counts this partition in that transaction. Unless one is down, the transaction is hanging: no marker will come until kafka-transactions aborts it.",
                &["transaction.partition.verification.enable"],
            ),
        }
    }

    pub(super) fn transaction(&mut self, id: &str) {
        let (world, own) = (self.world, self.client);
        self.client = world.holders_of(id).max_by_key(|holder| holder.serial).or(own);
        match (world.transaction_shard(id), world.transaction(id)) {
            (_, Some(known)) => self.known_transaction(id, known),
            (Some(_), None) => self.say(
                format!("Its coordinator does not know {id}: no producer has started with it, or it was unused for so long that it expired."),
                &["transactional.id.expiration.ms"],
            ),
            (None, None) => self.no_transaction_coordinator(id),
        }
        self.client = own;
    }

    fn no_transaction_coordinator(&mut self, id: &str) {
        let partitions = self.world.settings.broker.transaction_partitions;
        if self.blame_partition_limit(TRANSACTION_TOPIC, partitions, "transaction.state.log.num.partitions") {
            return;
        }
        self.say(
            format!("{id} has no coordinator: no running broker leads its partition of __transaction_state. Its transaction cannot end, or time out, until one does."),
            &["transaction.state.log.replication.factor"],
        );
    }

    fn known_transaction(&mut self, id: &str, known: &TransactionMetadata) {
        let state = known.state.name();
        self.claim(When::Now, || format!("transaction {id} state={state}"));
        match known.state {
            TransactionState::Empty => {
                self.say(format!("{id} has had no transaction in its epoch, {}.", known.epoch), &[]);
            }
            TransactionState::Ongoing => self.ongoing_transaction(id, known),
            TransactionState::Prepare(result) => self.missing_markers(id, known, result),
            TransactionState::Complete(result) => {
                let outcome = if result == TransactionResult::Commit { "committed" } else { "aborted" };
                self.say(
                    format!("The last transaction of {id} is {outcome}, and every partition has its marker."),
                    &[],
                );
            }
        }
        let is_own = |entry: &&logarium_sim::Entry| matches!(entry.event(), Some(Event::TransactionDecided { transactional_id, .. }) if **transactional_id == *id);
        let last_decision = self.now.history.latest(|entry| is_own(&entry));
        if let Some(decision) = last_decision.filter(|_| known.state != TransactionState::Ongoing)
            && !matches!(decision.event(), Some(Event::TransactionDecided { cause: DecisionCause::ProducerAsked, .. }))
        {
            self.recall(|entry| entry.id == decision.id);
        }
    }

    fn ongoing_transaction(&mut self, id: &str, known: &TransactionMetadata) {
        let world = self.world;
        let now = world.transaction_coordinator(id).map_or(world.now.calendar, |broker| world.clock_of(broker));
        let deadline = world.transaction_shard(id).and_then(|shard| shard.deadline(known, &world.settings.broker, now));
        let left_ms = deadline.map_or(0, |deadline| deadline - now);
        self.claim(When::Within(left_ms + MARKERS_MS), || format!("transaction {id} epoch>{}", known.epoch));
        self.say(
            format!(
                "{id} has had a transaction open for {}, in {}. Unless its producer ends it, the coordinator aborts it in {}.",
                Span((now - known.started_at).max(0)),
                Count(known.partitions.iter().count() as i64, "partition"),
                Span(left_ms)
            ),
            &["transaction.timeout.ms", "transaction.abort.timed.out.transaction.cleanup.interval.ms"],
        );
        if let Some(holder) = self.client.filter(|holder| holder.transactional_id() == Some(id) && !holder.is_up()) {
            self.say(
                format!(
                    "Its producer, {}, is {}. A producer that starts with the same transactional.id has it aborted at once.",
                    holder.name,
                    holder.state_name()
                ),
                &[],
            );
        }
    }

    fn missing_markers(&mut self, id: &str, known: &TransactionMetadata, result: TransactionResult) {
        let names: Vec<_> = known.partitions.iter().take(MAX_PARTITIONS).collect();
        let listed: Vec<_> = names.iter().map(ToString::to_string).collect();
        self.say(
            format!(
                "The coordinator has decided to {} the transaction of {id}. It goes on sending markers until each partition has committed its own, and still waits for {}.",
                result.name(),
                listed.join(", ")
            ),
            &[],
        );
        for name in partition_for_transaction(&self.world.metadata, id).iter().chain(names) {
            self.watermark(name);
        }
    }

    /// What a transactional producer can do now.
    pub(super) fn transactional_producer(&mut self, process: &Process, manager: &TransactionManager) {
        let name = &process.name;
        let retrying = manager.retried_after.and_then(|error| Some((error_name(error), error_cause(error)?)));
        match manager.stage {
            TransactionStage::Initializing => {
                self.say("It waits for its coordinator to give it an epoch, and sends nothing until then.", &[])
            }
            TransactionStage::Ready => {
                return self.say(format!("It has no transaction open, and sends only inside one: begin {name}."), &[]);
            }
            TransactionStage::Open if !manager.has_writes => {
                return self.say("Its transaction is open and empty, so the coordinator knows nothing of it yet.", &[]);
            }
            TransactionStage::Open => {
                self.say("A read_committed consumer sees the records of its transaction only after the commit.", &[])
            }
            TransactionStage::Ending(result) => {
                self.say(
                    format!(
                        "Its {} waits for the answer to each of its batches, and then for the coordinator's.",
                        result.name()
                    ),
                    &[],
                );
            }
            TransactionStage::MustAbort(_) | TransactionStage::Failed(_) => {
                self.recall_own(process, |event| matches!(event, Event::TransactionFailed { .. }));
            }
        }
        if let Some((error, cause)) = retrying {
            self.say(format!("It is trying again after {error}. {}.", cause.text), cause.settings);
        }
        self.transaction(&manager.transactional_id);
    }

    pub(super) fn processor(&mut self, process: &Process, app: &ProcessorApp, processor: &Processor) {
        let promise = match app.guarantee {
            Guarantee::AtLeastOnce => {
                "It commits a poll's offsets after their results are acknowledged. If it crashes in between, those results are written twice."
            }
            Guarantee::ExactlyOnce => {
                "It commits a poll's results and offsets in one transaction. If it crashes in between, the results are aborted and written again."
            }
        };
        self.say(format!("It writes each record on to {}. {promise}", app.to), &[]);
        self.recall_own(process, |event| {
            matches!(event, Event::ProcessorRewound { .. } | Event::ProcessorGaveUp { .. })
        });
        if let Some(manager) =
            processor.output.producer.transactions.as_ref().filter(|manager| manager.stage != TransactionStage::Ready)
            && processor.step != RoundStep::Polling
        {
            self.transactional_producer(process, manager);
        }
    }

    /// Returns whether that is all there is to say of who can read a record below the high watermark.
    pub(super) fn transactional_record(
        &mut self,
        name: &TopicPartition,
        copy: (&Process, &Log),
        offset: i64,
        status: BatchStatus,
    ) -> bool {
        match status {
            BatchStatus::Marker(result) => self.say(
                format!("It is the {} marker of a transaction. It takes an offset, but no application is given it.", result.name()),
                &[],
            ),
            BatchStatus::Ended(TransactionResult::Abort) => self.say(
                "Its transaction was aborted. It stays in the log, and a read_uncommitted consumer is given it. A read_committed one drops it, since the .txnindex lists its transaction.",
                &["isolation.level"],
            ),
            _ if offset >= copy.1.last_stable_offset() => {
                self.say("Only a read_uncommitted consumer can read it so far.", &[]);
                self.last_stable_offset(name, copy);
            }
            _ => return false,
        }
        true
    }
}

/// How many of the offsets from `from` up to the high watermark are markers, if they are nothing else.
pub(super) fn trailing_markers((process, log): (&Process, &Log), from: i64) -> Option<i64> {
    let end = log.high_watermark();
    let is_marker = |offset: i64| {
        let found = log.segment_for(offset).find_offset(&process.disk, offset).ok().flatten();
        found.is_some_and(|(_, header)| header.is_marker() && header.base_offset == offset)
    };
    (from < end && (from..end).all(is_marker)).then_some(end - from)
}
