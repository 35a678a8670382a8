//! Looking transactions up, from outside the nodes.

use logarium_log::collections::Set;
use logarium_node::transaction::{TransactionMetadata, TransactionShard, partition_for_transaction};

use super::{Process, World};

impl World {
    pub fn transaction_coordinator(&self, transactional_id: &str) -> Option<&Process> {
        self.leader(&partition_for_transaction(&self.metadata, transactional_id)?)
    }

    /// `None` while the id has no coordinator to ask.
    pub fn transaction_shard(&self, transactional_id: &str) -> Option<&TransactionShard> {
        self.transaction_coordinator(transactional_id)?
            .broker()?
            .transactions
            .shard_of(&self.metadata, transactional_id)
    }

    /// As its coordinator knows it.
    pub fn transaction(&self, transactional_id: &str) -> Option<&TransactionMetadata> {
        self.transaction_shard(transactional_id)?.transactions.get(transactional_id)
    }

    /// Every id that a producer has or that a coordinator knows.
    pub fn transactional_ids(&self) -> Vec<&str> {
        let brokers = self.processes.iter().filter_map(Process::broker);
        let known = brokers.flat_map(|broker| broker.transactions.transactions()).map(|(id, _)| &**id);
        Set::from_iter(self.processes.iter().filter_map(Process::transactional_id).chain(known)).into_vec()
    }

    /// A partition knows a transaction only by its producer id. A coordinator or the producer itself has the name.
    pub fn transactional_id_of(&self, producer_id: i64) -> Option<&str> {
        let mut known =
            self.processes.iter().filter_map(Process::broker).flat_map(|broker| broker.transactions.transactions());
        let has_id = |process: &&Process| {
            process.producer_client().is_some_and(|client| client.producer_id() == Some(producer_id))
        };
        let of_client = || self.processes.iter().find(has_id)?.transactional_id();
        known.find(|(_, metadata)| metadata.producer_id == producer_id).map(|(id, _)| &**id).or_else(of_client)
    }

    /// The simulated clients that have this id. All but the latest to start are fenced.
    pub fn holders_of(&self, transactional_id: &str) -> impl Iterator<Item = &Process> {
        self.processes.iter().filter(move |process| process.transactional_id() == Some(transactional_id))
    }
}
