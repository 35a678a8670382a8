//! "Why?" Each answer comes from the code that decides, or from the event in which it did, and names the setting
//! that governs it. Only the ledger's repeats and skips are explained in general, as no one event causes them.

mod claims;
mod compaction;
mod consumers;
mod disk;
mod groups;
mod lag;
mod log;
mod nodes;
mod partitions;
mod producers;
mod real_clients;
mod transactions;

use logarium_log::collections::Set;
use logarium_log::units::Span;
use logarium_node::Event;
use logarium_node::message::error_name;
use logarium_node::metadata::is_internal;
use logarium_node::settings::Overrides;
use logarium_sim::Entry;
use logarium_sim::world::{Process, World};

use crate::language::{DEFAULT_PRODUCER, METRICS, Scope, Subject};
use crate::moment::Moment;
use crate::outcome::{Lever, Reason, Refusal};
use crate::{names, subjects, view};

pub(crate) use claims::{Claim, When};

/// How many of a client's partitions are explained.
const MAX_PARTITIONS: usize = 6;

/// An answer in the making, about a topic and perhaps a client.
struct Explanation<'a> {
    now: &'a Moment,
    world: &'a World,
    topic: &'a str,
    client: Option<&'a Process>,
    reasons: Vec<Reason>,
    claims: Vec<Claim>,
}

impl<'a> Explanation<'a> {
    fn say(&mut self, text: impl Into<String>, settings: &[&str]) {
        let settings = settings.iter().filter_map(|name| self.lever(name)).collect();
        self.reasons.push(Reason { text: text.into(), settings });
    }

    /// Like `say`, with the settings that the text names.
    fn say_naming(&mut self, text: String) {
        let words = text.split([' ', '=', ',', ':']).map(|word| word.trim_end_matches('.'));
        let names = Set::from_iter(words.filter(|word| word.contains('.'))).into_vec();
        self.say(text.clone(), &names);
    }

    /// Retells the latest event that passes a test, if one is remembered.
    fn recall(&mut self, test: impl Fn(&Entry) -> bool) -> bool {
        let Some(entry) = self.now.history.latest(test) else { return false };
        // Its settings are those of the topic and the client that it happened to.
        let (topic, client) = (self.topic, self.client);
        self.topic = entry.event().and_then(Event::topic).unwrap_or(topic);
        let source = self.world.pid_named(&entry.source).map(|pid| &self.world.processes[pid]);
        self.client = source.filter(|source| source.node_id().is_none()).or(client);
        let settings = entry.event().map(Event::settings).unwrap_or_default();
        self.say(format!("{} ago: {entry}", Span(self.world.now.calendar - entry.at)), &settings);
        self.topic = topic;
        self.client = client;
        true
    }

    fn recall_own(&mut self, process: &Process, test: impl Fn(&Event) -> bool) -> bool {
        self.recall(|entry| entry.source == process.name && entry.event().is_some_and(&test))
    }

    /// Says so if `setting` asks for more partitions than an internal topic may have. Returns whether it does.
    fn blame_partition_limit(&mut self, topic: &str, partitions: i64, setting: &str) -> bool {
        let limit = logarium_node::controller::MAX_PARTITIONS;
        let is_past = partitions > limit as i64 && !self.world.metadata.topics.contains_key(topic);
        if is_past {
            let text = format!(
                "It has no coordinator: {topic} cannot be created with {partitions} partitions. Logarium's limit is {limit}."
            );
            self.say(text, &[setting]);
        }
        is_past
    }

    /// An error that a client got has its event. For any other, the command's own answer has named the cause.
    fn last_error(&mut self, name: &str) {
        let asked_at = self.now.last_began_at;
        let is_told = self.recall(|entry| {
            let error = match entry.event() {
                Some(Event::SendFailed { failure, .. }) => failure.error,
                Some(Event::ConsumerError { error, .. }) => *error,
                _ => return false,
            };
            entry.at >= asked_at && error_name(error) == name
        });
        if !is_told {
            self.say_naming(self.now.last_text.clone());
        }
    }

    fn metric(&mut self, name: &str) {
        let now = self.world.now.calendar;
        match view::latest_metric_cause(self.now, name) {
            Some(cause) => self
                .say(format!("The latest that bears on {name} was {} ago: {}", Span(now - cause.at), cause.text), &[]),
            None => self.say(format!("Nothing has moved {name}."), &[]),
        }
    }

    fn lever(&self, name: &str) -> Option<Lever> {
        // A client keeps the one that it was added with.
        if name == "transactional.id" {
            return None;
        }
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
            (_, consumer) => {
                let app = &consumer?.app;
                of(Scope::Consumer, &app.settings, format!("consumer alter {}", process.name)).or_else(|| {
                    of(Scope::Producer, &app.processor.as_ref()?.settings, format!("processor alter {}", process.name))
                })
            }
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
    explain_with_claims(now, subject).map(|(reasons, _)| reasons)
}

pub(crate) fn explain_with_claims(now: &Moment, subject: &Subject) -> Result<(Vec<Reason>, Vec<Claim>), Refusal> {
    let world = &now.world;
    let mut answer = Explanation { now, world, topic: "", client: None, reasons: Vec::new(), claims: Vec::new() };
    match subject {
        Subject::Partition(name, on) | Subject::Segment(name, _, on) | Subject::Record(name, _, on) => {
            answer.topic = &name.topic;
            let copy = subjects::replica(world, name, on)?.ok_or(format!("That broker has no copy of {name}."));
            match subject {
                Subject::Segment(_, base, _) => answer.segment(name, copy?, *base),
                Subject::Record(_, offset, _) => answer.record(name, copy?, *offset),
                _ => {
                    let copy = copy.ok();
                    answer.partition(name, on.as_ref().and(copy).and_then(|(process, _)| process.node_id()));
                    if let Some(copy) = copy {
                        answer.last_stable_offset(name, copy);
                        answer.oldest_segment(name, copy);
                    }
                }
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
        Subject::Group(id, _) => {
            names::group(world, id)?;
            answer.group(id);
            answer.lag(id);
        }
        Subject::Transaction(id) => {
            names::transaction(world, id)?;
            answer.transaction(id);
        }
        Subject::Ledger => answer.ledger(),
        Subject::Metrics(name) => answer.metric(name.unwrap_or(METRICS[0])),
        Subject::Last => match &now.last.error {
            Some(error) => answer.last_error(error),
            None => answer.say("The latest question was answered without an error.", &[]),
        },
    }
    Ok((answer.reasons, answer.claims))
}
