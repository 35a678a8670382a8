//! Jumping must not change what happens. With the faults of a run still standing, `step` is held to `step exact`.
//!
//! A jump shifts heartbeats against the calendar, so the two may differ by milliseconds. They are compared where such a
//! shift decides nothing: in a cluster that has come to rest, and in what has become of records, members and leaders.

use logarium_log::LogEvent;
use logarium_log::units::MINUTE;
use logarium_node::event::Weight;
use logarium_node::metadata::is_internal;
use logarium_node::workload::ConsumerApp;
use logarium_node::{Event, KafkaError};
use logarium_sim::Entry;

use super::Invariant::JumpingChangesNothing;
use super::what_if::{at_once, copy_of, step};
use super::{Violation, require};
use crate::moment::Moment;
use crate::outcome::Detail;

/// Longer than a workload of the generator's, and then a delivery timeout, and then a periodic election.
const STEP_MS: i64 = 7 * MINUTE;
/// A cluster in which membership has not changed for this long is at rest. One that is not may flap for ever.
const REST_MS: i64 = MINUTE;
/// The longest `delivery.timeout.ms` of a generated producer.
const DELIVERY_TIMEOUT_MS: i64 = 2 * MINUTE;
/// The longest interval between the heartbeats of a generated consumer.
const HEARTBEAT_MS: i64 = 5000;

fn outcomes(moment: &mut Moment) -> Vec<String> {
    let world = &moment.world;
    let mut questions = vec![("ledger".to_string(), &["acked", "lost", "duplicated", "reordered", "skipped"][..])];
    for process in world.named_processes() {
        let name = &process.name;
        questions.push((format!("node {name}"), &["state", "fenced"]));
        questions.extend(process.producer().map(|_| (format!("producer {name}"), &["acked", "failed", "pending"][..])));
        questions.extend(process.consumer().map(|_| (format!("consumer {name}"), &["received", "partitions"][..])));
    }
    for (name, _) in world.metadata.partitions().filter(|(name, _)| !is_internal(&name.topic)) {
        questions.push((format!("partition {name}"), &["leader", "isr", "elr"]));
        // A processor writes a marker for each round, and a few milliseconds decide which records share one. So its
        // output is compared by what its readers have received.
        let mut processors = world.processes.iter().filter_map(|process| process.consumer()?.app.processor.as_ref());
        if processors.all(|processor| processor.to != name.topic) {
            questions.push((format!("partition {name}"), &["log-end", "high-watermark", "last-stable"]));
        }
    }
    for group in world.group_names() {
        questions.push((format!("group {group}"), &["state", "members", "lag"]));
    }
    for id in world.transactional_ids() {
        questions.push((format!("transaction {id}"), &["state"]));
    }
    let mut answers = Vec::new();
    for (subject, wanted) in questions {
        if let Some(Detail::Fields { fields }) = at_once(moment, &format!("show {subject}")).map(|report| report.detail)
        {
            answers.extend(wanted.iter().map(|field| format!("{subject} {field}={}", fields[*field])));
        }
    }
    answers
}

fn is_at_rest(run: &Moment) -> bool {
    let is_restless = |entry: &Entry| match entry.event() {
        // The moment of a retry decides which records share a batch, and so which expire together.
        Some(Event::SendFailed { .. }) => run.world.now.calendar - entry.at < DELIVERY_TIMEOUT_MS + REST_MS,
        _ => entry.what.weight() == Weight::Upset && run.world.now.calendar - entry.at < REST_MS,
    };
    // A marker that cannot be replicated is written again at each timeout, and a jump skips those retries.
    let is_unfinished = |id| run.world.transaction(id).is_some_and(|known| known.state.is_unfinished());
    run.history.latest(is_restless).is_none() && !run.world.transactional_ids().into_iter().any(is_unfinished)
}

