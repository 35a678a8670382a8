//! What a command gives back. These types are the library's results, and `logarium run --json` prints them.

use std::fmt::{self, Display};

use logarium_inspect::{Data, HeaderView, record_line};
use logarium_log::Record;
use logarium_log::collections::Map;
use logarium_log::units::Date;
use logarium_node::message::error_name;
use logarium_node::{KafkaError, TopicPartition};
use serde::Serialize;

use crate::language::InputError;
use crate::plain_data::views;

/// A sentence that says what is wrong with a command.
pub(crate) type Refusal = String;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outcome {
    pub line: usize,
    pub command: String,
    /// The result in words.
    pub text: String,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Detail {
    Done,
    /// The command asked the cluster something.
    Answer(Answer),
    Fields {
        #[cfg_attr(test, ts(type = "Record<string, Value>"))]
        fields: Map<String, Value>,
    },
    Expectation {
        holds: bool,
    },
    Reasons {
        reasons: Vec<Reason>,
    },
    /// A part of the page to open, and for `bytes` perhaps a node, the path of its file and an offset in that.
    View {
        panel: String,
        /// The only one whose logs are drawn.
        topic: Option<String>,
        node: Option<String>,
        path: Option<String>,
        offset: Option<i64>,
    },
    /// One of Kafka's own commands. The session only says that its turn has come, and the caller fills this in.
    Tool {
        /// Kafka's name for the error, if there was one.
        error: Option<String>,
        /// The commands of this language that carried it out.
        ran: String,
        /// It is a console producer that was given no lines.
        awaits_input: bool,
    },
    Caption,
    Pause,
    Button {
        label: String,
        runs: String,
    },
    /// A step that is to be watched. `acts` is how many commands of the run's script lead to its end.
    Play {
        from: i64,
        to: i64,
        acts: usize,
        over_ms: Option<i64>,
    },
    /// Without a target, nothing is pointed at any more.
    Highlight {
        target: Option<HighlightTarget>,
    },
    /// Without layers, the page chooses.
    Layers {
        layers: Option<Vec<&'static str>>,
    },
    Control(Control),
    Compare {
        name: Option<String>,
    },
    Question {
        answers: Vec<String>,
        correct: Option<String>,
    },
    /// `check` is the `expect` command that tests it.
    Goal {
        label: String,
        check: String,
        holds: bool,
    },
    /// What solves the task: commands, or a control's name and value.
    Hint {
        runs: Option<String>,
        sets: Option<(String, String)>,
    },
}

views! {
    /// A slider or a choice.
    #[derive(PartialEq)]
    pub struct Control {
        pub name: String,
        pub label: String,
        /// What `$NAME` stands for.
        pub value: String,
        /// A slider has none.
        pub options: Vec<String>,
        pub range: Option<SliderRange>,
    }

    /// A value is a number followed by the unit.
    #[derive(PartialEq)]
    pub struct SliderRange {
        pub min: i64,
        pub max: i64,
        pub step: i64,
        pub at: i64,
        pub unit: &'static str,
    }

    #[derive(Default, PartialEq)]
    pub struct HighlightTarget {
        #[cfg_attr(test, ts(type = r#""partition" | "topic" | "segment" | "record" | "node" | "quorum" | "group" | "producer" | "consumer" | "transaction" | "ledger" | "metrics" | "last""#))]
        pub kind: &'static str,
        /// For a segment or a record, its partition's.
        pub name: String,
        /// The first and the last record's offsets, or a segment's base offset twice.
        pub offsets: Option<(i64, i64)>,
        /// The broker that has the replica, or one of a group's partitions.
        pub other: Option<String>,
        pub label: String,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// Kafka's name for the error, if there was one.
    pub error: Option<String>,
    /// How many records were written or read.
    pub count: i64,
    pub partition: Option<i32>,
    pub offset: Option<i64>,
    pub last_offset: Option<i64>,
    pub high_watermark: Option<i64>,
    /// The records that were read.
    pub records: Vec<RecordView>,
}

impl Answer {
    pub(crate) fn failed(error: KafkaError) -> Self {
        Self { error: Some(error_name(error)), ..Self::default() }
    }

    pub(crate) fn with_records(records: Vec<RecordView>) -> Self {
        let (first, last) = (records.first(), records.last());
        let (partition, offset, last_offset) =
            (first.map(|r| r.partition), first.map(|r| r.offset), last.map(|r| r.offset));
        Self { count: records.len() as i64, partition, offset, last_offset, records, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordView {
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    #[serde(serialize_with = "any_size")]
    #[cfg_attr(test, ts(type = "number"))]
    pub timestamp: i64,
    pub key: Option<Data>,
    pub value: Option<Data>,
    pub headers: Vec<HeaderView>,
}

impl RecordView {
    /// The record, and a line that describes it.
    pub(crate) fn new(name: &TopicPartition, record: &Record) -> (Self, String) {
        let line = format!("{name} @{}  {}  {}", record.offset, Date(record.timestamp), record_line(record));
        let headers = HeaderView::all(record);
        let (key, value) = (record.key.map(Data::from), record.value.map(Data::from));
        let (offset, timestamp) = (record.offset, record.timestamp);
        (
            Self { topic: name.topic.to_string(), partition: name.partition, offset, timestamp, key, value, headers },
            line,
        )
    }
}

/// The value of a subject's field. `None` is written `none`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub enum Value {
    None,
    Flag(bool),
    Number(
        #[serde(serialize_with = "any_size")]
        #[cfg_attr(test, ts(type = "number"))]
        i64,
    ),
    Text(String),
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Flag(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum FailureKind {
    Input,
    Expect,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Failure {
    pub kind: FailureKind,
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl From<InputError> for Failure {
    fn from(InputError { line, column, message }: InputError) -> Self {
        Self { kind: FailureKind::Input, line, column, message }
    }
}

/// An outcome, before it is joined to its line.
#[derive(Clone)]
pub(crate) struct Report {
    pub text: String,
    pub detail: Detail,
}

impl Report {
    pub fn say(text: impl Into<String>) -> Self {
        Self { text: text.into(), detail: Detail::Done }
    }

    pub fn is_error(&self) -> bool {
        matches!(&self.detail, Detail::Answer(answer) if answer.error.is_some())
    }

    /// The text follows the error's name, if there is one.
    pub fn answer(answer: Answer, text: impl Into<String>) -> Self {
        let text = match (&answer.error, text.into()) {
            (Some(error), text) if text.is_empty() => error.clone(),
            (Some(error), text) => format!("{error}: {text}"),
            (None, text) => text,
        };
        Self { text, detail: Detail::Answer(answer) }
    }
}

/// A record may have any timestamp. Where JavaScript has no exact number for it, it gets the nearest.
fn any_size<S: serde::Serializer>(number: &i64, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64(*number as f64)
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Reason {
    pub text: String,
    pub settings: Vec<Lever>,
}

/// A setting, and the start of the command that changes it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Lever {
    pub name: &'static str,
    pub value: String,
    pub command: String,
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)?;
        self.settings.iter().try_for_each(|lever| write!(f, " [{}={}]", lever.name, lever.value))
    }
}
