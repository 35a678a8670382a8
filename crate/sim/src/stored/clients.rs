//! The clients, as the manifest has them. This is a stored format: see docs/storage.md.

use std::rc::Rc;

use logarium_node::client::{consumer, producer};
use logarium_node::settings::Overrides;
use logarium_node::{TopicPartition, workload};

use super::form::{Form, stored_enum, stored_struct};

stored_struct! {
    pub(crate) ProducerApp for workload::ProducerApp {
        settings: Overrides,
        partitioner: Partitioner,
        jobs: Vec<Job>,
        sent: u64,
        acked: u64,
        failed: u64,
        last_error: Option<i16>,
    }
}

stored_enum! { Partitioner for producer::Partitioner { Murmur2, Crc32, RoundRobin, Hashcode } }

stored_struct! { Job for workload::Job { id: u64, workload: Workload, sent: u64, next_burst_at: i64 } without progress }

stored_struct! {
    Workload for workload::Workload {
        topic: Rc<str>,
        key: Payload,
        value: Payload,
        headers: Vec<(String, Option<Vec<u8>>)>,
        partition: Option<i32>,
        timestamp: Time,
        count: Option<u64>,
        burst: u64,
        every_ms: Option<i64>,
    }
}

stored_enum! { Payload for workload::Payload { Null, Bytes(bytes: Vec<u8>), Keys(count: u64), Numbered, Sized(size: u32), InTurn(texts: Vec<String>) } }

stored_enum! { Time for workload::Time { FromNow(ms: i64), At(timestamp: i64) } }

stored_struct! {
    pub(crate) ConsumerApp for workload::ConsumerApp {
        topics: Vec<Rc<str>>,
        group: Option<Rc<str>>,
        settings: Overrides,
        process_ms: i64,
        manual: bool,
        received: u64,
        last_error: Option<i16>,
    }
}

stored_struct! { pub(crate) Handover for consumer::Handover { member_id: String, positions: Vec<(TopicPartition, i64)> } }
