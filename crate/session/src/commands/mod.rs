//! Carrying out each command on a moment. A command either is done at once or becomes a task, which runs the clock
//! until it has its answer.

mod answers;
mod ask;
mod clients;
mod consumers;
pub(crate) mod expect;
mod faults;
mod highlight;
pub(crate) mod limits;
mod lists;
mod look;
pub(crate) mod producers;
mod requests;
pub(crate) mod running;
pub(crate) mod task;
mod throttles;
mod transactions;

use logarium_log::units::{DAY, Date};
use logarium_node::NodeId;
use logarium_node::settings::throttles::THROTTLE_RATES;
use logarium_node::settings::{
    Overrides, RACKS, TopicSettings, UNSET, has_zero_default_retention, server_conflict, with_changes,
};
use logarium_sim::world::World;

use crate::language::{ClusterSpec, Command, MAX_BROKERS, Question, ViewRequest};
use crate::moment::Moment;
use crate::names;
use crate::outcome::{Detail, Refusal, Report};
use ask::Asking;
use task::{Status, Task};

/// About the year 9900, so that a date always has four digits.
pub(crate) const END_OF_CALENDAR: i64 = 250_000_000_000_000;

/// The session carries out `mark` and `rewind` itself.
pub(crate) fn start(now: &mut Moment, command: &Command) -> Result<Status, Refusal> {
    let world = &mut now.world;
    Ok(match command {
        Command::Cluster(spec) => return start_cluster(world, spec),
        Command::AlterCluster(settings) => alter_cluster(world, settings)?,
        Command::AddBroker(rack) => {
            let id = NodeId(world.brokers().count() as i32 + 1);
            if i64::from(id.0) > MAX_BROKERS {
                return Err(format!("A cluster has at most {MAX_BROKERS} brokers."));
            }
            if let Some(rack) = rack {
                let mut racks: Vec<_> = world.brokers().map(|id| world.settings.rack_of(id).unwrap_or("")).collect();
                racks.push(rack);
                world.change_properties(Overrides::from_iter([(RACKS.into(), racks.join(","))]));
            }
            world.add_node(id);
            Status::Running(Task::ready(world))
        }
        Command::RestartAll => {
            let mut restored = World::restore(&world.save())?;
            restored.bug = world.bug;
            restored.recorder = world.recorder.take();
            restored.is_real_time = world.is_real_time;
            restored.host = world.host;
            restored.counts = world.counts;
            *world = restored;
            Status::Running(Task::ready(world))
        }
        Command::Ask(Question::AlterBrokers(Some(_), settings)) if !settings.keys().all(|name| is_dynamic(name)) => {
            return Err("One broker takes only throttles and defaults for topics. Use cluster alter.".into());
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
        Command::Step { ms, exact, .. } => Status::Running(Task::step(world.now.calendar + ms, *exact)),
        Command::StepNext => Status::Running(Task::StepNext { until: world.now.calendar + 30 * DAY }),
        Command::Look(look) => Status::Done(look::look(now, look)?),
        Command::Expect(subject, checks) => Status::Done(expect::expect(now, subject, checks)?),
        Command::Mark(_) | Command::Rewind(_) => return Err("A run's script has no mark or rewind.".into()),
        Command::Present { text, detail } => Status::Done(Report { text: text.clone(), detail: detail.clone() }),
        Command::View(request) => Status::Done(Report { text: String::new(), detail: view(world, request)? }),
        Command::Pause => Status::Done(Report { text: String::new(), detail: Detail::Pause }),
        Command::Tool => {
            let detail = Detail::Tool { error: None, ran: String::new(), awaits_input: false };
            Status::Done(Report { text: String::new(), detail })
        }
        Command::Highlight(wanted) => Status::Done(highlight::highlight(now, wanted)?),
        Command::Goal { label, check, subject, checks } => {
            let shortfall = expect::shortfall(now, subject, checks);
            let detail = Detail::Goal { label: label.clone(), check: check.clone(), holds: shortfall.is_none() };
            let text = shortfall.map_or("It is reached.".into(), |why| format!("Not yet. {why}"));
            Status::Done(Report { text, detail })
        }
    })
}

fn start_cluster(old: &mut World, spec: &ClusterSpec) -> Result<Status, Refusal> {
    if old.has_cluster() {
        return Err("The cluster is already running. Change its settings with cluster alter.".into());
    }
    check_properties(&spec.properties)?;
    if let Some(rate) = THROTTLE_RATES.iter().find(|rate| spec.properties.contains_key(rate.name)) {
        return Err(format!("As in Kafka, {} can be set only on a running cluster. Use cluster alter.", rate.name));
    }
    let mut world = World::new(spec.seed.unwrap_or(1), spec.start, spec.properties.clone());
    world.bug = old.bug;
    world.recorder = old.recorder.take();
    world.tap.hears_everything = old.tap.hears_everything;
    world.start_cluster(spec.brokers, spec.controllers);
    *old = world;
    Ok(Status::Running(Task::ready(old)))
}

/// Refuses what would keep a Kafka broker from starting.
fn check_properties(properties: &Overrides) -> Result<(), Refusal> {
    if has_zero_default_retention(properties) {
        return Err("log.retention.ms must be -1 or at least 1. Only a topic's own retention.ms may be 0.".into());
    }
    server_conflict(properties).map_or(Ok(()), |conflict| Err(conflict.to_string()))
}

fn view(world: &World, request: &ViewRequest) -> Result<Detail, Refusal> {
    let file = request.file.as_ref().map(|(target, path)| {
        let pid = names::node(world, target)?;
        names::file(world, pid, path).map(|_| (world.processes[pid].name.to_string(), path.clone()))
    });
    let (node, path) = file.transpose()?.unzip();
    Ok(Detail::View { panel: request.panel.into(), topic: request.topic.clone(), node, path, offset: request.offset })
}

/// Kafka lets these change through the metadata log.
fn is_dynamic(name: &str) -> bool {
    TopicSettings::table().iter().chain(&THROTTLE_RATES).any(|setting| setting.broker_name == name)
}

/// For a setting that is not dynamic Kafka needs a restart, which is left out here.
fn alter_cluster(world: &mut World, settings: &Overrides) -> Result<Status, Refusal> {
    let in_effect = with_changes(&world.settings.properties, &world.metadata.cluster_config);
    check_properties(&with_changes(&in_effect, settings))?;
    let (dynamic, mut fixed): (Overrides, Overrides) =
        settings.clone().into_iter().partition(|(name, _)| is_dynamic(name));
    // Otherwise a value from the `cluster` line would show through.
    fixed.extend(dynamic.clone().into_iter().filter(|(_, value)| value == UNSET));
    world.change_properties(fixed);
    Ok(match Asking::new(world, Question::AlterBrokers(None, dynamic.clone())) {
        Ok(asking) if !dynamic.is_empty() => Status::Running(Task::Ask(Box::new(asking))),
        _ => Status::Done(Report::say("Every node has the new settings.")),
    })
}
