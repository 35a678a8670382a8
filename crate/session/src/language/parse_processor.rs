//! From the words of a line to a command for a processor, which has both a consumer and a producer.

use logarium_node::settings::{Acks, ConsumerSettings, Overrides, ProducerSettings, with_changes};
use logarium_node::workload::{ConsumerApp, Guarantee, ProcessorApp};

use super::arguments::Arguments;
use super::parse_clients::{client_head, topic_list};
use super::settings::Scope;
use super::values::{self, choice, duration};
use super::*;

pub(super) fn processor(args: &mut Arguments) -> Result<Command, Problem> {
    let (name, is_new) = client_head(args, "a processor")?;
    let process_ms = args.option("process", duration)?;
    if !is_new {
        let (settings, of_producer) = settings(args)?;
        return Ok(Command::Client(
            name,
            ClientCommand::AlterConsumer { process_ms, settings, output_settings: Some(of_producer) },
        ));
    }
    let topics = topic_list(args, "from")?;
    let to = args.required("to", values::topic)?;
    args.mention(Named::Topic(to.clone()));
    if topics.iter().any(|from| **from == to) {
        return Err((args.column, "It would read its own output for ever. Give to= another topic.".into()));
    }
    let group = args.required("group", values::group)?;
    let guarantee = args.option("guarantee", choice(&Guarantee::NAMES))?.unwrap_or(Guarantee::AtLeastOnce);
    let (of_consumer, of_producer) = settings(args)?;
    let (consumer_defaults, producer_defaults) = defaults(&name, guarantee);
    let processor = ProcessorApp { to: to.into(), guarantee, settings: with_changes(&producer_defaults, &of_producer) };
    let settings = with_changes(&consumer_defaults, &of_consumer);
    ProducerSettings::checked(&processor.settings).map_err(|why| (args.column, why + "."))?;
    ConsumerSettings::checked(&settings).map_err(|why| (args.column, why + "."))?;
    let app = ConsumerApp {
        topics,
        group: Some(group.into()),
        process_ms: process_ms.unwrap_or(0),
        settings,
        processor: Some(processor),
        ..ConsumerApp::default()
    };
    Ok(Command::Client(name, ClientCommand::AddConsumer(app)))
}

/// Those of its consumer and of its producer. Kafka Streams departs from the clients' defaults in the same way.
fn defaults(name: &str, guarantee: Guarantee) -> (Overrides, Overrides) {
    let (mut consumer, mut producer) = (Overrides::new(), Overrides::new());
    consumer.insert("auto.offset.reset".into(), "earliest".into());
    consumer.insert("enable.auto.commit".into(), "false".into());
    if guarantee == Guarantee::ExactlyOnce {
        consumer.insert("isolation.level".into(), "read_committed".into());
        producer.insert("transactional.id".into(), name.into());
    }
    (consumer, producer)
}

/// Those for its consumer, and those for its producer. A setting that both have goes to both.
fn settings(args: &mut Arguments) -> Result<(Overrides, Overrides), Problem> {
    let all = std::mem::take(&mut args.named);
    let is_of = |scope: Scope, name: &str| scope.setting(name).is_some();
    args.named = all.iter().filter(|word| is_of(Scope::Producer, word.name)).cloned().collect();
    let of_producer = args.changed_settings(Scope::Producer)?;
    args.named = all;
    args.named.retain(|word| is_of(Scope::Consumer, word.name) || !is_of(Scope::Producer, word.name));
    let of_consumer = args.changed_settings(Scope::Consumer)?;
    let refusal = if of_producer.contains_key("transactional.id") {
        "With guarantee=exactly-once, a processor's transactional.id is its name."
    } else if of_consumer.contains_key("enable.auto.commit") {
        "A processor commits by itself, once its output is written. It has no enable.auto.commit."
    } else if ProducerSettings::from(&of_producer).acks == Acks::None {
        "With acks=0 a processor could not tell when to commit."
    } else {
        return Ok((of_consumer, of_producer));
    };
    Err((args.column, refusal.into()))
}
