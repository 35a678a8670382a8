//! KRaft (KIP-595): the consensus protocol that keeps the metadata log. Kafka's counterpart is `KafkaRaftClient`.
//!
//! Controllers are *voters*; brokers run the same code as *observers*, which fetch but never vote. Unlike textbook
//! Raft, replication is pulled: a follower's Fetch is both its heartbeat and its acknowledgement.
//!
//! An *epoch* is Raft's term. A § is a section of the extended Raft paper. Safety rests on three rules:
//!
//! - An epoch has at most one leader, since a voter votes once in it and syncs that vote before it answers.
//! - A record is committed once a majority has synced it *and* a record of the current epoch.
//! - A voter votes only for a log at least as new as its own, so every leader holds all committed records.

#[cfg(feature = "real-clients")]
mod describe;
mod election;
mod follower;
mod leader;
mod quorum_state;
mod role;
mod serve;
mod snapshot;
mod store;

use std::rc::Rc;

use logarium_log::Result;
use logarium_log::collections::Map;
use uuid::Uuid;

pub use role::{Ballot, Leadership, Role};
pub use snapshot::SnapshotId;
pub use store::Store;

use crate::context::Gate;
use crate::settings::{BrokerSettings, ServerSettings};
use crate::{Caller, Context, Event, NodeId, Purpose, Request, Response};
use quorum_state::QuorumState;

const METADATA_TOPIC_ID: Uuid = Uuid::from_u128(1);
const RETRY_BACKOFF_MS: i64 = 100;

#[derive(Clone)]
pub struct Raft {
    pub id: NodeId,
    pub epoch: i32,
    pub voted_for: Option<NodeId>,
    pub role: Role,
    pub store: Store,
    /// Whether this node has ever reached a leader's high watermark since it started.
    pub has_caught_up: bool,
    settings: BrokerSettings,
    voters: Vec<NodeId>,
    fetch_gates: Map<NodeId, Gate>,
    election_gates: Map<NodeId, Gate>,
    parked: Vec<serve::ParkedFetch>,
    /// A cut-off voter asks for pre-votes again and again. Only the first round is reported as an event.
    pre_vote_reported: bool,
    #[cfg(feature = "real-clients")]
    last_fetches: Map<NodeId, describe::LastFetch>,
}

impl Raft {
    pub fn open(ctx: &mut Context, id: NodeId, voters: &[NodeId], settings: &ServerSettings) -> Result<Self> {
        let store = Store::open(ctx, &settings.broker)?;
        // The epoch must never go back. If `quorum-state` is lost or stale, the log's last epoch is a lower bound.
        let logged = QuorumState { epoch: store.last_epoch(), leader: None, voted_for: None };
        let saved = QuorumState::read(ctx.disk).filter(|saved| saved.epoch >= logged.epoch).unwrap_or(logged);
        let mut raft = Self {
            id,
            epoch: saved.epoch,
            voted_for: saved.voted_for,
            role: Role::Unattached { timeout: ctx.now.live },
            store,
            has_caught_up: false,
            settings: settings.broker,
            voters: voters.into(),
            fetch_gates: Map::new(),
            election_gates: Map::new(),
            parked: Vec::new(),
            pre_vote_reported: false,
            #[cfg(feature = "real-clients")]
            last_fetches: Map::new(),
        };
        // A lone voter has no leader to wait for, so its timeout stays expired and it elects itself at once.
        if voters != [id] {
            raft.role = raft.role_under(ctx, saved.leader);
        }
        Ok(raft)
    }

    pub(crate) fn reconfigure(&mut self, settings: BrokerSettings) {
        self.settings = settings;
        self.store.log.config = store::log_config(&settings);
    }

    pub fn leader(&self) -> Option<NodeId> {
        match self.role {
            Role::Leader(_) | Role::Resigned { .. } => Some(self.id),
            Role::Follower { leader, .. } => Some(leader),
            Role::Prospective { leader, .. } => leader,
            Role::Unattached { .. } | Role::Candidate(_) => None,
        }
    }

    fn is_voter(&self) -> bool {
        self.voters.contains(&self.id)
    }

    fn majority(&self) -> usize {
        self.voters.len() / 2 + 1
    }

    fn other_voters(&self) -> Vec<NodeId> {
        self.voters.iter().copied().filter(|voter| *voter != self.id).collect()
    }

    /// Random between one and two election timeouts, so that voters seldom start together and split the vote (§5.2).
    fn election_deadline(&self, ctx: &mut Context) -> crate::Liveness {
        let least = self.settings.quorum_election_timeout_ms;
        ctx.now.live + least + ctx.random.of(Purpose::Timers).below(least as u64) as i64
    }

