//! The manifest: what a saved world has beside its nodes' files. This is a stored format: see docs/storage.md.
//!
//! These types exist only to be stored. A field may be added if it has a default. Any other change is a new format.

mod clients;
mod form;
mod json;
mod ledger;
mod run_files;
mod saved;

use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_node::settings::Overrides;
use logarium_node::{NodeId, TopicPartition, event};
use serde::{Deserialize, Serialize};

use crate::world::{Act as LiveAct, Deed as LiveDeed};
use form::{Form, stored_enum, stored_struct};
use ledger::Ledger;

pub use json::{Mismatch, from_json};
pub use saved::Saved;

pub(crate) const FIRST_FORMAT: u32 = 1;
/// It adds transactions, processors, racks, throttles and stalled followers, which an older build would drop without a word.
pub(crate) const SECOND_FORMAT: u32 = 2;
/// It adds the ledger's files of runs.
pub(crate) const NEWEST_FORMAT: u32 = 3;

/// What every format has.
#[derive(Deserialize)]
pub(crate) struct Versioned {
    pub format: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub engine: String,
    pub seed: u64,
    pub start: i64,
    pub now: i64,
    pub next_entry_id: u64,
    pub next_serial: u64,
    /// Where the committed part of the metadata log ends, and in which epoch.
    pub metadata_offset: i64,
    pub metadata_epoch: i32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending_elections: Vec<PendingElection>,
    pub properties: Overrides,
    pub processes: Vec<Process>,
    pub cuts: Vec<(Rc<str>, Rc<str>)>,
    pub ledger: Ledger,
    pub script: Vec<Act>,
    /// False if the run rests on records or files from outside.
    pub is_replayable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<KnownReplay>,
}

/// What one build of the engine knows of replaying the script. Another build must find out for itself.
#[derive(Serialize, Deserialize)]
pub(crate) struct KnownReplay {
    pub build: String,
    pub result: ReplayResult,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ReplayResult {
    Exact,
    SameDigest,
    OtherDigest,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Process {
    pub name: Rc<str>,
    pub state: State,
    pub halted: Option<String>,
    pub conditions: Conditions,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stalled: Vec<TopicPartition>,
    pub role: Role,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    Node {
        id: NodeId,
        incarnation: Option<[u8; 16]>,
        capacity: Option<u64>,
        /// For each file that is partly in the page cache, how much of it is not.
        synced: Map<String, u64>,
    },
    Producer(clients::ProducerApp),
    Consumer {
        app: clients::ConsumerApp,
        handover: clients::Handover,
    },
}

stored_enum! { pub(crate) State for crate::world::State { Up, Frozen, Down, PoweredOff } }

stored_struct! {
    pub(crate) Conditions for crate::world::Conditions {
        skew_ms: i64,
        disk_delay_ms: i64,
        network_delay_ms: i64,
        isolated: bool,
        drops_next_response: bool,
    }
}

stored_struct! {
    pub(crate) PendingElection for crate::world::PendingElection {
        controller: Rc<str>,
        quorum_epoch: i32,
        until_offset: i64,
        partition: TopicPartition,
        leader: Option<(NodeId, LeaderChoice)>,
        leader_epoch: i32,
        cause: PartitionCause,
    }
}

stored_enum! { LeaderChoice for event::LeaderChoice { InSync, Preferred, Eligible, LastKnown, Unclean } }

stored_enum! {
    PartitionCause for event::PartitionCause {
        Fenced(broker: NodeId),
        Unfenced(broker: NodeId),
        ShuttingDown(broker: NodeId),
        Crashed(broker: NodeId),
        LeaderAsked,
        AdminAsked,
        PeriodicCheck,
    }
}

stored_struct! { pub(crate) Act for LiveAct { deed: Deed, at: i64, until: i64 } }

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Deed {
    Step { exact: bool },
    Line(Rc<str>),
    Unfinished(Rc<str>),
}

impl Form for Deed {
    type Live = LiveDeed;
    fn of(live: &LiveDeed) -> Self {
        match live.clone() {
            LiveDeed::Step { exact } => Self::Step { exact },
            LiveDeed::Line(text) => Self::Line(text),
            LiveDeed::Unfinished(text) => Self::Unfinished(text),
        }
    }
    fn into_live(self) -> LiveDeed {
        match self {
            Self::Step { exact } => LiveDeed::Step { exact },
            Self::Line(text) => LiveDeed::Line(text),
            Self::Unfinished(text) => LiveDeed::Unfinished(text),
        }
    }
}
