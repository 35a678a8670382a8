//! Where a batch or a producer stands in its transaction, in the words that `show`, "why?" and the page share.

use logarium_log::{AbortedSet, Batch, Disk, Log, Marker, TransactionResult};
use logarium_node::client::producer::TransactionStage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BatchStatus {
    NotTransactional,
    /// This log has no marker for it yet.
    Open,
    Ended(TransactionResult),
    Marker(TransactionResult),
}

impl BatchStatus {
    /// `aborted` has the log's aborted transactions, at least those that overlap the batch.
    pub fn among(log: &Log, aborted: &AbortedSet, batch: &Batch) -> Self {
        match Marker::read(batch) {
            Some(marker) => Self::Marker(marker.result),
            None if !batch.header.is_transactional() => Self::NotTransactional,
            None if log.is_in_open_transaction(&batch.header) => Self::Open,
            None => Self::Ended(TransactionResult::from_committed(aborted.find(&batch.header).is_none())),
        }
    }

    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::NotTransactional => return None,
            Self::Open => "open",
            Self::Ended(TransactionResult::Commit) => "committed",
            Self::Ended(TransactionResult::Abort) => "aborted",
            Self::Marker(TransactionResult::Commit) => "commit-marker",
            Self::Marker(TransactionResult::Abort) => "abort-marker",
        })
    }

    pub fn of(log: &Log, disk: &dyn Disk, batch: &Batch) -> Self {
        let offsets = batch.header.base_offset..batch.header.next_offset();
        Self::among(log, &AbortedSet::new(log.aborted_transactions(disk, offsets)), batch)
    }
}

pub(crate) fn stage_name(stage: TransactionStage) -> &'static str {
    match stage {
        TransactionStage::Initializing => "initializing",
        TransactionStage::Ready => "ready",
        TransactionStage::Open => "open",
        TransactionStage::Ending(TransactionResult::Commit) => "committing",
        TransactionStage::Ending(TransactionResult::Abort) => "aborting",
        TransactionStage::MustAbort(_) => "must-abort",
        TransactionStage::Failed(_) => "failed",
    }
}
