//! From the words of a line to a command.

use logarium_log::TransactionResult;
use logarium_log::units::HOUR;
use logarium_node::NodeId;
use logarium_node::controller::MAX_PARTITIONS;
use logarium_node::metadata::{OFFSETS_TOPIC, TRANSACTION_TOPIC};
use logarium_node::settings::RACKS;

use super::arguments::Arguments;
use super::parse_clients::{MAX_COUNT, consumer, consumer_action, produce, producer};
use super::settings::Scope;
use super::values::{self, duration, number};
use super::words::{self, Word};
use super::*;
use crate::outcome::Detail;

/// `None` for a line with no command.
pub(super) fn line(text: &str, number: usize) -> Result<Option<Line>, Problem> {
    // Its words are a shell's, which the rules here would misread.
    if text.trim_ascii().starts_with(TOOL_PREFIX) {
        let (text, command) = (text.trim_ascii().into(), Command::Tool);
        return Ok(Some(Line { number, text, command, within_ms: None, verb_at: 0, mentions: vec![], notes: vec![] }));
    }
    let mut words = words::split(text)?;
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return Ok(None) };
    let (start, end) = (first.span.0, last.span.1);
    if let Some(at) = text[..end].find(|c: char| c.is_control() && c != '\t') {
        return Err((
            text[..at].chars().count() + 1,
            "There is a control character here. In quotes, write it as \\u001b.".into(),
        ));
    }
    let notes = words.iter().filter_map(values::note_on_unit).collect();
    let within_ms = within(&mut words)?;
    let verb_at = words[0].span.0 - start;
    let (command, mentions) = command(words, &text[..end])?;
    Ok(Some(Line { number, text: text[start..end].into(), command, within_ms, verb_at, mentions, notes }))
}

/// Takes `within D` off the front of a line.
fn within(words: &mut Vec<Word>) -> Result<Option<i64>, Problem> {
    let column = words[0].column;
    if !words[0].value.eq_ignore_ascii_case("within") || !words[0].sign.is_empty() {
        return Ok(None);
    }
    let limit = words.get(1).filter(|_| words.len() > 2).and_then(|word| duration(word).ok());
    let limit = limit.ok_or((column, "Write within, a duration, and then a command.".to_string()))?;
    words.drain(..2);
    Ok(Some(limit))
}

