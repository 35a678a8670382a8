//! The states of a transactional id. Kafka's counterpart is `TransactionState`.

use logarium_log::TransactionResult::{self, Abort, Commit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionState {
    /// Its producer has an epoch, and has had no transaction in it.
    Empty,
    Ongoing,
    /// The outcome is decided, and the markers are being written.
    Prepare(TransactionResult),
    Complete(TransactionResult),
}

impl TransactionState {
    /// Each at the place of its number in `__transaction_state`.
    pub const ALL: [Self; 6] = [
        Self::Empty,
        Self::Ongoing,
        Self::Prepare(Commit),
        Self::Prepare(Abort),
        Self::Complete(Commit),
        Self::Complete(Abort),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::Ongoing => "Ongoing",
            Self::Prepare(Commit) => "PrepareCommit",
            Self::Prepare(Abort) => "PrepareAbort",
            Self::Complete(Commit) => "CompleteCommit",
            Self::Complete(Abort) => "CompleteAbort",
        }
    }

    /// Some partition may hold records of it that have no marker.
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::Ongoing | Self::Prepare(_))
    }
}

/// Each has the number that `__transaction_state` gives it. Level 1 changed only how that topic is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionVersion {
    Original = 0,
    /// KIP-890.
    Two = 2,
}

impl TransactionVersion {
    /// `first_of_two` is the version of the request from which on it belongs to KIP-890.
    pub(crate) fn of_request(version: i16, first_of_two: i16) -> Self {
        if version >= first_of_two { Self::Two } else { Self::Original }
    }
}
