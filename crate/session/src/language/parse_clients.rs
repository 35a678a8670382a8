//! From the words of a line to a command for a producer or a consumer.

use std::rc::Rc;

use logarium_log::MAX_OFFSET;
use logarium_node::client::consumer::{Errand, Position};
use logarium_node::client::producer::Partitioner;
use logarium_node::settings::{ConsumerSettings, OffsetReset, ProducerSettings};
use logarium_node::workload::{ConsumerApp, Payload, Time, Workload};

use super::arguments::Arguments;
use super::settings::Scope;
use super::values::{self, choice, duration, number};
use super::words::Word;
use super::*;

const MAX_VALUE_BYTES: i64 = 16 << 20;

pub(super) const MAX_COUNT: i64 = 1_000_000_000;

/// Reads `add NAME` or `alter NAME`, and also `NAME alter`. Returns the name, and whether it is new.
pub(super) fn client_head(args: &mut Arguments, what: &str) -> Result<(String, bool), Problem> {
    if args.peek_second().is_some_and(|word| word.eq_ignore_ascii_case("alter")) {
        return Ok((args.client(what)?, !args.accept("alter")));
    }
    if args.keyword(&format!("something to do with {what}"), &["add", "alter"])? == "alter" {
        return Ok((args.client(what)?, false));
    }
    let name = args.next("a name", values::name)?;
    if is_reserved(&name) {
        return Err((args.column, format!("The name {} is reserved.", quoted(&name))));
    }
    Ok((name, true))
}

pub(super) fn producer(args: &mut Arguments) -> Result<Command, Problem> {
    let (name, is_new) = client_head(args, "a producer")?;
    let partitioner = args.option("partitioner", choice(&Partitioner::NAMES))?;
    if !is_new {
        let settings = args.changed_settings(Scope::Producer)?;
        if settings.contains_key("transactional.id") {
            return Err((args.column, "A producer keeps its transactional.id. Give it one with producer add.".into()));
        }
        return Ok(Command::Client(name, ClientCommand::AlterProducer { partitioner, settings }));
    }
    let settings = args.settings(Scope::Producer)?;
    ProducerSettings::checked(&settings).map_err(|why| (args.column, why + "."))?;
    Ok(Command::Client(name, ClientCommand::AddProducer { partitioner: partitioner.unwrap_or_default(), settings }))
}

pub(super) fn produce(args: &mut Arguments) -> Result<Command, Problem> {
    let topic = args.topic()?.into();
    let by = args.option("by", values::name)?.inspect(|name| args.mention(Named::Process(name.clone())));
    let key = one_of(args, &[("key", &values::payload), ("keys", &keys)])?;
    let sized = |word: &Word| values::size(MAX_VALUE_BYTES)(word).map(|size| Payload::Sized(size as u32));
    let value = one_of(args, &[("value", &values::payload), ("values", &in_turn), ("size", &sized)])?;
    let mut headers = Vec::new();
    for word in
        args.named.extract_if(.., |word| word.name.to_ascii_lowercase().starts_with("header.") && word.sign == "=")
    {
        let value = values::data(&word).map_err(|expected| (word.column, format!("Expected {expected}.")))?;
        headers.push((word.name["header.".len()..].into(), value));
    }
    let count = args.option("count", |word| match word.value.eq_ignore_ascii_case("forever") {
        true => Ok(None),
        false => {
            number(0, MAX_COUNT)(word).map(|count| Some(count as u64)).map_err(|expected| expected + ", or forever")
        }
    })?;
    let rate = args.option("rate", values::rate)?;
    let (every_ms, burst) =
        (args.option("every", duration)?.map(|ms| ms.max(1)), args.option("burst", number(1, 1_000_000))?);
    if rate.is_some() && (every_ms.is_some() || burst.is_some()) {
        return Err((args.column, "Give rate=, or every= and burst=, not both.".into()));
    }
    let workload = Workload {
        topic,
        key: key.unwrap_or(Payload::Null),
        value: value.unwrap_or(if rate.is_some() { Payload::Sized(1024) } else { Payload::Numbered }),
        headers,
        partition: args.option("partition", number(0, i32::MAX.into()))?.map(|index| index as i32),
        timestamp: args.option("timestamp", values::time)?.unwrap_or(Time::FromNow(0)),
        count: count.unwrap_or(rate.is_none().then_some(1)),
        every_ms,
        burst: burst.unwrap_or(1) as u64,
    };
    // Nobody can wait for ever, so that always goes on in the background.
    let wait = args.option("wait", values::flag)?.unwrap_or(true) && workload.count.is_some();
    Ok(Command::Client(by.unwrap_or(DEFAULT_PRODUCER.into()), ClientCommand::Produce { workload, rate, wait }))
}

