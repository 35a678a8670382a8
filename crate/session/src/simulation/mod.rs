//! Simulation testing. A seed picks a cluster, a workload and faults. Safety is checked after every command; then
//! everything is healed, and the cluster must converge. A failing script is shrunk to the lines that matter.

mod clocks;
mod convergence;
mod damage;
pub mod exercise;
mod explanations;
mod generate;
mod generate_racks;
mod generate_transactions;
mod replicas;
mod safety;
mod what_if;

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use logarium_node::Bug;
use logarium_sim::world::Recorder;

use crate::Session;
use safety::Checker;

pub use generate::{generate, has_transactions};

/// No command of a generated script needs nearly this many events.
const MAX_EVENTS_PER_COMMAND: u64 = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    OneLeaderPerEpoch,
    CommittedMetadataNeverChanges,
    ElectionsAreTold,
    ReplicasAgree,
    AcknowledgedIsKept,
    ConsumersSeeOnlyCommitted,
    ConsumersSeeInOrder,
    IdempotenceHolds,
    OneOwnerPerGeneration,
    CompactionKeepsLastValues,
    NothingIsSkipped,
    TransactionsAreAtomic,
    ReadCommittedSeesOnlyCommitted,
    OutputHasNoInputTwice,
    OutputHasEveryInput,
    JumpingChangesNothing,
    ExplanationsAreTrue,
    NoPanic,
    Converges,
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub invariant: Invariant,
    pub detail: String,
}

fn require(holds: bool, invariant: Invariant, detail: impl FnOnce() -> String) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(Violation { invariant, detail: detail() }) }
}

/// A violation, and the commands that ran up to it. It prints as a scenario that the playground opens.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub violation: Violation,
    pub commands: Vec<String>,
}

impl Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Violation { invariant, detail } = &self.violation;
        write!(f, "# {invariant:?}: {}\n{}", detail.replace('\n', " "), self.commands.join("\n"))
    }
}

/// Which invariants a run that passed was held to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Premises {
    /// No file was corrupted and no controller wiped. Without this, only panics and spinning count.
    pub files_intact: bool,
    /// No batch had its base offset corrupted. Without this, only panics count.
    pub base_offsets_intact: bool,
    /// No unclean election chose a replica that may lack committed records.
    pub elections_safe: bool,
    /// Under its faults it came to rest, and `step` was compared with `step exact`.
    pub clocks_compared: bool,
}

struct Run {
    session: Session,
    checker: Checker,
    commands: Vec<String>,
}

impl Run {
    fn command(&mut self, line: &str) -> Result<(), Violation> {
        self.commands.push(line.into());
        self.checker.base_offset_damaged |= damage::corrupts_a_base_offset(self.session.world(), line);
        self.session.submit(line, false).ok();
        let progress = self.session.resume(MAX_EVENTS_PER_COMMAND);
        require(progress.done, Invariant::Converges, || format!("{line} does not end"))?;
        // A line may name a leader while there is none. It is refused, and changes nothing.
        if progress.outcomes.is_empty() {
            self.commands.pop();
        }
        self.checker.check(&mut self.session.now.world, line)
    }

    fn all(&mut self, script: &[String], compares_clocks: bool) -> Result<(), Violation> {
        script.iter().try_for_each(|line| self.command(line))?;
        if self.checker.premises().files_intact {
            explanations::check_figures(&self.session.now)?;
            self.checker.clocks_compared = compares_clocks && clocks::compare(&self.session.now)?;
        }
        convergence::heal_and_check(self)
    }
}

pub fn run(script: &[String], bug: Option<Bug>) -> Result<Premises, Counterexample> {
    run_checking(script, bug, true)
}

fn run_checking(script: &[String], bug: Option<Bug>, compares_clocks: bool) -> Result<Premises, Counterexample> {
    let mut run = Run { session: Session::new(None), checker: Checker::default(), commands: Vec::new() };
    run.session.now.world.bug = bug;
    run.session.now.world.recorder = Some(Recorder::default());
    let outcome = catch_unwind(AssertUnwindSafe(|| run.all(script, compares_clocks))).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Violation { invariant: Invariant::NoPanic, detail: message.unwrap_or("panic").into() })
    });
    outcome.map(|()| run.checker.premises()).map_err(|violation| Counterexample { violation, commands: run.commands })
}

pub fn run_seed(seed: u64, bug: Option<Bug>) -> Result<Premises, Counterexample> {
    let script = generate(seed);
    // Exact time costs several times what the rest of a run does.
    run_checking(&script, bug, seed.is_multiple_of(4)).map_err(|found| shrink(script, found, bug))
}

/// Drops ever smaller stretches of the script, as long as the same invariant still fails. The `cluster` line stays,
/// and so does the line without which a transaction may rightly hang.
fn shrink(mut script: Vec<String>, mut found: Counterexample, bug: Option<Bug>) -> Counterexample {
    for length in [16, 8, 4, 2, 1, 1] {
        let mut at = 1;
        while at < script.len() {
            let end = (at + length).min(script.len());
            let shorter = [&script[..at], &script[end..]].concat();
            let is_needed = script[at..end].iter().any(|line| line == generate_transactions::KEEP_MARKERS);
            match run(&shorter, bug) {
                Err(again) if again.violation.invariant == found.violation.invariant && !is_needed => {
                    (script, found) = (shorter, again)
                }
                _ => at += length,
            }
        }
    }
    found
}