/// Whether a consumer found its records deleted just as it was given their partition. It learns of a rebalance from a
/// heartbeat, so had that come a little sooner, it would have read them.
fn has_raced_retention(run: &Moment, since: i64) -> bool {
    let is_overtaken =
        |entry: &Entry| matches!(entry.event(), Some(Event::ConsumerError { error: KafkaError::OffsetOutOfRange, .. }));
    let has_just_rebalanced = |overtaken: &Entry| {
        let just_before = overtaken.at - HEARTBEAT_MS..=overtaken.at;
        let is_upset = |entry: &Entry| entry.what.weight() == Weight::Upset && just_before.contains(&entry.at);
        run.history.latest(is_upset).is_some()
    };
    run.history.latest(|entry| entry.at > since && is_overtaken(entry) && has_just_rebalanced(entry)).is_some()
}

/// Whether a consumer that its group has dropped got records in only one of the runs. Two retries race there: it reads on
/// if it finds its leader before it finds its coordinator, and is then given those records again.
fn has_raced_as_a_zombie(runs: [&Moment; 2], since: i64) -> bool {
    let learns_of_it =
        |entry: &Entry| matches!(entry.event(), Some(Event::ConsumerError { error: KafkaError::UnknownMemberId, .. }));
    let [one, other] = runs.map(|run| run.world.ledger.totals().redelivered);
    one != other && runs.iter().all(|run| run.history.latest(|entry| entry.at > since && learns_of_it(entry)).is_some())
}

/// Whether the cleaner overtook a slow consumer by more records in one of the runs. Milliseconds decide in which order
/// that consumer takes its partitions, and so how far it has come in each when the cleaner does.
fn has_raced_the_cleaner(runs: [&Moment; 2], since: i64) -> bool {
    let has_cleaned = |run: &&Moment, app: &ConsumerApp| {
        let is_cleaning = |entry: &Entry| match entry.event() {
            Some(Event::Log { partition, event: LogEvent::Cleaned { .. }, .. }) => {
                app.topics.contains(&partition.topic)
            }
            _ => false,
        };
        run.history.latest(|entry| entry.at > since && is_cleaning(entry)).is_some()
    };
    let [ones, others] =
        runs.map(|run| run.world.processes.iter().filter_map(|process| Some(&process.consumer()?.app)));
    ones.zip(others).any(|(one, other)| {
        one.process_ms > 0 && one.received != other.received && runs.iter().all(|run| has_cleaned(run, one))
    })
}

/// Returns whether the two could be compared.
pub(super) fn compare(now: &Moment) -> Result<bool, Violation> {
    // Commits that change nothing are skipped in a jump, and in exact time they fill a tiny disk.
    if now.world.processes.iter().any(|process| process.disk.capacity.is_some()) {
        return Ok(false);
    }
    // Where one write outlasts a broker's session, milliseconds decide whether a heartbeat gets in between two.
    let session_ms = now.world.settings.broker.session_timeout_ms;
    if now.world.processes.iter().any(|process| process.conditions.disk_delay_ms > session_ms) {
        return Ok(false);
    }
    let (mut jumped, mut exact) = (copy_of(now), copy_of(now));
    step(&mut jumped, STEP_MS, false);
    step(&mut exact, STEP_MS, true);
    let has_raced = |run| has_raced_retention(run, now.world.now.calendar);
    if !is_at_rest(&exact) || has_raced(&jumped) || has_raced(&exact) {
        return Ok(false);
    }
    let (runs, since) = ([&jumped, &exact], now.world.now.calendar);
    if has_raced_as_a_zombie(runs, since) || has_raced_the_cleaner(runs, since) {
        return Ok(false);
    }
    let (jumped, exact) = (outcomes(&mut jumped), outcomes(&mut exact));
    let difference = jumped.iter().zip(&exact).find(|(jumped, exact)| jumped != exact);
    require(jumped == exact, JumpingChangesNothing, || format!("step 7m and step 7m exact give {difference:?}"))?;
    Ok(true)
}
