//! Sending a consumer to a follower in its own rack (KIP-392). Kafka's counterpart is `RackAwareReplicaSelector`.

use kafka_protocol::messages::FetchRequest;

use super::{Broker, Replica};
use crate::NodeId;

impl Broker {
    /// What a leader answers in place of records. `None` if the consumer is to read them here.
    pub(super) fn preferred_read_replica(
        &self,
        replica: &Replica,
        fetch: &FetchRequest,
        offset: i64,
    ) -> Option<NodeId> {
        let leadership = replica.leadership().filter(|_| self.settings.broker.selects_replica_by_rack)?;
        let is_in_its_rack = |id| self.image.rack_of(id) == Some(fetch.rack_id.as_str());
        if is_in_its_rack(self.id) {
            return None;
        }
        // One that is out of sync might fall further behind, and take the consumer with it.
        let candidates = leadership.followers.iter().filter(|(id, follower)| {
            let has_offset = (follower.start_offset..=follower.end_offset).contains(&offset);
            is_in_its_rack(**id) && leadership.isr.contains(id) && has_offset
        });
        candidates.max_by_key(|(_, follower)| follower.end_offset).map(|(id, _)| *id)
    }
}
