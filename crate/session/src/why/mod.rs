//! "Why?" Each answer comes from the code that decides, or from the event in which it did, and names the setting
//! that governs it. Only the ledger's repeats and skips are explained in general, as no one event causes them.

mod clients;
mod disk;
mod log;
mod nodes;

use logarium_log::units::Span;
use logarium_node::metadata::is_internal;
use logarium_node::settings::Overrides;
use logarium_sim::Entry;
use logarium_sim::world::{Process, World};

use crate::language::{DEFAULT_PRODUCER, Scope, Subject};
use crate::moment::Moment;
use crate::outcome::{Lever, Reason, Refusal};
use crate::{names, subjects, view};

/// An answer in the making, about a topic and perhaps a client.
struct Explanation<'a> {
    now: &'a Moment,
    world: &'a World,
    topic: &'a str,
    client: Option<&'a Process>,
    reasons: Vec<Reason>,
}

impl<'a> Explanation<'a> {
    fn say(&mut self, text: impl Into<String>, settings: &[&str]) {
        let settings = settings.iter().filter_map(|name| self.lever(name)).collect();
        self.reasons.push(Reason { text: text.into(), settings });
    }

    /// Retells the latest event that passes a test, if one is remembered.
    fn recall(&mut self, test: impl Fn(&Entry) -> bool) -> bool {
        let Some(entry) = self.now.history.latest(test) else { return false };
        let setting = entry.event().and_then(|event| event.setting());
        self.say(format!("{} ago: {entry}", Span(self.world.now.calendar - entry.at)), setting.as_slice());
        true
    }

    fn lever(&self, name: &str) -> Option<Lever> {
        let world = self.world;
        let of = |scope: Scope, overrides: &Overrides, command: String| {
            let setting = scope.setting(name)?;
            Some(Lever {
                name: setting.name,
                value: setting.readable(overrides.get(name).map_or(setting.default, String::as_str)),
                command,
            })
        };
        let client = self.client.and_then(|process| match (process.producer(), process.consumer()) {
            (Some(producer), _) => {
                of(Scope::Producer, &producer.app.settings, format!("producer alter {}", process.name))
            }
            (_, consumer) => of(Scope::Consumer, &consumer?.app.settings, format!("consumer alter {}", process.name)),
        });
        let topic = || {
            let setting = view::topic_settings(world, self.topic).into_iter().find(|setting| setting.name == name)?;
            let command =
                if is_internal(self.topic) { "cluster alter".into() } else { format!("topic alter {}", self.topic) };
            Some(Lever { name: setting.name, value: setting.value, command })
        };
        client.or_else(topic).or_else(|| of(Scope::Cluster, &world.settings.properties, "cluster alter".into()))
    }
}

pub fn explain(now: &Moment, subject: &Subject) -> Result<Vec<Reason>, Refusal> {
    let world = &now.world;
    let mut answer = Explanation { now, world, topic: "", client: None, reasons: Vec::new() };
    match subject {
        Subject::Partition(name, on) | Subject::Segment(name, _, on) | Subject::Record(name, _, on) => {
            answer.topic = &name.topic;
            let copy = subjects::replica(world, name, on)?.ok_or(format!("That broker has no copy of {name}."));
            match subject {
                Subject::Segment(_, base, _) => answer.segment(name, copy?, *base),
                Subject::Record(_, offset, _) => answer.record(name, copy?, *offset),
                _ => answer.partition(name, on.as_ref().and(copy.ok()).and_then(|(process, _)| process.node_id())),
            }
        }
        Subject::Topic(topic) => {
            answer.topic = names::topic(world, topic).map(|_| topic)?;
            answer.topic_bytes();
        }
        Subject::Node(target) => answer.process(&world.processes[names::target(world, target)?]),
        Subject::Producer(name) if name == DEFAULT_PRODUCER && world.pid_named(name).is_none() => {
            answer.say("It has sent nothing yet.", &[])
        }
        Subject::Producer(name) | Subject::Consumer(name, _) => {
            answer.process(&world.processes[names::process(world, name)?])
        }
        Subject::Quorum => answer.quorum(),
        Subject::Group(id, _) => names::group(world, id).map(|()| answer.group(id))?,
        Subject::Ledger => answer.ledger(),
        Subject::Last => match &now.last.error {
            Some(error) if answer.recall(|entry| entry.what.is_trouble()) => {
                answer.say(format!("That was the latest trouble before {error}."), &[])
            }
            Some(error) => answer.say(format!("The cluster answered {error}."), &[]),
            None => answer.say("The latest question was answered without an error.", &[]),
        },
    }
    Ok(answer.reasons)
}
