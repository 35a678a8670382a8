//! Leading each request to its group, and to the protocol that the group has.

use kafka_protocol::messages::*;

use super::consumer::JOINING;
use super::member::leaver;
use super::offsets::commit_response;
use super::transactional_offsets::txn_commit_response;
use super::{ConsumerGroup, Group, GroupCoordinator, Protocol};
use crate::coordinator::{Operation, PartitionWriter};
use crate::{Caller, Context, KafkaError, Request, Response};

/// The one group that a request is about.
pub(crate) fn group_id(request: &Request) -> Option<&str> {
    Some(match request {
        Request::JoinGroup(request) => &request.group_id,
        Request::SyncGroup(request) => &request.group_id,
        Request::Heartbeat(request) => &request.group_id,
        Request::LeaveGroup(request) => &request.group_id,
        Request::ConsumerGroupHeartbeat(request) => &request.group_id,
        Request::OffsetCommit(request) => &request.group_id,
        Request::TxnOffsetCommit(request) => &request.group_id,
        Request::OffsetFetch(request) => &request.group_id,
        #[cfg(feature = "real-clients")]
        Request::OffsetDelete(request) => &request.group_id,
        _ => return None,
    })
}

fn needs_write(request: &Request) -> bool {
    match request {
        Request::ConsumerGroupHeartbeat(request) => request.member_epoch == JOINING,
        #[cfg(feature = "real-clients")]
        Request::OffsetDelete(_) => true,
        _ => matches!(request, Request::JoinGroup(_) | Request::OffsetCommit(_) | Request::TxnOffsetCommit(_)),
    }
}

impl GroupCoordinator {
    /// `partition` is that of the request's group, if this broker has a replica of it.
    pub(crate) fn on_request(
        &mut self,
        ctx: &mut Context,
        partition: Option<&mut dyn PartitionWriter>,
        mut operation: Operation,
        caller: Caller,
        request: &Request,
    ) {
        let id = group_id(request).unwrap_or_default();
        // For old clients' sake, offsets may belong to the group with no name.
        if id.is_empty() && !matches!(request, Request::OffsetCommit(_) | Request::OffsetFetch(_)) {
            return refuse(ctx, caller, request, KafkaError::InvalidGroupId);
        }
        let Some(partition) = partition else { return refuse(ctx, caller, request, KafkaError::NotCoordinator) };
        let loaded = match self.ready(partition, needs_write(request)) {
            Ok(loaded) => loaded,
            Err(error) => return refuse(ctx, caller, request, error),
        };
        let group = loaded.shard.group(id);
        if let Err(error) = group.handle(ctx, &mut operation, &caller, request) {
            refuse(ctx, caller, request, error);
        }
        group.write_skipped_commits(ctx, &mut operation);
        group.downgrade_if_all_classic(ctx, &mut operation);
        loaded.finish(ctx, partition, operation).ok();
    }
}

impl Group {
    /// On success the request has been answered, parked or held until its commit.
    fn handle(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &Request,
    ) -> Result<(), KafkaError> {
        match request {
            Request::JoinGroup(request) => self.join(ctx, operation, caller, request)?,
            Request::SyncGroup(request) => {
                let instance_id = request.group_instance_id.as_deref();
                self.hear_from(ctx.now.live, &request.member_id, instance_id, request.generation_id)?;
                match &mut self.protocol {
                    Protocol::Classic(classic) => classic.sync(ctx, operation, caller, request)?,
                    Protocol::Consumer(consumer) => consumer.classic_sync(ctx, operation, caller, request)?,
                }
            }
            Request::Heartbeat(request) => {
                self.heartbeat(ctx, request)?;
                ctx.reply(caller.clone(), HeartbeatResponse::default());
            }
            Request::LeaveGroup(request) => {
                let response = self.leave(ctx, operation, request);
                ctx.reply(caller.clone(), response);
            }
            Request::ConsumerGroupHeartbeat(request) => self.consumer_heartbeat(ctx, operation, caller, request)?,
            Request::OffsetCommit(request) => self.commit(ctx, operation, caller, request)?,
            Request::TxnOffsetCommit(request) => self.commit_in_transaction(ctx, operation, caller, request)?,
            Request::OffsetFetch(request) => operation.reply_after_commit(caller.clone(), self.fetch_offsets(request)),
            #[cfg(feature = "real-clients")]
            Request::OffsetDelete(request) => {
                let response = self.delete_offsets(operation, request)?;
                operation.reply_after_commit(caller.clone(), response);
            }
            _ => ctx.hang_up(caller.clone()),
        }
        Ok(())
    }

