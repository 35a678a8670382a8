//! Starting each command.

use logarium_log::units::{DAY, Date};
use logarium_node::settings::{Overrides, TopicSettings};
use logarium_node::{NodeId, TopicPartition};

use super::ask::Asking;
use super::limits::{DISKS_ARE_FULL, MAX_STORED_BYTES};
use super::outcome::{Detail, Report};
use super::task::{Status, Task};
use super::{END_OF_CALENDAR, Moment, Refusal, Session, clients, expect, faults, look, names};
use crate::language::{ClusterSpec, Command, MAX_BROKERS, Question, Sight, Target};
use crate::world::{Program, World};

/// The session carries out `mark` and `rewind` itself.
pub(super) fn start(now: &mut Moment, command: &Command) -> Result<Status, Refusal> {
    let world = &mut now.world;
    Ok(match command {
        Command::Cluster(spec) => return start_cluster(world, spec),
        Command::AlterCluster(settings) => alter_cluster(world, settings),
        Command::AddBroker => {
            let id = NodeId(world.brokers().count() as i32 + 1);
            if i64::from(id.0) > MAX_BROKERS {
                return Err(format!("A cluster has at most {MAX_BROKERS} brokers."));
            }
            world.add_node(id);
            Status::Running(Task::ready(world))
        }
        Command::RestartAll => {
            let mut restored = World::restore(&world.save())?;
            (restored.bug, restored.tap, restored.is_live) = (world.bug, world.tap.take(), world.is_live);
            restored.host = world.host;
            *world = restored;
            Status::Running(Task::ready(world))
        }
        Command::Ask(question) => Status::Running(Task::Ask(Box::new(Asking::new(world, question.clone())?))),
        Command::Client(name, command) => clients::start(world, name, command)?,
        Command::Fault(target, fault) => faults::start(world, target, fault)?,
        Command::Heal => {
            world.heal();
            Status::Done(Report::say("No link is cut any more, and nothing is slow."))
        }
        Command::Step { ms, .. } if world.now.calendar + ms > END_OF_CALENDAR => {
            return Err(format!("The calendar ends at {}.", Date(END_OF_CALENDAR)));
        }
        Command::Step { ms, exact } => Status::Running(Task::step(world.now.calendar + ms, *exact)),
        Command::StepNext => Status::Running(Task::StepNext { until: world.now.calendar + 30 * DAY }),
        Command::Look(look) => Status::Done(look::look(now, look)?),
        Command::Expect(subject, checks) => Status::Done(expect::expect(now, subject, checks)?),
        Command::Mark(_) | Command::Rewind(_) => return Err("A run's script has no mark or rewind.".into()),
        Command::Say(caption) => Status::Done(Report { text: caption.clone(), detail: Detail::Caption }),
        Command::View(sight) => Status::Done(Report { text: String::new(), detail: view(world, sight)? }),
        Command::Pause => Status::Done(Report { text: String::new(), detail: Detail::Pause }),
        Command::Button { label, command } => Status::Done(Report {
            text: String::new(),
            detail: Detail::Button { label: label.clone(), runs: command.clone() },
        }),
    })
}

fn start_cluster(old: &mut World, spec: &ClusterSpec) -> Result<Status, Refusal> {
    if old.has_cluster() {
        return Err("The cluster is already running. Change its settings with cluster alter.".into());
    }
    let mut world = World::new(spec.seed.unwrap_or(1), spec.start, spec.properties.clone());
    (world.bug, world.tap) = (old.bug, old.tap.take());
    world.start_cluster(spec.brokers, spec.controllers);
    *old = world;
    Ok(Status::Running(Task::ready(old)))
}

impl Session {
    /// Puts batches from elsewhere into the first partition of a new topic, at their own offsets.
    pub fn import(&mut self, topic: &str, batches: &[u8]) -> Result<(), Refusal> {
        let (world, name) = (&mut self.now.world, TopicPartition::new(topic, 0));
        if world.stored_bytes() + batches.len() as u64 > MAX_STORED_BYTES {
            return Err(DISKS_ARE_FULL.into());
        }
        let (leader, mut outcome) =
            (names::target(world, &Target::Leader(name.clone()))?, Err(logarium_log::Error::OffsetOutOfRange));
        world.turn(leader, |program, ctx| {
            if let Program::Broker(broker) = program {
                outcome = broker.replicas.get_mut(&name).map_or(outcome, |replica| replica.import(ctx, batches));
            }
        });
        (world.is_replayable, self.revision) = (false, self.revision + 1);
        // No checkpoint leads to these records.
        self.timeline = Default::default();
        outcome.map_err(|why| format!("{name} cannot take the records: {why}."))
    }
}

fn view(world: &World, sight: &Sight) -> Result<Detail, Refusal> {
    let file = sight.file.as_ref().map(|(target, path)| {
        let pid = names::node(world, target)?;
        names::file(world, pid, path).map(|_| (world.processes[pid].name.to_string(), path.clone()))
    });
    let (node, path) = file.transpose()?.unzip();
    Ok(Detail::View { panel: sight.panel.into(), node, path, offset: sight.offset })
}

/// Kafka lets the defaults for topics change through the metadata log. For the other settings it needs a restart,
/// which is left out here.
fn alter_cluster(world: &mut World, settings: &Overrides) -> Status {
    let is_dynamic = |name: &String| TopicSettings::table().iter().any(|setting| setting.broker_name == name);
    let (dynamic, fixed): (Overrides, _) = settings.clone().into_iter().partition(|(name, _)| is_dynamic(name));
    world.change_properties(fixed);
    match Asking::new(world, Question::AlterDefaults(dynamic.clone())) {
        Ok(asking) if !dynamic.is_empty() => Status::Running(Task::Ask(Box::new(asking))),
        _ => Status::Done(Report::say("Every node has the new settings.")),
    }
}
