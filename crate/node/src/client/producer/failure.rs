//! Why a producer gave up on records.

use std::fmt::{self, Display};
use std::rc::Rc;

use super::Blocked;
use crate::KafkaError;
use crate::event::error_cause;
use crate::message::error_name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SendFailure {
    pub topic: Rc<str>,
    /// What the application is told. Java's `TimeoutException` is `RequestTimedOut`.
    pub error: KafkaError,
    pub cause: FailureCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureCause {
    /// `send` refused it, for one of the producer's own settings.
    RecordTooLarge {
        bytes: usize,
        setting: &'static str,
    },
    /// `send` blocked for `max.block.ms`.
    Blocked(Blocked),
    /// The leader refused the batch, and a retry would not help.
    Refused {
        batch_bytes: usize,
    },
    OutOfRetries,
    /// Its transaction was aborted, or could not commit any more.
    TransactionFailed,
    /// `delivery.timeout.ms` has passed.
    Expired(Obstacle),
}

/// What a batch was last held up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoProducerId,
    NoLeader,
    NoConnection,
    NoAnswer,
    Error(KafkaError),
}

impl SendFailure {
    /// Those that decided it, the most direct first.
    pub fn settings(&self) -> Vec<&'static str> {
        let of = |error| error_cause(error).map_or(&[][..], |cause| cause.settings);
        match self.cause {
            FailureCause::RecordTooLarge { setting, .. } => vec![setting],
            FailureCause::Blocked(Blocked::BufferFull) => vec!["max.block.ms", "buffer.memory"],
            FailureCause::Blocked(_) => vec!["max.block.ms"],
            FailureCause::Refused { .. } | FailureCause::TransactionFailed => of(self.error).into(),
            FailureCause::OutOfRetries => [&["retries"], of(self.error)].concat(),
            FailureCause::Expired(Obstacle::Error(error)) => [&["delivery.timeout.ms"], of(error)].concat(),
            FailureCause::Expired(_) => vec!["delivery.timeout.ms"],
        }
    }
}

/// The cause, in sentences. The last has no full stop.
impl Display for SendFailure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let of = |error| error_cause(error).map_or("The broker gave no reason", |cause| cause.text);
        match self.cause {
            FailureCause::RecordTooLarge { bytes, setting } => {
                write!(f, "The record has {bytes} bytes before compression, more than the producer's {setting}")
            }
            FailureCause::Blocked(Blocked::BufferFull) => {
                f.write_str("Unanswered batches had used up buffer.memory for all of max.block.ms")
            }
            FailureCause::Blocked(Blocked::UnknownPartition) => {
                f.write_str("The brokers knew no such topic or partition for all of max.block.ms")
            }
            FailureCause::Blocked(_) => f.write_str("No broker answered a request for metadata within max.block.ms"),
            FailureCause::Refused { batch_bytes } => {
                write!(f, "The leader refused a batch of {batch_bytes} bytes. {}", of(self.error))
            }
            FailureCause::TransactionFailed => f.write_str(of(self.error)),
            FailureCause::OutOfRetries => write!(f, "{}. The producer's retries were used up", of(self.error)),
            FailureCause::Expired(obstacle) => {
                f.write_str("delivery.timeout.ms ran out while ")?;
                match obstacle {
                    Obstacle::NoProducerId => f.write_str("the producer had no producer id"),
                    Obstacle::NoLeader => f.write_str("the producer knew no leader of the partition"),
                    Obstacle::NoConnection => f.write_str("the producer could not connect to the leader"),
                    Obstacle::NoAnswer => f.write_str("the producer waited for the leader's answer"),
                    Obstacle::Error(error) => {
                        write!(f, "the producer retried after {}. {}", error_name(error), of(error))
                    }
                }
            }
        }
    }
}
