//! "Why?" must be true. Its figures equal those of `show`, what it predicts happens if nothing else does, and every
//! error that a client gets has a cause to name.

use logarium_log::units::SECOND;
use logarium_node::Event;
use logarium_node::event::error_cause;
use logarium_sim::Entry;

use super::Invariant::ExplanationsAreTrue;
use super::what_if::{at_once, copy_of, step};
use super::{Violation, require};
use crate::language::{Command, Look, parse};
use crate::moment::Moment;
use crate::outcome::Detail;
use crate::why::{Claim, When, explain_with_claims};

pub(super) fn check_error(entry: &Entry) -> Result<(), Violation> {
    let error = match entry.event() {
        Some(Event::SendFailed { failure, .. }) => failure.error,
        Some(
            Event::Retrying { error, .. } | Event::ConsumerError { error, .. } | Event::TransactionFailed { error, .. },
        ) => *error,
        _ => return Ok(()),
    };
    require(error_cause(error).is_some(), ExplanationsAreTrue, || format!("no cause is named in: {entry}"))
}

/// Those of every explanation that there is to ask for, each with its subject.
fn claims(now: &Moment) -> Vec<(String, Claim)> {
    let world = &now.world;
    let mut subjects = vec!["ledger".to_string(), "quorum".into()];
    subjects.extend(world.named_processes().map(|process| format!("node {}", process.name)));
    subjects.extend(world.metadata.topics.keys().map(|topic| format!("topic {topic}")));
    subjects.extend(world.group_names().iter().map(|group| format!("group {group}")));
    subjects.extend(world.transactional_ids().iter().map(|id| format!("transaction {id}")));
    for (name, _) in world.metadata.partitions() {
        subjects.push(format!("partition {name}"));
        let end = world.reference_log(&name).map_or(0, |(_, log)| log.end_offset());
        subjects.extend(
            [end / 2, end - 1].iter().filter(|offset| **offset >= 0).map(|offset| format!("record {name} {offset}")),
        );
    }
    let mut claims = Vec::new();
    for subject in subjects {
        let command = parse(&format!("why {subject}")).expect("it is a subject").pop().map(|line| line.command);
        if let Some(Command::Look(Look::Why(asked))) = command {
            let made = explain_with_claims(now, &asked).map(|(_, made)| made).unwrap_or_default();
            claims.extend(made.into_iter().map(|claim| (subject.clone(), claim)));
        }
    }
    claims
}

fn holds(moment: &mut Moment, claim: &Claim) -> bool {
    let report = at_once(moment, &format!("expect {}", claim.expectation));
    // A group that has been forgotten has no offsets either.
    report.map_or(claim.expectation.ends_with("committed=none"), |report| {
        report.detail == Detail::Expectation { holds: true }
    })
}

fn check_claims(now: &Moment, is_checked: impl Fn(When) -> bool) -> Result<(), Violation> {
    let mut checks = Vec::new();
    for (subject, claim) in claims(now).into_iter().filter(|(_, claim)| is_checked(claim.when)) {
        match claim.when {
            When::Now => checks.push((0, true, subject, claim)),
            When::Within(ms) => checks.push((ms, true, subject, claim)),
            When::InCalm(ms) => {
                checks.extend((ms > 0).then(|| (ms - 1, false, subject.clone(), claim.clone())));
                checks.push((ms, true, subject, claim));
            }
        }
    }
    checks.sort_by_key(|(ms, ..)| *ms);
    let mut later = copy_of(now);
    for (ms, should_hold, subject, claim) in checks {
        if ms > 0 || claim.when != When::Now {
            let left_ms = now.world.now.calendar + ms - later.world.now.calendar;
            step(&mut later, left_ms, false);
        }
        require(holds(&mut later, &claim) == should_hold, ExplanationsAreTrue, || {
            format!("why {subject} says {claim:?}, which is {} after {ms} ms", !should_hold)
        })?;
    }
    Ok(())
}

/// At any moment.
pub(super) fn check_figures(now: &Moment) -> Result<(), Violation> {
    check_claims(now, |when| when == When::Now)
}

/// In a cluster that has converged: as it is, and then with each of three new faults.
pub(super) fn check_predictions(now: &Moment) -> Result<(), Violation> {
    check_claims(now, |when| when != When::Now)?;
    let record = "produce t partition=0 wait=false";
    let follower = now.world.metadata.topics["t"].partitions[0].clone();
    let follower = follower.isr.into_iter().find(|id| Some(*id) != follower.leader);
    let cut = follower.map(|id| format!("cut leader:t-0 {id}\n{record}"));
    for (faults, then_ms) in
        [(Some("kill c1".into()), SECOND), (Some("kill c1\nkill c2\nkill c3".into()), 60 * SECOND), (cut, SECOND)]
    {
        let mut broken = copy_of(now);
        for line in faults.iter().flat_map(|faults| faults.lines()) {
            at_once(&mut broken, line);
        }
        step(&mut broken, then_ms, false);
        check_claims(&broken, |when| matches!(when, When::Within(_)))?;
    }
    Ok(())
}