pub(super) fn command(mut words: Vec<Word>, text: &str) -> Result<(Command, Vec<(Named, usize)>), Problem> {
    let offers_commands = ["button", "hint"].iter().any(|verb| words[0].value.eq_ignore_ascii_case(verb));
    let offered = if offers_commands && words.len() > 2 { words.split_off(2) } else { Vec::new() };
    if !words[0].sign.is_empty() {
        return Err((words[0].column, "A line starts with a command. Try help.".into()));
    }
    let args = &mut Arguments::new(words, text.chars().count() + 1);
    let verbs: Vec<_> = VERBS.iter().map(|(verb, ..)| *verb).collect();
    let command = match args.keyword("a command", &verbs)? {
        "cluster" if args.accept("alter") => match args.changed_settings(Scope::Cluster)? {
            settings if settings.contains_key("scale") => {
                return Err((args.column, "Give scale= when the cluster starts. It cannot change later.".into()));
            }
            settings => Command::AlterCluster(settings),
        },
        "cluster" => Command::Cluster(cluster(args)?),
        "broker" => broker(args)?,
        "restart" => args.keyword("something to restart", &["all"]).map(|_| Command::RestartAll)?,
        "topic" => Command::Ask(topic(args)?),
        verb @ ("reassign" | "elect" | "delete-records" | "fetch" | "offsets") => {
            Command::Ask(partition_question(verb, args)?)
        }
        "producer" => producer(args)?,
        "produce" => produce(args)?,
        "consumer" => consumer(args)?,
        "processor" => parse_processor::processor(args)?,
        "begin" => Command::Client(args.client("a producer")?, ClientCommand::BeginTransaction),
        "abort" => end_transaction(args, "a producer", TransactionResult::Abort)?,
        "commit" if args.peek_second().is_none() => {
            end_transaction(args, "a consumer or a producer", TransactionResult::Commit)?
        }
        "group" => Command::Ask(group(args)?),
        verb @ ("poll" | "seek" | "commit" | "claim" | "release") => {
            Command::Client(args.client("a consumer")?, consumer_action(verb, args)?)
        }
        "step" if args.accept("next") => Command::StepNext,
        "step" => Command::Step { ms: args.next("a duration", duration)?, exact: args.accept("exact"), play: None },
        "play" => parse_lessons::play(args)?,
        "heal" => Command::Heal,
        "why" => Command::Look(Look::Why(args.subject()?)),
        "cancel" => Command::Client(args.client("a producer")?, ClientCommand::Cancel { all: args.accept("all") }),
        "remove" => Command::Client(args.client("a producer or a consumer")?, ClientCommand::Remove),
        "view" => Command::View(view(args)?),
        "within" => return Err((args.column, "That can come only at the start of a line.".into())),
        "show" => Command::Look(Look::Show(args.subject()?)),
        "files" => Command::Look(Look::Files(args.target()?)),
        "dump" => Command::Look(Look::Dump(args.target()?, args.next("a file", values::text)?)),
        "metadata" => Command::Look(Look::Metadata),
        "topics" => Command::Look(Look::Topics),
        "groups" => Command::Look(Look::Groups),
        "clients" => Command::Look(Look::Clients),
        "help" => {
            Command::Look(Look::Help(args.peek().is_some().then(|| args.keyword("a command", &verbs)).transpose()?))
        }
        "expect" => args.subject().and_then(|subject| Ok(Command::Expect(subject.clone(), args.checks(&subject)?)))?,
        "mark" => Command::Mark(args.next("a name", values::name)?),
        "rewind" => {
            Command::Rewind(args.next("a mark", values::name).inspect(|name| args.mention(Named::Mark(name.clone())))?)
        }
        "pause" => Command::Pause,
        "say" => {
            Command::Present { text: args.next("a caption in double quotes", values::text)?, detail: Detail::Caption }
        }
        "button" => parse_lessons::button(args, offered, text)?,
        "hint" => parse_lessons::hint(args, offered, text)?,
        "highlight" => parse_lessons::highlight(args)?,
        "layers" => parse_lessons::layers(args)?,
        "ask" => parse_lessons::ask(args)?,
        "goal" => parse_lessons::goal(args, text)?,
        "slider" => controls::slider(args)?,
        "choice" => controls::choice(args)?,
        "compare" => controls::compare(args)?,
        verb => Command::Fault(args.target()?, fault(verb, args)?),
    };
    args.finish()?;
    Ok((command, std::mem::take(&mut args.mentions)))
}

fn end_transaction(args: &mut Arguments, what: &str, result: TransactionResult) -> Result<Command, Problem> {
    let name = args.client(what)?;
    let wait = args.option("wait", values::flag)?.unwrap_or(true);
    Ok(Command::Client(name, ClientCommand::EndTransaction { result, wait }))
}

fn view(args: &mut Arguments) -> Result<ViewRequest, Problem> {
    let panels = [
        "log", "replicas", "map", "bytes", "records", "events", "ledger", "quorum", "keys", "index", "group",
        "requests", "metrics", "console",
    ];
    let panel = args.keyword("something to view", &panels)?;
    let mut request = ViewRequest { panel, topic: None, file: None, offset: None };
    if ["log", "replicas", "map"].contains(&panel) && args.peek().is_some() {
        let topic = args.next("a topic", values::topic)?;
        args.mention(Named::Topic(topic.clone()));
        request.topic = Some(topic);
    }
    if panel == "bytes" && args.peek().is_some() {
        request.file = Some((args.target()?, args.next("a file", values::text)?));
        request.offset = args.option("offset", values::offset)?;
    }
    Ok(request)
}

fn cluster(args: &mut Arguments) -> Result<ClusterSpec, Problem> {
    let default = ClusterSpec::default();
    let racks = args.option(RACKS, racks)?;
    let in_racks = racks.as_ref().map(|racks| racks.split(',').count() as i64);
    let brokers = args.option("brokers", number(1, MAX_BROKERS))?.or(in_racks);
    if in_racks.is_some_and(|count| Some(count) != brokers) {
        return Err((args.column, "racks= names the rack of each broker, so brokers= must be as many.".into()));
    }
    let mut spec = ClusterSpec {
        brokers: brokers.map_or(default.brokers, |count| count as i32),
        controllers: args.option("controllers", number(1, 9))?.map_or(default.controllers, |count| count as i32),
        seed: args.option("seed", number(0, (1 << 53) - 1))?.map(|seed| seed as u64),
        start: args.option("start", values::date)?.unwrap_or(default.start),
        properties: args.settings(Scope::Cluster)?,
    };
    spec.properties.extend(racks.map(|racks| (RACKS.into(), racks)));
    Ok(spec)
}

