//! The broker: it stores replicas and serves clients. Kafka's counterparts are `BrokerServer` and `ReplicaManager`.
//!
//! A broker decides nothing about the cluster. It follows the metadata log, and leads or follows each partition as
//! that log says. A request that must wait is *parked* as plain data, and looked at again on every poll.

mod alter_partition;
mod api_versions;
mod coordinators;
mod delete_groups;
mod delete_records;
mod fetch;
mod fetch_read;
mod fetch_session;
mod fetch_session_cache;
mod fetcher;
mod forwarding;
mod init_producer_id;
mod isr;
mod lifecycle;
mod list_offsets;
mod log_dir;
mod log_tasks;
mod metadata;
mod offsets;
mod produce;
mod read_replica;
#[cfg(feature = "real-clients")]
mod real_clients;
mod replica;
mod replicas;
mod throttle;
mod transactional_writes;
mod verification;
mod write_txn_markers;

use std::rc::Rc;

use logarium_log::Result;
use logarium_log::collections::Map;

use crate::context::Gate;
use crate::fetch_session_handler::FetchSessionHandler;
use crate::group::GroupCoordinator;
use crate::metadata::Image;
use crate::raft::Raft;
use crate::settings::ServerSettings;
use crate::settings::throttles::{FOLLOWER_SIDE, LEADER_SIDE, is_throttled, throttle_rate};
use crate::transaction::TransactionCoordinator;
use crate::{Caller, Context, KafkaError, Machine, NodeId, Request, Response, TopicPartition, Uuid};
use log_tasks::Schedule;

pub use fetch::FETCH_BY_ID;
pub use isr::{Follower, Leadership};
pub use lifecycle::Phase;
pub use log_dir::{format, recover_logs};
pub use replica::{Replica, ReplicaRole};
pub use replicas::Replicas;

#[derive(Clone)]
pub struct Broker {
    pub id: NodeId,
    pub raft: Raft,
    pub replicas: Replicas,
    pub groups: GroupCoordinator,
    pub transactions: TransactionCoordinator,
    cluster_id: Uuid,
    settings: Rc<ServerSettings>,
    /// The metadata that the replicas have been brought in line with. Empty until the broker has caught up.
    image: Rc<Image>,
    lifecycle: lifecycle::Lifecycle,
    log_dir: log_dir::LogDir,
    forwarding: forwarding::Forwarding,
    producer_ids: init_producer_id::ProducerIds,
    /// As a follower, for each leader that it has fetched from.
    fetchers: Map<NodeId, FetchSessionHandler>,
    /// What `Context::stalled` was at the last poll.
    stalled: Vec<TopicPartition>,
    fetch_sessions: fetch_session_cache::FetchSessionCache,
    /// As a leader, and as a follower.
    quotas: [throttle::Quota; 2],
    alter_partition_gate: Gate,
    parked_produces: Vec<produce::ParkedProduce>,
    parked_verifications: Vec<verification::ParkedVerification>,
    parked_markers: Vec<write_txn_markers::ParkedMarkers>,
    parked_deletes: Vec<delete_records::ParkedDelete>,
    parked_group_deletions: Vec<delete_groups::ParkedGroupDeletion>,
    #[cfg(feature = "real-clients")]
    real_clients: real_clients::RealClients,
}

impl Broker {
    /// With the `incarnation` of the life before, the broker goes on as if it had only paused. That is sound only if
    /// its files are exactly as that life left them, as they are when a page is reloaded.
    pub fn open(
        ctx: &mut Context,
        cluster_id: Uuid,
        id: NodeId,
        voters: &[NodeId],
        settings: Rc<ServerSettings>,
        incarnation: Option<Uuid>,
    ) -> Result<Self> {
        let log_dir = log_dir::LogDir::open(ctx, incarnation.is_some());
        Ok(Self {
            id,
            raft: Raft::open(ctx, id, voters, &settings)?,
            replicas: Replicas::default(),
            groups: GroupCoordinator::default(),
            transactions: TransactionCoordinator::default(),
            cluster_id,
            settings,
            image: Rc::default(),
            lifecycle: lifecycle::Lifecycle::new(ctx, incarnation, log_dir.previous_broker_epoch),
            log_dir,
            forwarding: Default::default(),
            producer_ids: Default::default(),
            fetchers: Map::new(),
            stalled: Vec::new(),
            fetch_sessions: Default::default(),
            quotas: Default::default(),
            alter_partition_gate: Gate::default(),
            parked_produces: Vec::new(),
            parked_verifications: Vec::new(),
            parked_markers: Vec::new(),
            parked_deletes: Vec::new(),
            parked_group_deletions: Vec::new(),
            #[cfg(feature = "real-clients")]
            real_clients: Default::default(),
        })
    }

