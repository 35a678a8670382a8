//! Settings as people have them: a `.properties` file, or what `kafka-configs --describe` or `kafka-topics --describe`
//! prints. They become a script, which ends by naming whatever it had to leave out.

use logarium_node::metadata::is_internal;

use super::settings::{COARSE, plain_value};
use super::{DEFAULT_PRODUCER, Scope, quoted, values};

/// A topic, or with no name the cluster and its clients.
#[derive(Default)]
struct Section {
    topic: Option<String>,
    shape: String,
    settings: Vec<(String, String)>,
}

fn pair(text: &str) -> Option<(String, String)> {
    let (name, value) = text.split_once(['=', ':'])?;
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    is_name(name.trim()).then(|| (name.trim().to_ascii_lowercase(), value.trim().trim_matches(['"', '\'']).into()))
}

/// As in `a=1,cleanup.policy=compact,delete,b=2`, where a comma may also be part of a value.
fn listed(text: &str) -> Vec<(String, String)> {
    let mut settings: Vec<(String, String)> = Vec::new();
    for part in text.split(',') {
        match (pair(part).filter(|_| part.contains('=')), settings.last_mut()) {
            (Some(setting), _) => settings.push(setting),
            (None, Some((_, value))) => *value += &format!(",{}", part.trim()),
            (None, None) => {}
        }
    }
    settings
}

fn after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    line.split_once(label)?.1.split_whitespace().next()
}

/// `None` unless every line is of one of the three kinds.
fn sections(text: &str) -> Option<Vec<Section>> {
    let mut sections = vec![Section::default()];
    let text = text.replace("\r\n", "\n").replace("\\\n", "");
    for line in text.split(['\n', '\r']).map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')) {
        let is_prompt = line.starts_with('$') || line.contains("--describe");
        if line.is_empty()
            || line.starts_with(['#', '!'])
            || is_prompt
            || (line.starts_with("Topic:") && line.contains("Leader:"))
        {
            continue;
        }
        if line.starts_with("Topic:") {
            let (partitions, replicas) = (after(line, "PartitionCount:")?, after(line, "ReplicationFactor:")?);
            let settings = listed(line.split_once("Configs:").map_or("", |(_, list)| list));
            sections.push(Section {
                topic: Some(after(line, "Topic:")?.into()),
                shape: format!(" partitions={partitions} replicas={replicas}"),
                settings,
            });
        } else if line.to_ascii_lowercase().contains("configs for ") && line.contains(" are") {
            let topic = after(line, "for topic ").map(|name| name.trim_matches('\'').into());
            sections.push(Section {
                topic,
                settings: listed(line.split_once(" are")?.1.trim_start_matches(':')),
                ..Section::default()
            });
        } else {
            let setting = pair(line.split(" sensitive=").next()?)?;
            sections.last_mut()?.settings.push(setting);
        }
    }
    sections.retain(|section| section.topic.is_some() || !section.settings.is_empty());
    Some(sections).filter(|sections| !sections.is_empty())
}

/// `None` if the text is not settings. `topics` are those that exist, or `None` before there is a cluster.
pub fn script_for_settings(text: &str, topics: Option<Vec<String>>) -> Option<String> {
    let (mut lines, mut left_out) = (Vec::<String>::new(), Vec::new());
    let (mut has_cluster, mut topics) = (topics.is_some(), topics.unwrap_or_default());
    for Section { topic, shape, settings } in sections(text)? {
        let scopes: &[Scope] =
            if topic.is_some() { &[Scope::Topic] } else { &[Scope::Cluster, Scope::Producer, Scope::Consumer] };
        let mut options = [String::new(), String::new(), String::new()];
        for (at, (name, value)) in settings.iter().enumerate() {
            let fits = |scope: &Scope| scope.setting(name).is_some_and(|setting| plain_value(setting, value).is_ok());
            let is_coarse =
                topic.is_none() && COARSE.iter().any(|(coarse, ..)| coarse == name) && values::whole(value).is_some();
            // Brokers and producers both have compression.type.
            let is_producers = settings.iter().any(|(name, _)| name == "acks" || name == "bootstrap.servers")
                && fits(&Scope::Producer)
                && topic.is_none();
            match if is_producers { Some(1) } else { scopes.iter().position(fits).or(is_coarse.then_some(0)) } {
                // As in Java, the last of two wins.
                _ if settings[at + 1..].iter().any(|(later, _)| later == name) => {}
                _ if value == "null" => {}
                _ if name == "transactional.id" => {
                    left_out.push(format!("{name}, which belongs on a producer add line"))
                }
                _ if name == "group.id" && topic.is_none() => options[2] += &format!(" group={}", quoted(value)),
                Some(place) if !value.is_empty() => options[place] += &format!(" {name}={}", value.replace(' ', "")),
                _ if scopes.iter().any(|scope| scope.setting(name).is_some()) => {
                    left_out.push(format!("the value {} of {name}", quoted(value)))
                }
                _ => left_out.push(name.clone()),
            }
        }
        let [own, producers, consumers] = options;
        match topic {
            Some(topic) if is_internal(&topic) => left_out.push(logarium_log::units::Harmless(&topic).to_string()),
            Some(topic) if topics.contains(&topic) => {
                lines.extend((!own.is_empty()).then(|| format!("topic alter {topic}{own}")))
            }
            Some(topic) => {
                lines.push(format!("topic create {topic}{shape}{own}"));
                topics.push(topic);
            }
            None => lines
                .extend((!own.is_empty()).then(|| format!("cluster{}{own}", if has_cluster { " alter" } else { "" }))),
        }
        lines.extend((!producers.is_empty()).then(|| format!("producer alter {DEFAULT_PRODUCER}{producers}")));
        left_out.extend(
            (!consumers.is_empty()).then(|| format!("and these, which belong on a consumer add line:{consumers}")),
        );
        has_cluster |= !lines.is_empty();
    }
    let note = format!("Not modelled, so left out: {}.", left_out.join(", "));
    lines
        .extend((!left_out.is_empty()).then(|| format!("say {}", logarium_log::units::Literal(Some(note.as_bytes())))));
    Some(lines.join("\n"))
}