fn racks(word: &Word) -> values::Parsed<String> {
    let racks = word.value.replace(' ', "");
    let is_name = |rack: &str| values::name(&Word { value: rack.into(), ..word.clone() }).is_ok();
    let is_valid = racks.split(',').all(is_name) && racks.split(',').count() as i64 <= MAX_BROKERS;
    is_valid.then_some(racks).ok_or(format!("the rack of each broker, as in a,a,b,b, for up to {MAX_BROKERS} brokers"))
}

fn broker(args: &mut Arguments) -> Result<Command, Problem> {
    if args.keyword("something to do with a broker", &["add", "alter"])? == "add" {
        return Ok(Command::AddBroker(args.option("rack", values::name)?));
    }
    let id = args.next("a broker", |word| {
        let id = word.value.to_ascii_lowercase().trim_start_matches("broker-").parse();
        id.map(NodeId).map_err(|_| "a broker such as broker-1".into())
    })?;
    args.mention(Named::Process(id.to_string()));
    Ok(Command::Ask(Question::AlterBrokers(Some(id), args.changed_settings(Scope::Cluster)?)))
}

fn topic(args: &mut Arguments) -> Result<Question, Problem> {
    let action = args.keyword("something to do with a topic", &["create", "alter", "delete"])?;
    let topic = if action == "create" { args.next("a name", values::topic)? } else { args.topic()? };
    if [OFFSETS_TOPIC, TRANSACTION_TOPIC].contains(&topic.as_str()) {
        return Err((args.column, "The brokers manage that topic themselves.".into()));
    }
    if action == "delete" {
        return Ok(Question::DeleteTopic(topic));
    }
    let partitions = args.option("partitions", number(1, MAX_PARTITIONS as i64))?;
    if action == "alter" {
        return Ok(Question::AlterTopic { topic, partitions, settings: args.changed_settings(Scope::Topic)? });
    }
    let replicas = args.option("replicas", number(1, i16::MAX.into()))?;
    let assignment: Vec<Vec<_>> =
        args.option("assignment", |word| word.value.split(',').map(values::brokers).collect())?.unwrap_or_default();
    let contradicts = |given: Option<i64>, listed: usize| given.is_some_and(|given| given != listed as i64);
    if assignment
        .first()
        .is_some_and(|first| contradicts(partitions, assignment.len()) || contradicts(replicas, first.len()))
    {
        return Err((args.column, "The assignment does not match partitions= and replicas=.".into()));
    }
    Ok(Question::CreateTopic { topic, partitions, replicas, assignment, settings: args.settings(Scope::Topic)? })
}

fn partition_question(verb: &str, args: &mut Arguments) -> Result<Question, Problem> {
    let partition = args.partition()?;
    Ok(match verb {
        "reassign" => Question::Reassign {
            partition,
            brokers: args.next("brokers, as in 2:3:4", |word| values::brokers(&word.value))?,
            throttle: args.option("throttle", throttle)?,
        },
        "elect" => Question::Elect {
            partition,
            unclean: args.keyword("a kind of election", &["preferred", "unclean"])? == "unclean",
        },
        "delete-records" => Question::DeleteRecords { partition, before: args.required("before", values::offset)? },
        "fetch" => Question::Fetch {
            partition,
            offset: args.required("offset", values::offset)?,
            limit: args.option("limit", number(1, MAX_COUNT))?,
            wait_ms: args.option("wait", at_most_an_hour)?.unwrap_or(0),
            is_read_committed: is_read_committed(args)?,
        },
        _ => Question::Offsets { partition, query: offset_query(args)?, is_read_committed: is_read_committed(args)? },
    })
}

