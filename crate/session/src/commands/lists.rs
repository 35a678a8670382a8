//! Commands that list all there is of a kind, a line for each.

use logarium_log::units::Literal;
use logarium_node::NodeId;
use logarium_sim::world::{Process, World};

fn lines_or(none: &str, lines: Vec<String>) -> String {
    if lines.is_empty() { none.into() } else { lines.join("\n") }
}

pub(super) fn metadata(world: &World) -> String {
    let brokers = world.metadata.brokers.values().map(|broker| {
        let rack = broker.rack.as_ref().map(|rack| format!(" rack={rack}")).unwrap_or_default();
        format!("{} {}{rack}", broker.id, if broker.fenced { "fenced" } else { "unfenced" })
    });
    let partitions = world.metadata.partitions().map(|(name, state)| {
        let [leader, replicas, isr] = [state.leader.as_slice(), &state.replicas, &state.isr].map(NodeId::list);
        format!("{name} leader={leader} replicas={replicas} isr={isr}")
    });
    let remotes = world
        .processes
        .iter()
        .filter(|process| process.remote().is_some())
        .map(|process| format!("{} is a real client", process.name));
    brokers.chain(partitions).chain(remotes).collect::<Vec<_>>().join("\n")
}

pub(super) fn topics(world: &World) -> String {
    let lines = world.metadata.topics.iter().map(|(name, topic)| {
        let logs = world.partitions_of(name).filter_map(|partition| world.reference_log(&partition));
        let bytes = logs.map(|(_, log)| log.size()).sum::<u64>() * world.settings.scale_of(name);
        let replicas = topic.partitions.first().map_or(0, |first| first.replicas.len());
        format!("{name} partitions={} replicas={replicas} bytes={bytes}", topic.partitions.len())
    });
    lines_or("There is no topic.", lines.collect())
}

pub(super) fn groups(world: &World) -> String {
    let lines = world.group_names().into_iter().map(|id| {
        let Some(group) = world.group(id) else {
            return format!("{} state={}", word(id), world.group_state(id).unwrap_or("none"));
        };
        let protocol = if group.uses_consumer_protocol() { "consumer" } else { "classic" };
        let lag: i64 = world.group_partitions(id).iter().map(|name| world.lag(id, name)).sum();
        let (state, members) = (group.state_name(), group.members().count());
        format!("{} state={state} protocol={protocol} members={members} lag={lag}", word(id))
    });
    lines_or("There is no group.", lines.collect())
}

pub(super) fn clients(world: &World) -> String {
    let lines = world.named_processes().filter(|process| process.node_id().is_none()).map(client);
    lines_or("There is no client.", lines.collect())
}

fn client(process: &Process) -> String {
    let head = format!("{} state={}", process.name, process.state_name());
    let in_group = |group: Option<&str>| group.map(|id| format!(" group={}", word(id))).unwrap_or_default();
    if let Some(remote) = process.remote() {
        let group = in_group(remote.membership.as_ref().map(|membership| membership.group.as_str()));
        let (id, connections, acked, received) =
            (word(&remote.client_id), remote.sockets, remote.acked, remote.received);
        return format!("{head} client.id={id} connections={connections} acked={acked} received={received}{group}");
    }
    match (process.producer(), process.consumer()) {
        (Some(producer), _) => format!("{head} acked={}", producer.app.acked),
        (_, Some(consumer)) => {
            format!("{head} received={}{}", consumer.app.received, in_group(consumer.app.group.as_deref()))
        }
        _ => head,
    }
}

/// Anything but a plain word is in quotes, so that it stays on its line.
fn word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if is_plain { text.into() } else { Literal(Some(text.as_bytes())).to_string() }
}
