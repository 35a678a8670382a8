//! Values that are each valid, but that Kafka refuses together.

use std::fmt::{self, Display};

use super::{BrokerSettings, Overrides, ProducerSettings, TopicSettings};

/// A setting's name and its value.
type Named = (&'static str, i64);

/// One setting is above another that limits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    limited: Named,
    limit: Named,
    may_be_equal: bool,
}

impl Conflict {
    /// A change that ends it. Where one of the two is only a bound on the other, the bound gives way.
    pub fn remedy(self) -> Named {
        let ((limited, value), (limit, most)) = (self.limited, self.limit);
        if limit.starts_with("group.consumer.max.") {
            (limit, value)
        } else {
            (limited, most - i64::from(!self.may_be_equal))
        }
    }
}

impl Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ((limited, value), (limit, most)) = (self.limited, self.limit);
        let relation = if self.may_be_equal { "at most" } else { "below" };
        write!(f, "{limited} must be {relation} {limit}, but they are {value} and {most}. Kafka refuses that too.")
    }
}

fn at_most(limited: Named, limit: Named) -> Option<Conflict> {
    (limited.1 > limit.1).then_some(Conflict { limited, limit, may_be_equal: true })
}

fn below(limited: Named, limit: Named) -> Option<Conflict> {
    (limited.1 >= limit.1).then_some(Conflict { limited, limit, may_be_equal: false })
}

impl TopicSettings {
    /// Kafka's counterpart is `LogConfig.validateValues`.
    pub fn conflict(&self) -> Option<Conflict> {
        at_most(
            ("min.compaction.lag.ms", self.min_compaction_lag_ms),
            ("max.compaction.lag.ms", self.max_compaction_lag_ms),
        )
    }
}

impl ProducerSettings {
    /// Each batch takes `batch.size` from the pool, so Java's `send` would throw for every record.
    pub fn conflict(&self) -> Option<Conflict> {
        at_most(("batch.size", self.batch_size), ("buffer.memory", self.buffer_memory))
    }
}

/// What keeps a node with this `server.properties` from starting. Kafka's counterparts are `KafkaConfig.validateValues`
/// and `GroupCoordinatorConfig`.
pub fn server_conflict(properties: &Overrides) -> Option<Conflict> {
    let broker = BrokerSettings::from(properties);
    let fetch_wait = ("replica.fetch.wait.max.ms", broker.replica_fetch_wait_max_ms);
    let session = ("group.consumer.session.timeout.ms", broker.consumer_session_timeout_ms);
    let heartbeat = ("group.consumer.heartbeat.interval.ms", broker.consumer_heartbeat_interval_ms);
    // An idle follower's fetch is held for this long. It would time out, or fall out of the ISR.
    at_most(fetch_wait, ("replica.socket.timeout.ms", broker.replica_socket_timeout_ms))
        .or(at_most(fetch_wait, ("replica.lag.time.max.ms", broker.replica_lag_time_max_ms)))
        .or(at_most(("group.consumer.min.session.timeout.ms", broker.consumer_min_session_timeout_ms), session))
        .or(at_most(session, ("group.consumer.max.session.timeout.ms", broker.consumer_max_session_timeout_ms)))
        .or(below(heartbeat, session))
        .or(at_most(("group.consumer.min.heartbeat.interval.ms", broker.consumer_min_heartbeat_interval_ms), heartbeat))
        .or(at_most(heartbeat, ("group.consumer.max.heartbeat.interval.ms", broker.consumer_max_heartbeat_interval_ms)))
        .or(TopicSettings::resolve(&|setting| properties.get(setting.broker_name)).conflict())
}

/// A topic may have `retention.ms=0`, but a broker's default may not be that.
pub fn has_zero_default_retention(properties: &Overrides) -> bool {
    properties.get("log.retention.ms").is_some_and(|value| value == "0")
}