/// Kafka's tool takes a plain number of bytes a second.
fn throttle(word: &Word) -> values::Parsed<Throttle> {
    if word.value.eq_ignore_ascii_case("none") {
        return Ok(Throttle::Off);
    }
    let with_unit = Word { value: word.value.trim_end_matches("/s").to_string() + "/s", ..word.clone() };
    values::rate(&with_unit).map(Throttle::BytesPerSecond).map_err(|expected| expected + ", or none")
}

fn is_read_committed(args: &mut Arguments) -> Result<bool, Problem> {
    let levels = values::choice(&[("read_uncommitted", false), ("read_committed", true)]);
    Ok(args.option("isolation.level", levels)?.unwrap_or(false))
}

fn offset_query(args: &mut Arguments) -> Result<OffsetQuery, Problem> {
    Ok(match args.option("time", values::time)? {
        Some(time) => OffsetQuery::Time(time),
        None if args.keyword("time=… or an end of the log", &["earliest", "latest"])? == "latest" => {
            OffsetQuery::Latest
        }
        None => OffsetQuery::Earliest,
    })
}

fn group(args: &mut Arguments) -> Result<Question, Problem> {
    let action = args.keyword("something to do with a group", &["reset", "delete"])?;
    let group = args.next("a group", values::group)?;
    if action == "delete" {
        return Ok(Question::DeleteGroup(group));
    }
    if let Some(offset) = args.option("offset", values::offset)? {
        let name = args.partition()?;
        let (topic, partition) = (Some(name.topic.to_string()), Some(name.partition));
        return Ok(Question::ResetGroup { group, topic, partition, to: OffsetQuery::Offset(offset) });
    }
    let to = offset_query(args)?;
    let topic = args.option("topic", values::topic)?.inspect(|topic| args.mention(Named::Topic(topic.clone())));
    Ok(Question::ResetGroup { group, topic, partition: None, to })
}

/// For durations that pass in exact time.
fn at_most_an_hour(word: &Word) -> values::Parsed<i64> {
    duration(word).and_then(|ms| if ms <= HOUR { Ok(ms) } else { Err("a duration of at most 1h".into()) })
}

fn fault(verb: &str, args: &mut Arguments) -> Result<Fault, Problem> {
    let size = |word: &Word| values::size(1 << 50)(word).map(|size| size as u64);
    let byte = |word: &Word| {
        let hex = word.value.strip_prefix("0x").or(word.value.strip_prefix("hex:"));
        hex.map_or(word.value.parse(), |digits| u8::from_str_radix(digits, 16))
            .map_err(|_| "a byte such as 255 or 0xff".to_string())
    };
    Ok(match verb {
        "stop" => Fault::Stop,
        "kill" => Fault::Kill,
        "power-off" => Fault::PowerOff,
        "start" => Fault::Start,
        "freeze" => Fault::Freeze,
        "thaw" => Fault::Thaw,
        "wipe" => Fault::Wipe,
        "skew" => Fault::Condition(Condition::Skew(args.next("a shift such as +5m", values::shift)?)),
        "cut" => Fault::Cut { other: args.target()?, one_way: args.accept("one-way") },
        "isolate" => Fault::Condition(Condition::Isolate),
        "slow" => match (args.option("disk", at_most_an_hour)?, args.option("network", at_most_an_hour)?) {
            (None, None) => {
                return args.finish().and(Err((args.column, "Say what is slow: disk=… or network=….".into())));
            }
            (disk_ms, network_ms) => Fault::Condition(Condition::Slow { disk_ms, network_ms }),
        },
        "disk" => Fault::Condition(Condition::Capacity(args.required("capacity", |word| {
            (!word.value.eq_ignore_ascii_case("none")).then(|| size(word)).transpose()
        })?)),
        // The partition need not exist yet. A follower that has never fetched falls out of sync with no write.
        "stall" => Fault::Condition(Condition::Stall(args.next("a partition", values::partition)?)),
        "drop-response" => Fault::Condition(Condition::DropResponse),
        "corrupt" => Fault::Corrupt {
            file: args.next("a file", values::text)?,
            at: args.required("at", size)?,
            byte: args.option("byte", byte)?,
        },
        "truncate" => Fault::Truncate { file: args.next("a file", values::text)?, size: args.required("size", size)? },
        other => return Err((1, format!("{other} is in the help, but nothing reads it."))),
    })
}
