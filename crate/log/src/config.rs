//! The topic settings that a log obeys. Kafka's counterpart is `LogConfig`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogConfig {
    pub segment_bytes: u64,
    pub segment_ms: i64,
    pub segment_index_bytes: u64,
    pub index_interval_bytes: u64,
    /// Whether `cleanup.policy` includes `delete`. If not, the two retention limits do not apply.
    pub delete: bool,
    pub retention_ms: Option<i64>,
    pub retention_bytes: Option<u64>,
    pub file_delete_delay_ms: i64,
    /// Whether `cleanup.policy` includes `compact`.
    pub compact: bool,
    /// In millionths.
    pub min_cleanable_dirty_ratio: u64,
    pub min_compaction_lag_ms: i64,
    pub max_compaction_lag_ms: i64,
    pub delete_retention_ms: i64,
    /// `None` keeps whatever the producer chose.
    pub compression: Option<crate::Compression>,
    /// Each stored byte counts this many times towards `segment_bytes` and `retention_bytes`. Kafka has no such thing.
    pub scale: u64,
    pub max_message_bytes: u64,
    pub log_append_time: bool,
    pub timestamp_before_max_ms: i64,
    pub timestamp_after_max_ms: i64,
    pub flush_messages: i64,
    pub flush_ms: i64,
    pub producer_id_expiration_ms: i64,
}

impl Default for LogConfig {
    fn default() -> Self {
        use crate::units::{DAY, HOUR, MINUTE};
        Self {
            segment_bytes: 1 << 30,
            segment_ms: 7 * DAY,
            segment_index_bytes: 10 << 20,
            index_interval_bytes: 4096,
            delete: true,
            retention_ms: Some(7 * DAY),
            retention_bytes: None,
            file_delete_delay_ms: MINUTE,
            compact: false,
            min_cleanable_dirty_ratio: 500_000,
            min_compaction_lag_ms: 0,
            max_compaction_lag_ms: i64::MAX,
            delete_retention_ms: DAY,
            compression: None,
            scale: 1,
            max_message_bytes: 1_048_588,
            log_append_time: false,
            timestamp_before_max_ms: i64::MAX,
            timestamp_after_max_ms: HOUR,
            flush_messages: i64::MAX,
            flush_ms: i64::MAX,
            producer_id_expiration_ms: DAY,
        }
    }
}

impl LogConfig {
    /// The active segment is never cleaned, so `max.compaction.lag.ms` rolls it too.
    pub fn roll_after_ms(&self) -> i64 {
        if self.compact { self.segment_ms.min(self.max_compaction_lag_ms) } else { self.segment_ms }
    }
}
