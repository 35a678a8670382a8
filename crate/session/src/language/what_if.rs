//! The same script with one setting changed.

use super::words::split;
use super::{ClientCommand, Command, DEFAULT_PRODUCER, Question, Scope, parse, quoted};

/// `change` is one `name=value`. It goes to every producer, topic or consumer, whichever has such a setting, or else to
/// the cluster.
pub fn what_if(script: &str, change: &str) -> Result<String, String> {
    let words = split(change).map_err(|(_, why)| why)?;
    let ([word], false) = (&words[..], change.contains(['\n', '\r'])) else {
        return Err("Give one setting, such as acks=all.".into());
    };
    let name = word.name.to_ascii_lowercase();
    let scope = match name.as_str() {
        "partitions" | "replicas" => Some(Scope::Topic),
        "partitioner" => Some(Scope::Producer),
        "process" | "guarantee" => Some(Scope::Consumer),
        "brokers" | "racks" | "controllers" | "seed" => Some(Scope::Cluster),
        _ => Scope::ALL.into_iter().find(|scope| scope.setting(&name).is_some()),
    };
    let scope = scope.ok_or_else(|| {
        format!("{} is not a setting that Logarium models. Give one such as acks=all.", quoted(change))
    })?;
    let (mut lines, mut has_changed, mut has_default) = (Vec::new(), false, false);
    for line in parse(script).map_err(|error| error.message)? {
        let (owner, is_new) = match &line.command {
            Command::Cluster(_) => (Some(Scope::Cluster), true),
            Command::AlterCluster(_) => (Some(Scope::Cluster), false),
            Command::Ask(Question::CreateTopic { .. }) => (Some(Scope::Topic), true),
            Command::Ask(Question::AlterTopic { .. }) => (Some(Scope::Topic), false),
            Command::Client(_, ClientCommand::AddProducer { .. }) => (Some(Scope::Producer), true),
            Command::Client(_, ClientCommand::AlterProducer { .. }) => (Some(Scope::Producer), false),
            Command::Client(_, ClientCommand::AddConsumer(app)) => match (name.as_str(), &app.processor) {
                ("guarantee", None) | ("enable.auto.commit" | "transactional.id", Some(_)) => (None, false),
                (_, Some(_)) if scope == Scope::Producer => (Some(Scope::Producer), true),
                _ => (Some(Scope::Consumer), true),
            },
            Command::Client(_, ClientCommand::AlterConsumer { .. }) => (Some(Scope::Consumer), false),
            _ => (None, false),
        };
        // The built-in producer has no line of its own to change.
        if matches!(&line.command, Command::Client(client, _) if client == DEFAULT_PRODUCER)
            && !std::mem::replace(&mut has_default, true)
            && scope == Scope::Producer
            && !is_new
        {
            lines.push(format!("producer alter {DEFAULT_PRODUCER} {change}"));
            has_changed = true;
        }
        let old = split(&line.text).unwrap_or_default().into_iter().find(|word| word.name.eq_ignore_ascii_case(&name));
        let span = old
            .map(|word| word.span)
            .or(is_new.then_some((line.text.len(), line.text.len())))
            .filter(|_| owner == Some(scope));
        has_changed |= span.is_some();
        lines.push(span.map_or(line.text.to_string(), |(start, end)| {
            format!("{} {change}{}", line.text[..start].trim_end(), &line.text[end..])
        }));
    }
    if has_changed { Ok(lines.join("\n")) } else { Err(format!("Nothing in this run has the setting {name}.")) }
}
