//! Choosing a leader: timeouts, pre-votes and votes.

use kafka_protocol::messages::{VoteRequest, VoteResponse, vote_request, vote_response};

use super::{Ballot, Raft, Role};
use crate::message::{check, code, text};
use crate::metadata::METADATA_TOPIC;
use crate::{Bug, Context, Event, KafkaError, Lane, Liveness, NodeId};

impl Raft {
    /// When the current role times out, unless a message extends it. An observer never starts an election.
    pub fn timeout(&self) -> Option<Liveness> {
        match &self.role {
            Role::Unattached { timeout } => self.is_voter().then_some(*timeout),
            Role::Follower { timeout, .. } | Role::Resigned { timeout, .. } => Some(*timeout),
            Role::Prospective { ballot, .. } | Role::Candidate(ballot) => Some(ballot.timeout),
            Role::Leader(leadership) => self.resignation_deadline(leadership),
        }
    }

    pub(super) fn poll_election(&mut self, ctx: &mut Context) {
        if self.timeout().is_some_and(|timeout| ctx.due(timeout)) {
            self.on_timeout(ctx);
        }
        let Some(ballot) = self.role.ballot() else { return };
        let granted = ballot.voters(true);
        let rejected = ballot.voters(false);
        // Any two majorities share a voter, and that voter has one vote per epoch: so at most one node wins (§5.2).
        let won = granted.len() >= self.majority() || ctx.is_bug_planted(Bug::WinWithoutMajority);
        let cannot_win = self.voters.len() - rejected.len() < self.majority();
        let unasked: Vec<_> = self.voters.iter().copied().filter(|voter| !ballot.answers.contains_key(voter)).collect();
        match self.role {
            Role::Prospective { .. } if won => self.become_candidate(ctx),
            Role::Prospective { .. } if cannot_win => self.on_timeout(ctx),
            Role::Candidate(_) if won => self.become_leader(ctx, granted),
            _ => unasked.into_iter().for_each(|voter| self.ask_for_vote(ctx, voter)),
        }
        // A change of role may have sent nothing, so no further poll is certain. Ask to be woken at the new timeout.
        if let Some(timeout) = self.timeout() {
            ctx.reached(timeout);
        }
    }

    fn on_timeout(&mut self, ctx: &mut Context) {
        let mut epoch = self.epoch;
        let role = match self.role {
            // Check-quorum has failed: see `resignation_deadline`.
            Role::Leader(_) => return self.resign(ctx, false),
            // No successor has appeared. A node cannot follow itself, so it leaves the epoch that it led.
            Role::Resigned { .. } => {
                epoch += 1;
                self.role_under(ctx, None)
            }
            // The pre-vote failed, so the last known leader may well be alive: try fetching again.
            Role::Prospective { leader, .. } => self.role_under(ctx, leader),
            _ if !self.is_voter() => self.role_under(ctx, None),
            // Pre-vote (KIP-996): the epoch stays until a majority agrees that an election is needed. Otherwise a
            // cut-off voter would come back with a higher epoch and depose a healthy leader.
            _ => {
                if !self.pre_vote_reported {
                    self.pre_vote_reported = true;
                    ctx.emit(Event::PreVoteStarted { epoch, silent_leader: self.leader() });
                }
                Role::Prospective { leader: self.leader(), ballot: self.new_ballot(ctx) }
            }
        };
        self.transition(ctx, epoch, role);
    }

    fn new_ballot(&self, ctx: &mut Context) -> Ballot {
        Ballot { timeout: self.election_deadline(ctx), answers: [(self.id, true)].into_iter().collect() }
    }

    fn become_candidate(&mut self, ctx: &mut Context) {
        let role = Role::Candidate(self.new_ballot(ctx));
        self.transition(ctx, self.epoch + 1, role);
        self.voted_for = Some(self.id);
        self.save(ctx);
        ctx.emit(Event::ElectionStarted { epoch: self.epoch });
    }

