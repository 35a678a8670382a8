use std::ops::Range;

use logarium_node::Bug;
use logarium_session::simulation::{Invariant, generate, run, run_seed};

fn seeds_pass(seeds: Range<u64>) {
    let premises: Vec<_> =
        seeds.map(|seed| run_seed(seed, None).unwrap_or_else(|found| panic!("\n{found}\n"))).collect();
    // About three runs in four keep the premises. With far fewer, the invariants would be checked on little.
    assert!(premises.iter().filter(|premises| premises.elections_safe).count() * 3 > premises.len() * 2);
    assert!(premises.iter().filter(|premises| premises.clocks_compared).count() * 8 > premises.len());
}

#[test]
fn seeds_0_to_150_hold_every_invariant() {
    seeds_pass(0..150);
}

#[test]
fn seeds_150_to_300_hold_every_invariant() {
    seeds_pass(150..300);
}

#[test]
fn scripts_that_once_failed_hold_every_invariant() {
    for (path, script) in crate::files_in("tests/counterexamples") {
        run(&script.lines().map(String::from).collect::<Vec<_>>(), None)
            .unwrap_or_else(|found| panic!("{path}\n{found}\n"));
    }
}

#[test]
fn only_a_corrupted_base_offset_excuses_a_run_from_calming_down() {
    let is_excused = |file: &str, at: u64| {
        let damage = format!("corrupt broker-1 t-0/00000000000000000000.{file} at={at}");
        let script = ["cluster brokers=1", "topic create t index.interval.bytes=1", "produce t size=32"];
        let script = [&script[..], &["produce t size=32", &damage]].concat();
        !run(&script.into_iter().map(String::from).collect::<Vec<_>>(), None).unwrap().base_offsets_intact
    };
    // Each batch has 100 bytes.
    let excused: Vec<_> =
        [0, 7, 8, 16, 99, 100, 107, 108, 200].into_iter().filter(|at| is_excused("log", *at)).collect();
    assert_eq!(excused, [0, 7, 100, 107]);
    assert!(!is_excused("index", 0));
}

/// Each has the seed at which the search for it starts. Any would do, but one that catches the bug saves time.
const PLANTED: [(Bug, Invariant, u64); 20] = [
    (Bug::WinWithoutMajority, Invariant::OneLeaderPerEpoch, 0),
    (Bug::CommitWithoutMajority, Invariant::CommittedMetadataNeverChanges, 13),
    (Bug::DecideSilently, Invariant::ElectionsAreTold, 0),
    (Bug::SkipTruncation, Invariant::ReplicasAgree, 5),
    (Bug::AcknowledgeBeforeReplication, Invariant::AcknowledgedIsKept, 15),
    (Bug::ServeUncommitted, Invariant::ConsumersSeeOnlyCommitted, 0),
    (Bug::ConsumeOutOfOrder, Invariant::ConsumersSeeInOrder, 0),
    (Bug::ForgetSequences, Invariant::IdempotenceHolds, 2),
    (Bug::AssignTwice, Invariant::OneOwnerPerGeneration, 4),
    (Bug::CompactTooMuch, Invariant::CompactionKeepsLastValues, 2),
    (Bug::CommitTooFar, Invariant::NothingIsSkipped, 0),
    (Bug::AbortInOnePartition, Invariant::TransactionsAreAtomic, 2),
    (Bug::ServeOpenTransactions, Invariant::ReadCommittedSeesOnlyCommitted, 2),
    (Bug::HideAbortedTransactions, Invariant::ReadCommittedSeesOnlyCommitted, 2),
    (Bug::CommitOutputWithoutOffsets, Invariant::OutputHasNoInputTwice, 2),
    (Bug::GoOnAfterAbort, Invariant::OutputHasEveryInput, 182),
    (Bug::JumpBeforeTimeouts, Invariant::JumpingChangesNothing, 256),
    (Bug::DeleteOneCheckLate, Invariant::ExplanationsAreTrue, 0),
    (Bug::NeverRejoinIsr, Invariant::Converges, 0),
    (Bug::PanicOnTruncation, Invariant::NoPanic, 2),
];

fn seed_that_catches(bug: Bug, invariant: Invariant, start: u64) -> Option<u64> {
    let mut seeds = (start..300).chain(0..start);
    seeds.find(|seed| run(&generate(*seed), Some(bug)).is_err_and(|found| found.violation.invariant == invariant))
}

#[test]
fn each_checker_catches_its_planted_bug() {
    for (bug, invariant, start) in PLANTED {
        assert!(seed_that_catches(bug, invariant, start).is_some(), "{bug:?} went unnoticed");
    }
}

#[test]
fn a_failure_is_shrunk_to_a_scenario_that_runs() {
    let seed = seed_that_catches(Bug::ServeUncommitted, Invariant::ConsumersSeeOnlyCommitted, 0).unwrap();
    let found = run_seed(seed, Some(Bug::ServeUncommitted)).unwrap_err();
    assert!(found.commands.len() * 2 < generate(seed).len(), "{found}");
    crate::run(&found.to_string());
}