    /// The role of a node that knows only who leads its epoch.
    fn role_under(&self, ctx: &mut Context, leader: Option<NodeId>) -> Role {
        match leader {
            // This node led the epoch before it restarted, and has lost its followers' progress, so it must resign.
            Some(leader) if leader == self.id => self.resigned(ctx, self.other_voters()),
            Some(leader) => {
                let timeout = ctx.now.live + self.settings.quorum_fetch_timeout_ms;
                Role::Follower { leader, timeout, has_fetched: false, wanted_snapshot: None }
            }
            None => Role::Unattached { timeout: self.election_deadline(ctx) },
        }
    }

    /// Every change of role comes through here, and is on disk before any message can reveal the change. Otherwise
    /// a voter that restarts could vote twice in an epoch.
    fn transition(&mut self, ctx: &mut Context, epoch: i32, role: Role) {
        debug_assert!(self.role.may_become(&role, epoch - self.epoch), "the quorum has no such transition");
        if epoch > self.epoch {
            self.epoch = epoch;
            self.voted_for = None;
            self.pre_vote_reported = false;
        }
        if matches!(self.role, Role::Leader(_)) && !matches!(role, Role::Resigned { .. }) {
            ctx.emit(Event::QuorumLeaderDeposed { epoch });
        }
        self.role = role;
        self.save(ctx);
    }

    fn save(&mut self, ctx: &mut Context) {
        let state = QuorumState { epoch: self.epoch, leader: self.leader(), voted_for: self.voted_for };
        // An observer has no vote to protect, so losing touch with the leader is not worth a write.
        if self.is_voter() || state.leader.is_some() {
            let written = state.write(ctx.disk, &self.voters);
            ctx.or_halt(written);
        }
    }

    /// Every message names its sender's epoch, and most name the leader. A higher epoch ends any role, since whatever
    /// this node believed about the older epoch is out of date (§5.1).
    fn maybe_transition(&mut self, ctx: &mut Context, epoch: i32, leader: Option<NodeId>) {
        let discovers_leader = epoch == self.epoch && leader.is_some() && self.leader().is_none();
        if epoch > self.epoch || discovers_leader {
            let role = self.role_under(ctx, leader);
            self.transition(ctx, epoch, role);
        }
    }

    /// False if the request is not one of Raft's, or names no partition.
    pub(crate) fn on_request(&mut self, ctx: &mut Context, caller: &Caller, request: &Rc<Request>) -> bool {
        let response = match &**request {
            Request::Vote(vote) => self.on_vote(ctx, vote).map(Response::from),
            Request::BeginQuorumEpoch(begin) => self.on_begin_epoch(ctx, begin).map(Response::from),
            Request::EndQuorumEpoch(end) => self.on_end_epoch(ctx, end).map(Response::from),
            Request::FetchSnapshot(fetch) => self.on_fetch_snapshot(ctx, fetch).map(Response::from),
            Request::Fetch(fetch) => return self.on_fetch(ctx, caller, fetch).is_some(),
            _ => None,
        };
        let Some(response) = response else { return false };
        ctx.reply(caller.clone(), response);
        true
    }

    /// Each handler gives `None` if the request failed. The next request to that node then waits for a backoff.
    pub(crate) fn on_response(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        request: &Request,
        response: Option<Response>,
    ) {
        let succeeded = match (request, response) {
            (Request::Vote(asked), Some(Response::Vote(answer))) => self.on_vote_response(ctx, from, asked, &answer),
            (_, Some(Response::BeginQuorumEpoch(answer))) => self.on_begin_epoch_response(ctx, &answer),
            (_, Some(Response::EndQuorumEpoch(answer))) => self.on_end_epoch_response(ctx, from, &answer),
            (Request::Fetch(asked), Some(Response::Fetch(answer))) => self.on_fetch_response(ctx, from, asked, &answer),
            (_, Some(Response::FetchSnapshot(answer))) => self.on_snapshot_response(ctx, &answer),
            _ => None,
        };
        let is_fetch = matches!(request, Request::Fetch(_) | Request::FetchSnapshot(_));
        let gates = if is_fetch { &mut self.fetch_gates } else { &mut self.election_gates };
        gates.entry(from).or_default().leave(ctx, if succeeded.is_some() { 0 } else { RETRY_BACKOFF_MS });
    }

    pub(crate) fn poll(&mut self, ctx: &mut Context) {
        self.poll_election(ctx);
        self.poll_leader(ctx);
        self.poll_fetch(ctx);
        let applied = self.store.apply_committed(ctx).and_then(|()| self.store.maybe_snapshot(ctx, &self.settings));
        ctx.or_halt(applied);
        self.answer_parked_fetches(ctx);
    }
}