    pub fn reconfigure(&mut self, settings: Rc<ServerSettings>) {
        self.raft.reconfigure(settings.broker);
        self.settings = settings;
        if self.lifecycle.has_caught_up {
            self.image = Rc::new(Image::clone(&self.image)); // so that the next poll applies it all again
        }
    }

    pub fn image(&self) -> &Image {
        &self.image
    }

    /// The replica that a request is about, if this broker leads it in the epoch that the request names (-1 for any).
    pub fn leader_replica(&self, name: &TopicPartition, epoch: i32) -> std::result::Result<&Replica, KafkaError> {
        let replica = self.replicas.get(name).ok_or_else(|| missing_replica_error(&self.image, name))?;
        replica.check_leads(epoch).map(|()| replica)
    }

    /// Runs each replica's log tasks and keeps its ISR, unless it is resting.
    fn tend_replicas(&mut self, ctx: &mut Context) -> Result<()> {
        if self.log_dir.is_loading() {
            return Ok(());
        }
        // So that the ISR's rules know when each follower last had the whole of a log that has just grown.
        self.note_moved_logs(ctx.now.live);
        let settings = &self.settings.broker;
        let schedule = Schedule::new(self.log_dir.opened_at, settings);
        self.replicas.end_rests(ctx);
        for replica in self.replicas.awake() {
            let idle_until = ctx.idle_until(|ctx| {
                schedule.run_due_tasks(ctx, &mut replica.log)?;
                replica.report(ctx);
                replica.maintain_isr(ctx, &self.image, settings, self.lifecycle.started);
                Ok(())
            })?;
            self.log_dir.note_offsets(replica);
            // The rest of the poll deals with these three, and looks only at replicas that are awake.
            let has_work =
                replica.has_unchecked_offsets() || replica.proposal().is_some() || replica.is_held_back(ctx.now.live);
            replica.rests_until = idle_until.filter(|_| !has_work);
        }
        self.write_due_checkpoints(ctx)
    }

    /// Opens, reconfigures and removes replicas until they match the metadata log.
    fn apply_metadata(&mut self, ctx: &mut Context) -> Result<()> {
        if !self.lifecycle.has_caught_up || Rc::ptr_eq(&self.image, &self.raft.store.image) {
            return Ok(());
        }
        self.reconsider_fetches(ctx.now.live);
        #[cfg(feature = "real-clients")]
        self.real_clients.note_deleted_topics(&self.image, &self.raft.store.image);
        self.image = self.raft.store.image.clone();
        let image = self.image.clone();
        // `poll_fetchers` puts back the partitions that stay with their leader.
        self.fetchers.values_mut().for_each(FetchSessionHandler::forget_all);
        self.remove_stray_logs(ctx);
        let defaults = image.defaults_on(self.id);
        for side in [LEADER_SIDE, FOLLOWER_SIDE] {
            self.quotas[side].bytes_per_second = throttle_rate(&defaults, side);
        }
        for (topic_name, topic) in &image.topics {
            let settings = self.settings.topic(&defaults, &topic.config);
            for (partition, state) in
                (0..).zip(&topic.partitions).filter(|(_, state)| state.replicas.contains(&self.id))
            {
                let name = TopicPartition { topic: topic_name.clone(), partition };
                let config = self.settings.log_config(topic_name, &settings);
                if !self.replicas.contains_key(&name) {
                    let log = self.log_dir.open_log(ctx, &name, topic.id, config)?;
                    self.replicas.insert(Replica::new(name.clone(), topic.id, log));
                }
                let Some(replica) = self.replicas.get_mut(&name) else { continue };
                replica.log.config = config;
                replica.min_isr = state.min_isr(settings.min_insync_replicas);
                replica.is_throttled =
                    [LEADER_SIDE, FOLLOWER_SIDE].map(|side| is_throttled(&topic.config, side, partition, self.id));
                replica.take_role(ctx, self.id, state)?;
            }
        }
        self.log_dir.finish_loading(ctx);
        Ok(())
    }
}

fn missing_replica_error(image: &Image, name: &TopicPartition) -> KafkaError {
    if image.partition(name).is_some() { KafkaError::NotLeaderOrFollower } else { KafkaError::UnknownTopicOrPartition }
}

