//! The things that `show` describes and `expect` tests.

use std::cmp::Ordering;

use logarium_log::collections::sorted_by;
use logarium_log::units::Literal;
use logarium_node::{NodeId, TopicPartition};

use super::arguments::{Arguments, target};
use super::words::Word;
use super::{Problem, Target, quoted, suggestion, values};

pub(super) const SUBJECTS: [&str; 14] = [
    "partition",
    "topic",
    "segment",
    "record",
    "node",
    "quorum",
    "group",
    "producer",
    "consumer",
    "processor",
    "transaction",
    "ledger",
    "metrics",
    "last",
];

/// Under Kafka's names, except those in small letters, which it has no one metric for. `history::metrics` reads them.
pub const METRICS: [&str; 15] = [
    "UnderReplicatedPartitions",
    "UnderMinIsrPartitionCount",
    "OfflinePartitionsCount",
    "lag",
    "disk",
    "IsrShrinksPerSec.Count",
    "IsrExpandsPerSec.Count",
    "elections",
    "UncleanLeaderElectionsPerSec.Count",
    "rebalances",
    "cross-rack-bytes",
    "BytesInPerSec",
    "BytesOutPerSec",
    "ReplicationBytesOutPerSec",
    "Produce.TotalTimeMs",
];

#[derive(Clone, Debug)]
pub enum Subject {
    Partition(TopicPartition, Option<Target>),
    Topic(String),
    Segment(TopicPartition, i64, Option<Target>),
    Record(TopicPartition, i64, Option<Target>),
    Node(Target),
    Quorum,
    Group(String, Option<TopicPartition>),
    Producer(String),
    Consumer(String, Option<TopicPartition>),
    /// By its transactional id.
    Transaction(String),
    Ledger,
    /// All of them. One that is named is what `why` explains, and what `highlight` points at.
    Metrics(Option<&'static str>),
    Last,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub field: &'static str,
    pub comparison: Comparison,
    /// As `show` would write it.
    pub value: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Comparison(pub &'static str);

impl Comparison {
    /// `order` is `None` for values that differ and have no order.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match order {
            Some(Ordering::Equal) => matches!(self.0, "=" | "<=" | ">="),
            Some(Ordering::Less) => matches!(self.0, "!=" | "<" | "<="),
            Some(Ordering::Greater) => matches!(self.0, "!=" | ">" | ">="),
            None => self.0 == "!=",
        }
    }
}

impl Subject {
    /// In the order in which `session::subjects` gives their values.
    pub fn fields(&self) -> &'static [&'static str] {
        match self {
            Self::Partition(..) => &[
                "leader",
                "leader-epoch",
                "replicas",
                "isr",
                "elr",
                "log-start",
                "log-end",
                "high-watermark",
                "last-stable",
                "segments",
                "bytes",
                "records",
                "first-dirty",
                "adding",
                "racks",
            ],
            Self::Topic(_) => &["partitions", "replicas", "records", "bytes"],
            Self::Segment(..) => &["active", "records", "bytes", "synced-bytes", "max-timestamp"],
            Self::Record(..) => &[
                "key",
                "value",
                "timestamp",
                "leader-epoch",
                "committed",
                "segment",
                "position",
                "compression",
                "control",
                "aborted",
            ],
            Self::Node(_) => &["state", "fenced", "disk", "role", "rack", "partitions", "leaders"],
            Self::Quorum => &["leader", "epoch", "high-watermark"],
            Self::Group(_, None) => {
                &["state", "members", "generation", "lag", "coordinator", "protocol", "assignor", "leader"]
            }
            Self::Group(_, Some(_)) => &[
                "state",
                "members",
                "generation",
                "lag",
                "coordinator",
                "protocol",
                "assignor",
                "leader",
                "assigned",
                "owner",
                "believers",
                "committed",
            ],
            Self::Producer(_) => &["acked", "failed", "pending", "last-error", "transaction"],
            Self::Consumer(_, None) => &["received", "partitions", "last-error"],
            Self::Consumer(_, Some(_)) => &["received", "partitions", "last-error", "position", "reads-from"],
            Self::Transaction(_) => &["state", "producer-id", "epoch", "partitions", "coordinator"],
            Self::Ledger => {
                &["acked", "lost", "duplicated", "reordered", "redelivered", "skipped", "aborted", "reprocessed"]
            }
            Self::Metrics(_) => &METRICS,
            Self::Last => &["error", "records", "partition", "offset", "last-offset", "high-watermark"],
        }
    }
}

