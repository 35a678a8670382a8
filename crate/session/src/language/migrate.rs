//! The migration of a link's script from the engine that first wrote format 1. That engine took some settings that Kafka
//! refuses together, and a script with a refused line does not run. So each such line is given the nearest valid value.

use logarium_log::collections::Map;
use logarium_node::settings::{
    Conflict, Overrides, ProducerSettings, TopicSettings, has_zero_default_retention, server_conflict, with_changes,
};

use super::words::split;
use super::{ClientCommand, Command, Question, Scope, parse};

/// No line can have more conflicts than this.
const MAX_CHANGES: usize = 16;

/// The settings that the lines so far have given the cluster, each topic and each producer.
#[derive(Default)]
struct Given {
    cluster: Overrides,
    topics: Map<String, Overrides>,
    producers: Map<String, Overrides>,
}

impl Given {
    /// Takes in a command, unless it needs a change first. Then it returns that change.
    fn take(&mut self, command: &Command) -> Option<(Scope, &'static str, i64)> {
        let cluster = self.cluster.clone();
        let (scope, own, changes) = match command {
            Command::Cluster(spec) => (Scope::Cluster, &mut self.cluster, &spec.properties),
            Command::AlterCluster(settings) => (Scope::Cluster, &mut self.cluster, settings),
            Command::Ask(
                Question::CreateTopic { topic, settings, .. } | Question::AlterTopic { topic, settings, .. },
            ) => (Scope::Topic, self.topics.entry(topic.clone()).or_default(), settings),
            Command::Client(
                name,
                ClientCommand::AddProducer { settings, .. } | ClientCommand::AlterProducer { settings, .. },
            ) => (Scope::Producer, self.producers.entry(name.clone()).or_default(), settings),
            Command::Ask(Question::DeleteTopic(topic)) => {
                self.topics.remove(topic);
                return None;
            }
            _ => return None,
        };
        let merged = with_changes(own, changes);
        let change = match scope {
            Scope::Cluster if has_zero_default_retention(&merged) => Some(("log.retention.ms", 1)),
            Scope::Cluster => server_conflict(&merged).map(Conflict::remedy),
            Scope::Topic => {
                let topic =
                    TopicSettings::resolve(&|setting| merged.get(setting.name).or(cluster.get(setting.broker_name)));
                topic.conflict().map(Conflict::remedy)
            }
            _ => ProducerSettings::from(&merged).conflict().map(Conflict::remedy),
        };
        if change.is_none() {
            *own = merged;
        }
        change.map(|(name, value)| (scope, name, value))
    }
}

/// The line with `name=value` in place of any other spelling of that setting.
fn with_setting(line: &str, scope: Scope, name: &str, value: i64) -> String {
    let own_name = |spelling: &str| scope.setting(spelling).map(|setting| setting.name);
    let words = split(line).unwrap_or_default();
    let others = words.iter().filter(|word| own_name(word.name) != own_name(name));
    let mut texts: Vec<_> = others.map(|word| line[word.span.0..word.span.1].to_string()).collect();
    texts.push(format!("{name}={value}"));
    texts.join(" ")
}

pub fn without_conflicts(script: &str) -> String {
    let mut given = Given::default();
    let lines = script.split('\n').map(|line| {
        let mut line = line.to_string();
        for _ in 0..MAX_CHANGES {
            let parsed = parse(&line).ok().and_then(|mut lines| lines.pop());
            let Some((scope, name, value)) = parsed.and_then(|parsed| given.take(&parsed.command)) else { break };
            line = with_setting(&line, scope, name, value);
        }
        line
    });
    lines.collect::<Vec<_>>().join("\n")
}