    fn ask_for_vote(&mut self, ctx: &mut Context, voter: NodeId) {
        if !self.election_gates.entry(voter).or_default().enter(ctx) {
            return;
        }
        let partition = vote_request::PartitionData::default()
            .with_replica_id(self.id.into())
            .with_replica_epoch(self.epoch)
            .with_last_offset_epoch(self.store.last_epoch())
            .with_last_offset(self.store.log.end_offset())
            .with_pre_vote(matches!(self.role, Role::Prospective { .. }));
        let topic =
            vote_request::TopicData::default().with_topic_name(text(METADATA_TOPIC)).with_partitions(vec![partition]);
        let request = VoteRequest::default().with_voter_id(voter.into()).with_topics(vec![topic]);
        ctx.send(voter, Lane::Election, request, self.settings.quorum_request_timeout_ms);
    }

    pub(super) fn on_vote(&mut self, ctx: &mut Context, request: &VoteRequest) -> Option<VoteResponse> {
        let asked = request.topics.first()?.partitions.first()?;
        self.maybe_transition(ctx, asked.replica_epoch, None);
        let granted = self.decide_vote(ctx, asked);
        let partition = vote_response::PartitionData::default()
            .with_error_code(code(&granted))
            .with_vote_granted(granted == Ok(true))
            .with_leader_id(NodeId::to_wire(self.leader()))
            .with_leader_epoch(self.epoch);
        let topic = vote_response::TopicData::default().with_topic_name(text(METADATA_TOPIC));
        Some(VoteResponse::default().with_topics(vec![topic.with_partitions(vec![partition])]))
    }

    fn decide_vote(&mut self, ctx: &mut Context, asked: &vote_request::PartitionData) -> Result<bool, KafkaError> {
        if asked.replica_epoch < self.epoch {
            return Err(KafkaError::FencedLeaderEpoch);
        }
        let candidate = NodeId::from(asked.replica_id);
        // The election restriction (§5.4.1): the higher last epoch wins, and then the longer log. A committed record
        // is on a majority, so a candidate that lacks the record cannot collect a majority of votes.
        let candidate_log = (asked.last_offset_epoch, asked.last_offset);
        let own_log = (self.store.last_epoch(), self.store.log.end_offset());
        let up_to_date = candidate_log >= own_log;
        if asked.pre_vote {
            // A voter with a working leader sees no need for an election (KIP-996). A pre-vote promises nothing, so
            // it is not saved, and may be granted to several nodes.
            let has_live_leader = matches!(self.role, Role::Leader(_) | Role::Follower { has_fetched: true, .. });
            return Ok(up_to_date && !has_live_leader);
        }
        // One vote per epoch, first come first served (§5.2). A candidate that retries gets the same answer.
        let may_vote = self.voted_for.is_none() && self.leader().is_none();
        if may_vote && up_to_date {
            self.voted_for = Some(candidate);
            let role = self.role_under(ctx, None);
            self.transition(ctx, self.epoch, role);
            ctx.emit(Event::Voted { epoch: self.epoch, candidate });
        }
        Ok(self.voted_for == Some(candidate))
    }

    pub(super) fn on_vote_response(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        request: &VoteRequest,
        response: &VoteResponse,
    ) -> Option<()> {
        let asked = request.topics.first()?.partitions.first()?;
        let answer = response.topics.first()?.partitions.first()?;
        self.maybe_transition(ctx, answer.leader_epoch, NodeId::from_wire(answer.leader_id.0));
        check(answer.error_code).ok()?;
        // A pre-vote that arrives late must not be counted as a vote.
        match (&mut self.role, asked.pre_vote) {
            (Role::Prospective { ballot, .. }, true) | (Role::Candidate(ballot), false)
                if asked.replica_epoch == self.epoch =>
            {
                ballot.answers.insert(from, answer.vote_granted);
            }
            _ => {}
        }
        Some(())
    }
}