impl Arguments<'_> {
    pub fn subject(&mut self) -> Result<Subject, Problem> {
        Ok(match self.keyword("a subject", &SUBJECTS)? {
            "partition" => Subject::Partition(self.partition()?, self.replica()?),
            "topic" => Subject::Topic(self.topic()?),
            "segment" => {
                Subject::Segment(self.partition()?, self.next("a base offset", values::offset)?, self.replica()?)
            }
            "record" => Subject::Record(self.partition()?, self.next("an offset", values::offset)?, self.replica()?),
            "node" => Subject::Node(self.target()?),
            "quorum" => Subject::Quorum,
            "group" => Subject::Group(self.next("a group", values::group)?, self.maybe_partition()?),
            "producer" => Subject::Producer(self.client("a producer")?),
            "consumer" => Subject::Consumer(self.client("a consumer")?, self.maybe_partition()?),
            "processor" => Subject::Consumer(self.client("a processor")?, self.maybe_partition()?),
            "transaction" => Subject::Transaction(self.next("a transactional id", values::group)?),
            "ledger" => Subject::Ledger,
            "metrics" => {
                Subject::Metrics(self.peek().is_some().then(|| self.keyword("a metric", &METRICS)).transpose()?)
            }
            "last" => Subject::Last,
            other => return Err((self.column, format!("There is no subject {other}."))),
        })
    }

    fn replica(&mut self) -> Result<Option<Target>, Problem> {
        Ok(self.option("on", target)?.inspect(|target| self.mention_target(target)))
    }

    fn maybe_partition(&mut self) -> Result<Option<TopicPartition>, Problem> {
        self.peek().is_some().then(|| self.partition()).transpose()
    }

    pub fn checks(&mut self, subject: &Subject) -> Result<Vec<Check>, Problem> {
        let (words, fields) = (std::mem::take(&mut self.named), subject.fields());
        self.finish()?;
        if words.is_empty() {
            return Err((self.column, format!("Say what to expect, such as {}=….", fields[0])));
        }
        let checks = words.into_iter().map(|word| {
            let field = fields.iter().find(|field| field.eq_ignore_ascii_case(word.name)).ok_or_else(|| {
                let near = suggestion(word.name, fields.iter().copied());
                (
                    word.column,
                    format!("{} is not a field here.{near} The fields are {}.", quoted(word.name), fields.join(", ")),
                )
            })?;
            let sign = ["!=", "<=", ">=", "<", ">"].into_iter().find(|sign| *sign == word.sign).unwrap_or("=");
            let value = as_shown(field, &word).map_err(|expected| (word.column, format!("Expected {expected}.")))?;
            if sign.starts_with(['<', '>']) && value.parse::<i64>().is_err() {
                return Err((word.column, format!("{sign} compares numbers, but found {}.", quoted(&value))));
            }
            Ok(Check { field, comparison: Comparison(sign), value })
        });
        checks.collect()
    }
}

/// So that `bytes<=1KiB`, `key=hex:6162` and `isr=2:1` mean what they say.
fn as_shown(field: &str, word: &Word) -> values::Parsed<String> {
    let number = match field {
        "key" | "value" => return values::data(word).map(|bytes| Literal(bytes.as_deref()).to_string()),
        "replicas" | "isr" | "elr" | "adding" => {
            let Ok(ids) = values::brokers(&word.value.replace(',', ":")) else { return Ok(word.value.clone()) };
            return Ok(NodeId::list(&sorted_by(ids, |id| if field == "replicas" { 0 } else { id.0.into() })));
        }
        _ if field == "disk" || field.to_ascii_lowercase().contains("bytes") => {
            values::bytes(word.value.trim_end_matches("/s"))
        }
        _ => values::whole(&word.value).filter(|_| word.value.contains('_')),
    };
    Ok(number.map_or_else(|| word.value.clone(), |number| number.to_string()))
}
