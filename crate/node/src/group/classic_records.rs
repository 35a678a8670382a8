//! A classic group in `__consumer_offsets`: one record holds all of it. Kafka's counterpart is `GroupMetadataValue`.

use std::rc::Rc;

use bytes::Bytes;
use logarium_log::Result;

use super::classic::ClassicMember;
use super::member::MEMBER_HOST;
use super::records::{CLASSIC_GROUP, expect_version, start_key};
use super::{ClassicGroup, ClassicState, Member, decode_assignment, decode_subscription};
use crate::coordinator::CoordinatorRecord;
use crate::schema::{Decoder, Encoder};

const VERSION: i16 = 3;

impl ClassicGroup {
    pub(super) fn record(&self) -> CoordinatorRecord {
        let mut out = Encoder::classic();
        out.i16(VERSION).string(&self.protocol_type).i32(self.generation);
        out.nullable_string(self.assignor.as_deref()).nullable_string(self.leader_id.as_deref()).i64(self.changed_at);
        out.count(self.members.len());
        for (id, member) in &self.members {
            let common = &member.common;
            let subscription = self.assignor.as_ref().and_then(|assignor| member.subscription(assignor));
            out.string(id).nullable_string(common.instance_id.as_deref()).string(&common.client_id).string(MEMBER_HOST);
            out.i32(common.rebalance_timeout_ms).i32(common.session_timeout_ms);
            out.blob(subscription.map_or(&[], |bytes| bytes)).blob(&member.assignment);
        }
        (start_key(CLASSIC_GROUP, &self.id).finish(), Some(out.finish()))
    }

    pub(super) fn tombstone(&self) -> CoordinatorRecord {
        (start_key(CLASSIC_GROUP, &self.id).finish(), None)
    }

    pub(super) fn read(id: Rc<str>, value: &[u8]) -> Result<Self> {
        let from = &mut Decoder::classic(value);
        expect_version(from, VERSION)?;
        let mut group = Self::new(id);
        group.protocol_type = from.string()?;
        group.generation = from.reader.i32()?;
        group.assignor = from.nullable_string()?;
        group.leader_id = from.nullable_string()?;
        group.changed_at = from.reader.i64()?;
        let assignor = group.assignor.as_deref().unwrap_or_default();
        group.members = from.array(|from| Ok((from.string()?, read_member(from, assignor)?)))?.into_iter().collect();
        if group.has_consumers() {
            group.members.values_mut().for_each(read_blobs);
        }
        if !group.members.is_empty() {
            group.state = ClassicState::Stable;
        }
        Ok(group)
    }
}

fn read_member(from: &mut Decoder, assignor: &str) -> Result<ClassicMember> {
    let mut common =
        Member { instance_id: from.nullable_string()?, client_id: from.string()?.into(), ..Member::default() };
    let _host = from.string()?;
    common.rebalance_timeout_ms = from.reader.i32()?;
    common.session_timeout_ms = from.reader.i32()?;
    let subscription = Bytes::copy_from_slice(from.blob()?);
    let assignment = Bytes::copy_from_slice(from.blob()?);
    Ok(ClassicMember { common, offers: vec![(assignor.into(), subscription)], assignment })
}

fn read_blobs(ClassicMember { common, offers, assignment }: &mut ClassicMember) {
    common.topics = offers.iter().flat_map(|(_, subscription)| decode_subscription(subscription).topics).collect();
    common.assigned = decode_assignment(assignment);
    // Ownership is not in the log, so each member is taken to have collected its assignment.
    common.owned = common.assigned.clone();
}
