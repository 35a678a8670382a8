//! Taking up and letting go of partitions, as an assignment says or by hand. It happens only between polls, so the
//! application is never at work on a partition that it has released.

use kafka_protocol::messages::HeartbeatRequest;

use super::{Consumer, Membership, Position, Stage};
use crate::group::{CLAIM_TAG, RELEASE_TAG, encode_assignment};
use crate::{Context, Event, Observation, Request, TopicPartition};

/// Something that a person has asked a member to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Errand {
    /// Its positions, or else this one offset.
    Commit(Option<(TopicPartition, i64)>),
    Claim(TopicPartition),
    Release(TopicPartition),
}

impl Errand {
    fn tagged(&self) -> Option<(i32, bytes::Bytes)> {
        match self {
            Self::Commit(_) => None,
            Self::Claim(name) => Some((CLAIM_TAG, encode_assignment(std::slice::from_ref(name)))),
            Self::Release(name) => Some((RELEASE_TAG, encode_assignment(std::slice::from_ref(name)))),
        }
    }

    pub(super) fn is_carried_by(&self, request: &Request) -> bool {
        match (self.tagged(), request) {
            (Some((tag, bytes)), Request::Heartbeat(heartbeat)) => {
                heartbeat.unknown_tagged_fields.get(&tag) == Some(&bytes)
            }
            _ => matches!((self, request), (Self::Commit(_), Request::OffsetCommit(_))),
        }
    }
}

impl Consumer {
    /// Whether it is about to give up a partition, and so should commit first.
    pub(super) fn is_letting_go(&self, group: &Membership) -> bool {
        let revokes = group.incoming.as_ref().is_some_and(|next| self.cursors.keys().any(|name| !next.contains(name)));
        // A cooperative member of the classic protocol has committed before it rejoined, and does not again.
        (revokes && group.uses_consumer_protocol)
            || group.stage == Stage::Unjoined
            || self.closing.is_some()
            || matches!(group.errand, Some(Errand::Release(_)))
    }

    pub(super) fn take_up_assignment(&mut self, ctx: &mut Context, group: &mut Membership) {
        let Some(partitions) = group.incoming.take() else { return };
        // After a reload, a cooperative member has also said that it owns what it inherited.
        let inherited = self.inherited.iter().map(|(name, _)| name).filter(|_| self.settings.is_cooperative());
        let revoked: Vec<_> =
            self.cursors.keys().chain(inherited).filter(|name| !partitions.contains(name)).cloned().collect();
        self.cursors.retain(|name, _| !revoked.contains(name));

        self.inherited.retain(|(name, _)| partitions.contains(name));
        partitions.iter().for_each(|name| self.assign(ctx, name.clone(), Position::Committed));
        // The coordinator hands a revoked partition on only when it hears of it.
        if group.uses_consumer_protocol {
            group.next_heartbeat = ctx.now.live;
        } else if !revoked.is_empty() {
            group.stage = Stage::Unjoined;
        }
        group.assigned = partitions.clone();
        group.released = Vec::new();
        group.made_last_commit = false;
        group.commit_retry_at = None;
        group.next_auto_commit = ctx.now.calendar + self.settings.auto_commit_interval_ms;
        ctx.observe(Observation::Owning {
            group: group.group.clone(),
            generation: group.generation,
            partitions: partitions.clone(),
        });
        ctx.emit(Event::Assigned { partitions, revoked });
    }

    pub(super) fn ownership_request(&self, group: &Membership) -> Option<Request> {
        // A member that has yet to get its partitions waits for them. One whose generation is over asks, and is refused.
        let is_ready = group.is_settled() || (group.stage == Stage::Unjoined && !group.assigned.is_empty());
        let (tag, bytes) = group.errand.as_ref()?.tagged().filter(|_| self.is_polling && is_ready)?;
        Some(group.heartbeat_request().with_unknown_tagged_field(tag, bytes).into())
    }

    /// Releases are not in the coordinator's log, so a member repeats them in case its coordinator has changed.
    pub(super) fn with_releases(&self, group: &Membership, heartbeat: HeartbeatRequest) -> HeartbeatRequest {
        let released: Vec<_> = group.assigned.iter().filter(|name| !self.cursors.contains_key(name)).cloned().collect();
        if released.is_empty() {
            heartbeat
        } else {
            heartbeat.with_unknown_tagged_field(RELEASE_TAG, encode_assignment(&released))
        }
    }

    pub(super) fn finish_errand(&mut self, ctx: &mut Context, group: &mut Membership) {
        match (group.errand.take(), group.outcome) {
            (Some(Errand::Claim(name)), Some(Ok(()))) => {
                group.released.retain(|(released, _)| *released != name);
                self.assign(ctx, name, Position::Committed);
            }
            (Some(Errand::Release(name)), Some(Ok(()))) => {
                let cursor = self.cursors.remove(&name);
                group
                    .released
                    .extend(cursor.and_then(|cursor| cursor.uncommitted_position()).map(|offset| (name, offset)));
            }
            _ => {}
        }
        group.made_last_commit = false;
    }
}