/// Like [`Broker::leader_replica`], for changing it.
fn leader_replica_mut<'r>(
    replicas: &'r mut Replicas,
    image: &Image,
    name: &TopicPartition,
    epoch: i32,
) -> std::result::Result<&'r mut Replica, KafkaError> {
    let replica = replicas.get_mut(name).ok_or_else(|| missing_replica_error(image, name))?;
    replica.check_leads(epoch).map(|()| replica)
}

impl Machine for Broker {
    fn on_request(&mut self, ctx: &mut Context, caller: Caller, request: &Rc<Request>) {
        // Kafka does not listen until it has been unfenced for the first time.
        if !self.is_serving() {
            return ctx.hang_up(caller);
        }
        match &**request {
            Request::Produce(produce) => self.on_produce(ctx, (caller, request), produce),
            Request::Fetch(_) => self.on_fetch(ctx, caller, request),
            Request::ListOffsets(request) => self.on_list_offsets(ctx, caller, request),
            #[cfg(feature = "real-clients")]
            Request::Metadata(request) if caller.is_real => self.on_real_clients_metadata(ctx, caller, request),
            Request::Metadata(request) => self.on_metadata(ctx, caller, request),
            Request::FindCoordinator(request) => self.on_find_coordinator(ctx, caller, request),
            Request::DeleteRecords(request) => self.on_delete_records(ctx, caller, request),
            Request::DeleteGroups(request) => self.on_delete_groups(ctx, caller, request),
            Request::InitProducerId(init) if init.transactional_id.is_none() => self.on_init_producer_id(ctx, caller),
            Request::InitProducerId(_)
            | Request::AddPartitionsToTxn(_)
            | Request::AddOffsetsToTxn(_)
            | Request::EndTxn(_) => self.on_transaction_request(ctx, caller, request),
            Request::TxnOffsetCommit(commit) => self.on_txn_offset_commit(ctx, (caller, request), commit),
            Request::WriteTxnMarkers(request) => self.on_write_txn_markers(ctx, caller, request),
            Request::ApiVersions(_) => ctx.reply(caller, self.api_versions()),
            // Only the controller changes metadata, and clients never talk to it (KIP-590).
            Request::CreateTopics(_)
            | Request::CreatePartitions(_)
            | Request::DeleteTopics(_)
            | Request::IncrementalAlterConfigs(_)
            | Request::ElectLeaders(_)
            | Request::AlterPartitionReassignments(_) => self.forwarding.push(ctx, Some(caller), request.clone()),
            #[cfg(feature = "real-clients")]
            _ => self.on_real_clients_request(ctx, caller, request),
            #[cfg(not(feature = "real-clients"))]
            other => self.on_group_request(ctx, caller, other),
        }
    }

    fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        match request {
            Request::Fetch(_) if !from.is_controller() => self.on_fetch_response(ctx, from, response),
            Request::Fetch(_) | Request::FetchSnapshot(_) => self.raft.on_response(ctx, from, request, response),
            Request::BrokerRegistration(_) | Request::BrokerHeartbeat(_) => self.on_lifecycle_response(ctx, response),
            Request::AlterPartition(request) => self.on_alter_partition_response(ctx, request, response),
            Request::AddPartitionsToTxn(_) => self.on_verification_response(ctx, request, response),
            Request::WriteTxnMarkers(_) => self.on_markers_response(ctx, request, response),
            _ => {
                if let Some(Response::AllocateProducerIds(block)) = self.forwarding.on_response(ctx, response) {
                    self.producer_ids.on_block(&block);
                }
            }
        }
    }

    fn poll(&mut self, ctx: &mut Context) {
        self.raft.poll(ctx);
        self.poll_lifecycle(ctx);
        let maintained = self.apply_metadata(ctx).and_then(|()| self.tend_replicas(ctx));
        if ctx.or_halt(maintained).is_none() {
            return;
        }
        self.send_isr_proposals(ctx);
        self.poll_coordinators(ctx);
        self.poll_verifications(ctx);
        self.answer_parked_produces(ctx);
        self.answer_parked_markers(ctx);
        self.answer_parked_fetches(ctx);
        self.answer_parked_deletes(ctx);
        self.answer_parked_group_deletions(ctx);
        #[cfg(feature = "real-clients")]
        self.answer_parked_metadata(ctx);
        self.poll_fetchers(ctx);
        self.forwarding.poll(ctx, self.raft.leader());
    }
}
