//! What can go wrong in a log. A broker turns each of these into one of Kafka's error codes.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("no space is left on the disk")]
    DiskFull,
    #[error("{0}")]
    Corrupt(&'static str),
    #[error("{0}")]
    InvalidRecord(&'static str),
    #[error("the batch is larger than max.message.bytes")]
    MessageTooLarge,
    #[error("the batch is larger than segment.bytes")]
    RecordListTooLarge,
    #[error("a timestamp is further from the broker's clock than the topic allows")]
    InvalidTimestamp,
    #[error("the offset is outside the log")]
    OffsetOutOfRange,
    #[error("the batch does not carry the producer's next sequence number")]
    OutOfOrderSequence,
    #[error("the producer has since used a newer epoch")]
    InvalidProducerEpoch,
    #[error("the batch is not transactional, though its producer has a transaction open")]
    InvalidTransactionState,
    #[error("a newer transaction coordinator has written a marker for this producer")]
    CoordinatorFenced,
}
