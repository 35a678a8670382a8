//! Every command, once it has been read.

use logarium_log::TransactionResult;
use logarium_node::client::consumer::{Errand, Position};
use logarium_node::client::producer::Partitioner;
use logarium_node::settings::Overrides;
use logarium_node::workload::{ConsumerApp, Time, Workload};
use logarium_node::{NodeId, TopicPartition};

use super::{Check, Subject};
use crate::outcome::Detail;

pub const MAX_BROKERS: i64 = 32;

#[derive(Clone, Debug)]
pub enum Command {
    Cluster(ClusterSpec),
    AlterCluster(Overrides),
    /// In this rack, if any.
    AddBroker(Option<String>),
    RestartAll,
    Ask(Question),
    Client(String, ClientCommand),
    Fault(Target, Fault),
    Heal,
    Step {
        ms: i64,
        exact: bool,
        play: Option<Play>,
    },
    StepNext,
    Look(Look),
    Expect(Subject, Vec<Check>),
    Mark(String),
    Rewind(String),
    View(ViewRequest),
    Pause,
    /// One of Kafka's own commands. The session's caller reads it, and puts commands of this language in its place.
    Tool,
    /// Words or a control for the reader. What it says does not depend on the cluster.
    Present {
        text: String,
        detail: Detail,
    },
    Highlight(Highlight),
    /// `check` is the `expect` command that tests the same.
    Goal {
        label: String,
        check: String,
        subject: Subject,
        checks: Vec<Check>,
    },
}

/// A step that is watched.
#[derive(Clone, Copy, Debug)]
pub struct Play {
    /// In real time.
    pub over_ms: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Highlight {
    pub subject: Subject,
    /// For a range of records, the last one's offset.
    pub last_offset: Option<i64>,
    pub label: String,
    /// It is no mistake if the subject is not there.
    pub is_optional: bool,
}

#[derive(Clone, Debug)]
pub struct ClusterSpec {
    pub brokers: i32,
    pub controllers: i32,
    pub seed: Option<u64>,
    pub start: i64,
    pub properties: Overrides,
}

impl Default for ClusterSpec {
    fn default() -> Self {
        const FIRST_OF_JANUARY_2026: i64 = 1_767_225_600_000;
        Self { brokers: 3, controllers: 3, seed: None, start: FIRST_OF_JANUARY_2026, properties: Overrides::new() }
    }
}

/// What the console asks of a broker.
#[derive(Clone, Debug)]
pub enum Question {
    CreateTopic {
        topic: String,
        partitions: Option<i64>,
        replicas: Option<i64>,
        assignment: Vec<Vec<NodeId>>,
        settings: Overrides,
    },
    AlterTopic {
        topic: String,
        partitions: Option<i64>,
        settings: Overrides,
    },
    /// The dynamic settings of one broker, or else the defaults for all.
    AlterBrokers(Option<NodeId>, Overrides),
    DeleteTopic(String),
    Reassign {
        partition: TopicPartition,
        brokers: Vec<NodeId>,
        throttle: Option<Throttle>,
    },
    Elect {
        partition: TopicPartition,
        unclean: bool,
    },
    DeleteRecords {
        partition: TopicPartition,
        before: i64,
    },
    Fetch {
        partition: TopicPartition,
        offset: i64,
        limit: Option<i64>,
        wait_ms: i64,
        is_read_committed: bool,
    },
    Offsets {
        partition: TopicPartition,
        query: OffsetQuery,
        is_read_committed: bool,
    },
    ResetGroup {
        group: String,
        topic: Option<String>,
        /// Only this one of the topic's partitions.
        partition: Option<i32>,
        to: OffsetQuery,
    },
    DeleteGroup(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Throttle {
    BytesPerSecond(i64),
    Off,
}

#[derive(Clone, Copy, Debug)]
pub enum OffsetQuery {
    Earliest,
    Latest,
    Time(Time),
    Offset(i64),
}

#[derive(Clone, Debug)]
pub enum ClientCommand {
    AddProducer {
        partitioner: Partitioner,
        settings: Overrides,
    },
    AlterProducer {
        partitioner: Option<Partitioner>,
        settings: Overrides,
    },
    /// With a `rate` in bytes a second, the workload's pace is worked out when it starts.
    Produce {
        workload: Workload,
        rate: Option<i64>,
        wait: bool,
    },
    /// The producer's latest `produce`, or all of them.
    Cancel {
        all: bool,
    },
    AddConsumer(ConsumerApp),
    AlterConsumer {
        process_ms: Option<i64>,
        settings: Overrides,
        /// For a processor, those of its producer.
        output_settings: Option<Overrides>,
    },
    Poll {
        max: Option<i64>,
    },
    Seek(TopicPartition, Position),
    Errand(Errand),
    BeginTransaction,
    /// For a consumer, a commit is that of its positions.
    EndTransaction {
        result: TransactionResult,
        wait: bool,
    },
    Remove,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Name(String),
    Leader(TopicPartition),
    QuorumLeader,
    Coordinator(String),
    TransactionCoordinator(String),
    /// All its brokers. Only a fault can have several targets.
    Rack(String),
}

#[derive(Clone, Debug)]
pub enum Fault {
    Stop,
    Kill,
    PowerOff,
    Start,
    Freeze,
    Thaw,
    Wipe,
    Cut { other: Target, one_way: bool },
    Corrupt { file: String, at: u64, byte: Option<u8> },
    Truncate { file: String, size: u64 },
    Condition(Condition),
}

/// A fault that stays with a process, through its restarts.
#[derive(Clone, Debug)]
pub enum Condition {
    Skew(i64),
    Isolate,
    Slow { disk_ms: Option<i64>, network_ms: Option<i64> },
    Capacity(Option<u64>),
    DropResponse,
    Stall(TopicPartition),
}

#[derive(Clone, Debug)]
pub enum Look {
    Show(Subject),
    Why(Subject),
    Files(Target),
    Dump(Target, String),
    Metadata,
    Topics,
    Groups,
    Clients,
    Help(Option<&'static str>),
}

/// What a lesson asks the page to show.
#[derive(Clone, Debug)]
pub struct ViewRequest {
    pub panel: &'static str,
    /// The only one whose logs are drawn.
    pub topic: Option<String>,
    pub file: Option<(Target, String)>,
    pub offset: Option<i64>,
}

impl Command {
    /// It leaves the run as it is, so it is no part of the script and can be given in the past.
    pub fn only_looks(&self) -> bool {
        matches!(
            self,
            Self::Look(_) | Self::Expect(..) | Self::View(_) | Self::Highlight(_) | Self::Goal { .. } | Self::Tool
        ) || self.only_talks()
    }

    /// It becomes a line of the run's script.
    pub fn is_scripted(&self) -> bool {
        !self.only_looks() && !matches!(self, Self::Rewind(_))
    }

    /// It needs no cluster.
    pub fn only_talks(&self) -> bool {
        matches!(self, Self::Present { .. } | Self::Pause | Self::Mark(_) | Self::Look(Look::Help(_)))
    }
}
