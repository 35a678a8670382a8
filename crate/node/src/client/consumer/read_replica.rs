//! Reading from the follower that a leader has named (KIP-392). Kafka's counterpart is `AbstractFetch.selectReadReplica`.
//!
//! The consumer stays with that follower until it gets an error, or for `metadata.max.age.ms`. Then it asks the leader
//! again. So a follower that has stopped copying can starve its consumers for that long.

use super::Cursor;
use crate::time::next_run;
use crate::{Context, NodeId};

#[derive(Clone, Copy, Debug)]
pub(super) struct ReadReplica {
    broker: NodeId,
    /// On the calendar.
    named_at: i64,
    /// When it will ask the leader again, once there has been a fault.
    expires_at: Option<i64>,
}

impl ReadReplica {
    pub fn new(broker: NodeId, now: i64) -> Self {
        Self { broker, named_at: now, expires_at: None }
    }
}

impl Cursor {
    /// The follower that it reads from, if it does not read from the leader.
    pub fn read_replica(&self) -> Option<NodeId> {
        self.read_replica.map(|replica| replica.broker)
    }

    /// Only the first expiry after a fault can lead to another replica, so the others are left out.
    pub(super) fn expire_read_replica(&mut self, ctx: &mut Context, max_age_ms: i64) {
        let Some(replica) = self.read_replica.as_mut().filter(|replica| replica.named_at <= ctx.last_fault_at) else {
            return;
        };
        let next = next_run(replica.named_at + max_age_ms, max_age_ms, ctx.last_fault_at);
        if ctx.due_on(*replica.expires_at.get_or_insert(next)) {
            self.read_replica = None;
        }
    }
}
