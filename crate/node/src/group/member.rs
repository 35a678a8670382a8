//! What a member is under either protocol.

use std::rc::Rc;

use logarium_log::collections::Map;

use crate::event::RebalanceCause;
use crate::{Caller, Context, KafkaError, Liveness, TopicPartition};

/// A broker here does not know where a client is.
pub(super) const MEMBER_HOST: &str = "/127.0.0.1";

#[derive(Clone, Debug, Default)]
pub struct Member {
    pub client_id: Rc<str>,
    /// A *static* member has one (KIP-345). It keeps its place, and its partitions, through a restart.
    pub instance_id: Option<String>,
    pub session_timeout_ms: i32,
    pub rebalance_timeout_ms: i32,
    pub last_heard: Liveness,
    pub topics: Vec<Rc<str>>,
    /// What it is meant to read.
    pub assigned: Vec<TopicPartition>,
    /// What it has claimed and not released.
    pub owned: Vec<TopicPartition>,
    /// Its request, while the coordinator holds it for the sake of other members.
    pub(super) parked: Option<Caller>,
}

impl Member {
    /// A member whose request is parked cannot heartbeat, and is not expected to.
    pub fn expiry(&self) -> Option<Liveness> {
        self.parked.is_none().then(|| self.last_heard + self.session_timeout_ms.into())
    }
}

/// A member as one of the protocols has it.
pub(super) trait ProtocolMember {
    fn common(&self) -> &Member;
}

/// By member id.
pub(super) type Members<M> = Map<String, M>;

/// A member that must go, and the reason to give.
pub(super) type Removal = (String, RebalanceCause);

/// The member id that an instance id has now.
pub(super) fn static_member_id<M: ProtocolMember>(members: &Members<M>, instance_id: Option<&str>) -> Option<String> {
    let instance_id = instance_id?;
    let found = members.iter().find(|(_, member)| member.common().instance_id.as_deref() == Some(instance_id));
    found.map(|(id, _)| id.clone())
}

/// A static member that has been replaced is told so, or the two would push each other out for ever.
pub(super) fn validated<'m, M: ProtocolMember>(
    members: &'m mut Members<M>,
    member_id: &str,
    instance_id: Option<&str>,
) -> Result<&'m mut M, KafkaError> {
    if static_member_id(members, instance_id).is_some_and(|current| current != member_id) {
        return Err(KafkaError::FencedInstanceId);
    }
    members.get_mut(member_id).ok_or(KafkaError::UnknownMemberId)
}

/// The member that a LeaveGroup names. A tool names a static member by its instance id alone.
pub(super) fn leaver<M: ProtocolMember>(
    members: &mut Members<M>,
    member_id: &str,
    instance_id: Option<&str>,
) -> Result<Removal, KafkaError> {
    let by_instance = static_member_id(members, instance_id).filter(|_| member_id.is_empty());
    let id = by_instance.unwrap_or(member_id.into());
    let client = validated(members, &id, instance_id)?.common().client_id.clone();
    Ok((id, RebalanceCause::Left(client)))
}

/// Those that have been silent for their session timeout. A crash and a long pause look the same from here.
pub(super) fn expired<M: ProtocolMember>(ctx: &mut Context, members: &Members<M>) -> Vec<Removal> {
    let mut removals = Vec::new();
    for (id, member) in members {
        let Member { client_id, session_timeout_ms, .. } = member.common();
        if member.common().expiry().is_some_and(|expiry| ctx.due(expiry)) {
            removals
                .push((id.clone(), RebalanceCause::SessionExpired(client_id.clone(), (*session_timeout_ms).into())));
        }
    }
    removals
}

/// Those that are alive, but have held up a rebalance for longer than their rebalance timeout.
pub(super) fn too_slow<M: ProtocolMember>(members: &Members<M>, mut is_late: impl FnMut(&M) -> bool) -> Vec<Removal> {
    let late = members.iter().filter(|(_, member)| is_late(member));
    late.map(|(id, member)| (id.clone(), RebalanceCause::TooSlow(member.common().client_id.clone()))).collect()
}
