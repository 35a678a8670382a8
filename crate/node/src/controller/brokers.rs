//! Which brokers are alive: registration, heartbeats, fencing and controlled shutdown.
//! Kafka's counterparts are `ClusterControlManager` and `BrokerHeartbeatManager`.
//!
//! A *fenced* broker leads nothing, is in no ISR, and is hidden from clients (KIP-631).

use kafka_protocol::messages::*;

use super::{Change, Election};
use crate::event::PartitionCause;
use crate::metadata::{BrokerRegistration, MetadataRecord};
use crate::{Event, KafkaError, Liveness, NodeId};

const PRODUCER_ID_BLOCK: i32 = 1000;

#[derive(Clone, Copy)]
pub(super) struct Session {
    pub last_contact: Liveness,
    metadata_offset: i64,
    /// A broker in controlled shutdown may stop once every active broker has read this far. Until then some broker
    /// could still name it as a leader to clients.
    controlled_shutdown_offset: Option<i64>,
}

impl Session {
    pub fn new(now: Liveness) -> Self {
        Self { last_contact: now, metadata_offset: -1, controlled_shutdown_offset: None }
    }
}

impl Change<'_> {
    pub(super) fn register_broker(
        &mut self,
        now: Liveness,
        request: &BrokerRegistrationRequest,
    ) -> BrokerRegistrationResponse {
        let id = NodeId::from(request.broker_id);
        let incarnation = request.incarnation_id;
        let known = self.image.brokers.get(&id).cloned();
        // The same process is retrying, because the response was lost.
        if let Some(same) = known.as_ref().filter(|known| known.incarnation == incarnation) {
            return BrokerRegistrationResponse::default().with_broker_epoch(same.epoch);
        }
        // Another process with this id may still be serving, until its session expires.
        if self.sessions.contains_key(&id) {
            return BrokerRegistrationResponse::default()
                .with_error_code(KafkaError::DuplicateBrokerRegistration.code());
        }
        // A clean shutdown leaves the broker's epoch on its disk. Without that proof the broker may have lost unsynced
        // records, so it can stay in neither an ISR nor an ELR (KIP-966).
        let crashed = known.is_some_and(|known| known.epoch != request.previous_broker_epoch);
        if crashed {
            self.remove_from_isrs(id, PartitionCause::Crashed(id));
        }
        let epoch = self.next_offset();
        self.record(MetadataRecord::RegisterBroker(BrokerRegistration {
            id,
            epoch,
            incarnation,
            rack: request.rack.as_deref().map(String::from),
            fenced: true,
            shutting_down: false,
        }));
        self.sessions.insert(id, Session::new(now));
        self.events.push(Event::BrokerRegistered { broker: id, crashed });
        BrokerRegistrationResponse::default().with_broker_epoch(epoch)
    }

    /// Each registration has a new broker epoch, so this refuses requests from a process that has been replaced.
    pub(super) fn check_broker_epoch(&self, id: NodeId, epoch: i64) -> Result<BrokerRegistration, KafkaError> {
        self.image.brokers.get(&id).filter(|broker| broker.epoch == epoch).cloned().ok_or(KafkaError::StaleBrokerEpoch)
    }

    pub(super) fn heartbeat(&mut self, now: Liveness, request: &BrokerHeartbeatRequest) -> BrokerHeartbeatResponse {
        let broker = match self.check_broker_epoch(request.broker_id.into(), request.broker_epoch) {
            Ok(broker) => broker,
            Err(error) => return BrokerHeartbeatResponse::default().with_error_code(error.code()),
        };
        let session = self.sessions.entry(broker.id).or_insert(Session::new(now));
        session.last_contact = now;
        session.metadata_offset = request.current_metadata_offset;
        // The broker epoch is the offset of the registration. Short of that, the broker could act on stale leaderships.
        let caught_up = request.current_metadata_offset >= broker.epoch;
        let may_stop = request.want_shut_down && self.shut_down(&broker);
        let wants_to_serve = !request.want_fence && !request.want_shut_down;
        if broker.fenced && caught_up && wants_to_serve {
            self.unfence(&broker);
        }
        BrokerHeartbeatResponse::default()
            .with_is_caught_up(caught_up)
            .with_is_fenced(self.image.brokers[&broker.id].fenced)
            .with_should_shut_down(may_stop)
    }

    fn change_registration(&mut self, broker: &BrokerRegistration, fenced: Option<bool>, shutting_down: bool) {
        self.record(MetadataRecord::BrokerRegistrationChange {
            id: broker.id,
            epoch: broker.epoch,
            fenced,
            shutting_down,
        });
    }

    fn unfence(&mut self, broker: &BrokerRegistration) {
        self.change_registration(broker, Some(false), false);
        self.events.push(Event::BrokerUnfenced { broker: broker.id });
        // The broker may be the replica that a leaderless partition has been waiting for.
        for name in self.partitions_where(|state| state.leader.is_none()) {
            self.change_partition(&name, Election::Online, PartitionCause::Unfenced(broker.id), |_| {});
        }
    }

    /// Takes a broker out of every ISR, and so out of every leadership. After a crash it leaves every ELR too.
    fn remove_from_isrs(&mut self, id: NodeId, cause: PartitionCause) {
        let crashed = cause == PartitionCause::Crashed(id);
        for name in self.partitions_where(|state| state.isr.contains(&id) || (crashed && state.elr.contains(&id))) {
            self.change_partition(&name, Election::Online, cause, |target| target.isr.retain(|member| *member != id));
        }
    }

    fn fence(&mut self, id: NodeId, silent_for_ms: Option<i64>) {
        self.sessions.remove(&id);
        if let Some(broker) = self.image.brokers.get(&id).filter(|broker| !broker.fenced).cloned() {
            self.events.push(Event::BrokerFenced { broker: id, silent_for_ms });
            self.remove_from_isrs(id, PartitionCause::Fenced(id));
            self.change_registration(&broker, Some(true), false);
        }
    }

    /// Fencing a silent broker gives its partitions new leaders, and stops it from holding back high watermarks.
    pub(super) fn expire_session(&mut self, id: NodeId) {
        self.fence(id, Some(self.settings.broker.session_timeout_ms));
    }

    /// Controlled shutdown: moves a broker's leaderships away while it still serves. Returns whether it may stop now.
    fn shut_down(&mut self, broker: &BrokerRegistration) -> bool {
        let id = broker.id;
        if self.image.partitions().any(|(_, state)| state.leader == Some(id)) {
            self.change_registration(broker, None, true);
            self.events.push(Event::BrokerShuttingDown { broker: id });
            self.remove_from_isrs(id, PartitionCause::ShuttingDown(id));
            let last_offset = self.next_offset() - 1;
            self.sessions.entry(id).and_modify(|session| session.controlled_shutdown_offset = Some(last_offset));
        }
        let shutdown_offset = self.sessions.get(&id).and_then(|session| session.controlled_shutdown_offset);
        let mut active = self.sessions.iter().filter(|(other, _)| self.image.is_active(**other));
        let may_stop =
            shutdown_offset.is_none_or(|offset| active.all(|(_, session)| session.metadata_offset >= offset));
        if may_stop {
            self.fence(id, None);
        }
        may_stop
    }

    pub(super) fn allocate_producer_ids(
        &mut self,
        request: &AllocateProducerIdsRequest,
    ) -> AllocateProducerIdsResponse {
        let broker = request.broker_id.into();
        let broker_epoch = request.broker_epoch;
        let start = self.image.next_producer_id;
        if let Err(error) = self.check_broker_epoch(broker, broker_epoch) {
            return AllocateProducerIdsResponse::default().with_error_code(error.code());
        }
        self.record(MetadataRecord::ProducerIds {
            broker,
            broker_epoch,
            next_id: start + i64::from(PRODUCER_ID_BLOCK),
        });
        AllocateProducerIdsResponse::default()
            .with_producer_id_start(start.into())
            .with_producer_id_len(PRODUCER_ID_BLOCK)
    }
}