type Alternative<'p> = (&'static str, &'p dyn Fn(&Word) -> values::Parsed<Payload>);

fn one_of(args: &mut Arguments, alternatives: &[Alternative]) -> Result<Option<Payload>, Problem> {
    let mut given = None;
    for (name, parse) in alternatives {
        if let Some(payload) = args.option(name, parse)?
            && let Some((other, _)) = given.replace((name, payload))
        {
            return Err((args.column, format!("Give {other}= or {name}=, not both.")));
        }
    }
    Ok(given.map(|(_, payload)| payload))
}

/// How many keys, or their names.
fn keys(word: &Word) -> values::Parsed<Payload> {
    match values::whole(&word.value) {
        Some(_) => number(1, MAX_COUNT)(word).map(|count| Payload::Keys(count as u64)),
        None => in_turn(word),
    }
}

fn in_turn(word: &Word) -> values::Parsed<Payload> {
    let texts: Vec<String> = word.value.split(',').map(|text| text.trim().into()).collect();
    if texts.iter().any(String::is_empty) {
        return Err("a list such as ann,bo or \"ann, bo\"".into());
    }
    Ok(Payload::InTurn(texts))
}

pub(super) fn topic_list(args: &mut Arguments, option: &'static str) -> Result<Vec<Rc<str>>, Problem> {
    let topics: Vec<String> = args.required(option, |word| {
        word.value.split(',').map(|name| values::topic(&Word { value: name.into(), ..word.clone() })).collect()
    })?;
    topics.iter().for_each(|topic| args.mention(Named::Topic(topic.clone())));
    Ok(topics.into_iter().map(Into::into).collect())
}

pub(super) fn consumer(args: &mut Arguments) -> Result<Command, Problem> {
    let (name, is_new) = client_head(args, "a consumer")?;
    let process_ms = args.option("process", duration)?;
    if !is_new {
        return Ok(Command::Client(
            name,
            ClientCommand::AlterConsumer {
                process_ms,
                settings: args.changed_settings(Scope::Consumer)?,
                output_settings: None,
            },
        ));
    }
    let topics = topic_list(args, "topic")?;
    args.named.retain(|word| !(word.name.eq_ignore_ascii_case("group.id") && word.is_null()));
    let groups = (args.option("group", values::group)?, args.option("group.id", values::group)?);
    if let (Some(_), Some(_)) = groups {
        return Err((args.column, "Give group= or group.id=, not both.".into()));
    }
    let app = ConsumerApp {
        topics,
        group: groups.0.or(groups.1).map(Into::into),
        process_ms: process_ms.unwrap_or(0),
        manual: args.option("manual", values::flag)?.unwrap_or(false),
        settings: args.settings(Scope::Consumer)?,
        ..ConsumerApp::default()
    };
    if let Some(name) = app.settings.keys().find(|name| app.group.is_none() && name.starts_with("group.")) {
        return Err((args.column, format!("{name} needs a group. Add group=….")));
    }
    ConsumerSettings::checked(&app.settings).map_err(|why| (args.column, why + "."))?;
    Ok(Command::Client(name, ClientCommand::AddConsumer(app)))
}

pub(super) fn consumer_action(verb: &str, args: &mut Arguments) -> Result<ClientCommand, Problem> {
    let position = |word: &Word| {
        let end =
            choice(&[("earliest", OffsetReset::Earliest), ("latest", OffsetReset::Latest)])(word).map(Position::Reset);
        end.or_else(|_| number(0, MAX_OFFSET)(word).map(Position::At))
            .map_err(|_| "earliest, latest or an offset".into())
    };
    Ok(match verb {
        "poll" => ClientCommand::Poll { max: args.option("max", number(1, 100_000))? },
        "seek" => ClientCommand::Seek(args.partition()?, args.next("earliest, latest or an offset", position)?),
        "claim" => ClientCommand::Errand(Errand::Claim(args.partition()?)),
        "release" => ClientCommand::Errand(Errand::Release(args.partition()?)),
        _ => ClientCommand::Errand(Errand::Commit(Some((
            args.partition()?,
            args.required("offset", number(0, MAX_OFFSET))?,
        )))),
    })
}
