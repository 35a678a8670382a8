//! What brokers count as they work. Kafka's counterparts are `BrokerTopicMetrics` and `RequestMetrics`.

/// Sizes are in production units: under `scale`, a record stands for many.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meters {
    /// Of the batches that producers have had appended.
    pub bytes_in: i64,
    /// Of the batches that were sent to consumers, and to followers.
    pub bytes_out: i64,
    pub replication_bytes_out: i64,
    /// Of those two, what went to a follower or a `client.rack` in another rack. Kafka has no such metric.
    pub cross_rack_bytes: i64,
    /// Produce requests that were answered, and the time from their arrival to that.
    pub produce_requests: i64,
    pub produce_time_ms: i64,
}

impl Meters {
    pub(crate) fn count_sent(&mut self, bytes: i64, is_to_follower: bool, crosses_racks: bool) {
        if is_to_follower {
            self.replication_bytes_out += bytes;
        } else {
            self.bytes_out += bytes;
        }
        if crosses_racks {
            self.cross_rack_bytes += bytes;
        }
    }
}
