//! The clients, as the manifest has them. This is a stored format: see docs/storage.md.

use std::rc::Rc;

use logarium_node::client::{consumer, producer};
use logarium_node::settings::Overrides;
use logarium_node::{KafkaError, TopicPartition, workload};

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
        #[serde(default, skip_serializing_if = "Option::is_none")]
        handover: Option<TransactionHandover>,
    }
}

stored_struct! {
    TransactionHandover for producer::TransactionHandover {
        producer_id: i64,
        epoch: i16,
        stage: TransactionStage,
        has_writes: bool,
        next_sequences: Vec<(TopicPartition, i32)>,
    }
}

stored_enum! {
    TransactionStage for producer::TransactionStage {
        Initializing,
        Ready,
        Open,
        Ending(result: TransactionResult),
        MustAbort(error: ErrorCode),
        Failed(error: ErrorCode),
    }
}

stored_enum! { pub(super) TransactionResult for logarium_log::TransactionResult { Abort, Commit } }

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct ErrorCode(i16);

impl Form for ErrorCode {
    type Live = KafkaError;
    fn of(error: &KafkaError) -> Self {
        Self(error.code())
    }
    fn into_live(self) -> KafkaError {
        KafkaError::try_from_code(self.0).unwrap_or(KafkaError::UnknownServerError)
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
        #[serde(default, skip_serializing_if = "Option::is_none")]
        processor: Option<ProcessorApp>,
    }
}

stored_struct! { ProcessorApp for workload::ProcessorApp { to: Rc<str>, guarantee: Guarantee, settings: Overrides } }

stored_enum! { Guarantee for workload::Guarantee { AtLeastOnce, ExactlyOnce } }

stored_struct! { pub(crate) Handover for consumer::Handover { member_id: String, positions: Vec<(TopicPartition, i64)> } }