    fn join(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &JoinGroupRequest,
    ) -> Result<(), KafkaError> {
        let settings = operation.settings;
        let allowed_ms = settings.group_min_session_timeout_ms..=settings.group_max_session_timeout_ms;
        if !allowed_ms.contains(&request.session_timeout_ms.into()) {
            return Err(KafkaError::InvalidSessionTimeout);
        }
        // An empty group takes the protocol of whoever comes first.
        if self.uses_consumer_protocol() && self.is_empty() && !request.protocols.is_empty() {
            self.forget_protocol(ctx, operation);
        }
        match &mut self.protocol {
            Protocol::Classic(classic) => classic.join(ctx, operation, caller, request),
            Protocol::Consumer(consumer) => consumer.classic_join(ctx, operation, caller, request),
        }
    }

    /// The error in a heartbeat's answer is how a classic member learns that it must rejoin.
    fn heartbeat(&mut self, ctx: &mut Context, request: &HeartbeatRequest) -> Result<(), KafkaError> {
        self.hear_from(ctx.now.live, &request.member_id, request.group_instance_id.as_deref(), request.generation_id)?;
        match &mut self.protocol {
            Protocol::Classic(classic) if classic.is_preparing() => return Err(KafkaError::RebalanceInProgress),
            Protocol::Classic(_) => {}
            Protocol::Consumer(consumer) => consumer.classic_heartbeat(ctx.now.live, &request.member_id)?,
        }
        self.change_ownership(ctx, request)
    }

    /// Each member has an outcome of its own.
    fn leave(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        request: &LeaveGroupRequest,
    ) -> LeaveGroupResponse {
        let members = request.members.iter().map(|leaving| {
            let (member_id, instance_id) = (leaving.member_id.as_str(), leaving.group_instance_id.as_deref());
            let outcome = match &mut self.protocol {
                Protocol::Classic(classic) => leaver(&mut classic.members, member_id, instance_id)
                    .map(|removal| classic.remove(ctx, vec![removal])),
                Protocol::Consumer(consumer) => leaver(&mut consumer.members, member_id, instance_id)
                    .map(|removal| consumer.remove(ctx, operation, vec![removal])),
            };
            leave_group_response::MemberResponse::default()
                .with_member_id(leaving.member_id.clone())
                .with_group_instance_id(leaving.group_instance_id.clone())
                .with_error_code(crate::message::code(&outcome))
        });
        LeaveGroupResponse::default().with_members(members.collect())
    }

    fn consumer_heartbeat(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &ConsumerGroupHeartbeatRequest,
    ) -> Result<(), KafkaError> {
        ConsumerGroup::validate(caller, request)?;
        if request.member_epoch == JOINING {
            self.upgrade(ctx, operation)?;
        }
        match &mut self.protocol {
            Protocol::Classic(_) => Err(KafkaError::UnknownMemberId),
            Protocol::Consumer(consumer) => consumer.heartbeat(ctx, operation, caller, request),
        }
    }
}

pub(crate) fn refuse(ctx: &mut Context, caller: Caller, request: &Request, error: KafkaError) {
    let response = match request {
        Request::JoinGroup(_) => JoinGroupResponse::default().into(),
        Request::SyncGroup(_) => SyncGroupResponse::default().into(),
        Request::Heartbeat(_) => HeartbeatResponse::default().into(),
        Request::LeaveGroup(_) => LeaveGroupResponse::default().into(),
        Request::ConsumerGroupHeartbeat(_) => ConsumerGroupHeartbeatResponse::default().into(),
        #[cfg(feature = "real-clients")]
        Request::OffsetDelete(_) => OffsetDeleteResponse::default().into(),
        Request::OffsetCommit(request) => commit_response(request).into(),
        Request::TxnOffsetCommit(request) => txn_commit_response(request).into(),
        Request::OffsetFetch(_) => OffsetFetchResponse::default().into(),
        _ => return ctx.hang_up(caller),
    };
    ctx.reply(caller, with_error(response, error));
}

pub(super) fn with_error(mut response: Response, error: KafkaError) -> Response {
    let code = error.code();
    match &mut response {
        Response::JoinGroup(response) => response.error_code = code,
        Response::SyncGroup(response) => response.error_code = code,
        Response::Heartbeat(response) => response.error_code = code,
        Response::LeaveGroup(response) => response.error_code = code,
        Response::ConsumerGroupHeartbeat(response) => response.error_code = code,
        Response::OffsetFetch(response) => response.error_code = code,
        #[cfg(feature = "real-clients")]
        Response::OffsetDelete(response) => *response = OffsetDeleteResponse::default().with_error_code(code),
        Response::OffsetCommit(response) => {
            for answer in response.topics.iter_mut().flat_map(|topic| &mut topic.partitions) {
                answer.error_code = code;
            }
        }
        Response::TxnOffsetCommit(response) => {
            for answer in response.topics.iter_mut().flat_map(|topic| &mut topic.partitions) {
                answer.error_code = code;
            }
        }
        _ => {}
    }
    response
}
