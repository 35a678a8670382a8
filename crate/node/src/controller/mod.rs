//! The controller: it decides which brokers are alive, where replicas live and who leads.
//! Kafka's counterpart is `QuorumController`.
//!
//! Only the quorum's leader is *active*. Each of its decisions is a [`Change`]: records, applied at once to its own
//! image so that the next decision builds on them, and a reply that is held until those records are committed.

mod brokers;
mod configs;
mod election;
mod partitions;
mod placement;
mod topics;

use std::collections::VecDeque;
use std::rc::Rc;

use kafka_protocol::protocol::StrBytes;

use logarium_log::collections::Map;

pub use configs::DELETE_CONFIG;
pub use election::Election;
pub use topics::{MAX_PARTITIONS, check_topic_name};

use crate::message::text;
use crate::metadata::{Image, MetadataRecord};
use crate::raft::{Raft, Role};
use crate::settings::ServerSettings;
use crate::time::next_run;
use crate::{
    Bug, Caller, Context, Decision, Event, Exit, KafkaError, Liveness, Machine, NodeId, Output, Request, Response,
};
use brokers::Session;

/// What `kafka-storage format` would have chosen. Level 27 is `4.1-IV1`, which has every record that is written here.
const FEATURES: [(&str, i16); 2] = [("metadata.version", 27), ("eligible.leader.replicas.version", 1)];

#[derive(Clone)]
pub struct Controller {
    pub raft: Raft,
    settings: Rc<ServerSettings>,
    active: Option<Active>,
    stop_by: Option<Liveness>,
}

/// The state of the active controller, all of which is thrown away when leadership is lost.
#[derive(Clone)]
struct Active {
    epoch: i32,
    since: crate::Now,
    /// Includes records that are not committed yet.
    image: Image,
    sessions: Map<NodeId, Session>,
    deferred: VecDeque<DeferredReply>,
    /// Which periodic elections would change a leader. Worked out once per change, not once per turn.
    elections_wanted: Vec<Election>,
}

/// Sent once the log is committed up to `until_offset`. Until then a new leader could still undo the decision.
#[derive(Clone)]
struct DeferredReply {
    until_offset: i64,
    caller: Caller,
    response: Response,
}

/// One decision in the making.
struct Change<'a> {
    image: &'a mut Image,
    sessions: &'a mut Map<NodeId, Session>,
    settings: &'a ServerSettings,
    /// The offset that the first of `records` will get.
    base_offset: i64,
    records: Vec<MetadataRecord>,
    events: Vec<Event>,
}

impl Change<'_> {
    fn record(&mut self, record: MetadataRecord) {
        self.image.apply(record.clone());
        self.records.push(record);
    }

    fn next_offset(&self) -> i64 {
        self.base_offset + self.records.len() as i64
    }
}

impl Controller {
    pub fn open(
        ctx: &mut Context,
        id: NodeId,
        voters: &[NodeId],
        settings: Rc<ServerSettings>,
    ) -> logarium_log::Result<Self> {
        Ok(Self { raft: Raft::open(ctx, id, voters, &settings)?, settings, active: None, stop_by: None })
    }

    pub fn reconfigure(&mut self, settings: Rc<ServerSettings>) {
        self.raft.reconfigure(settings.broker);
        self.settings = settings;
    }

    /// A leader first resigns, so that the other voters elect a successor without waiting for a timeout.
    pub fn stop(&mut self, ctx: &mut Context) {
        self.raft.resign(ctx, true);
        self.stop_by = Some(ctx.now.live + self.settings.broker.quorum_election_timeout_ms);
    }

    /// When the active controller will fence a broker that stays silent.
    pub fn fencing_time(&self, broker: NodeId) -> Option<Liveness> {
        let active = self.active.as_ref()?;
        let timeout = self.settings.broker.session_timeout_ms;
        let expiry = active.sessions.get(&broker)?.last_contact + timeout;
        // Kafka looks for expired sessions eight times per timeout.
        Some(Liveness(next_run(active.since.live.0, timeout / 8, expiry.0 + 1)))
    }

    fn decide(
        &mut self,
        ctx: &mut Context,
        decide: impl FnOnce(&mut Change, &mut Context) -> Option<(Caller, Response)>,
    ) {
        let Some(active) = &mut self.active else { return };
        let mut change = Change {
            image: &mut active.image,
            sessions: &mut active.sessions,
            settings: &self.settings,
            base_offset: self.raft.store.log.end_offset(),
            records: Vec::new(),
            events: Vec::new(),
        };
        let reply = decide(&mut change, ctx);
        if !change.records.is_empty() {
            self.raft.append(ctx, &change.records);
            active.elections_wanted = partitions::periodic_elections_wanted(change.image, change.settings);
        }
        // Even a reply that changed nothing may rest on records that are not committed yet.
        let until_offset = self.raft.store.log.end_offset();
        if let Some((caller, response)) = reply {
            active.deferred.push_back(DeferredReply { until_offset, caller, response });
        }

        if !change.events.is_empty() && !ctx.is_bug_planted(Bug::DecideSilently) {
            ctx.outputs.push(Output::Decision(Decision { epoch: active.epoch, until_offset, events: change.events }));
        }
    }

    fn follow_leadership(&mut self, ctx: &mut Context) {
        let leading = self.raft.is_established_leader().then_some(self.raft.epoch);
        if let Some(lost) = self.active.take_if(|active| Some(active.epoch) != leading) {
            // The next leader may or may not commit these decisions, so neither success nor failure can be reported.
            for reply in lost.deferred {
                ctx.hang_up(reply.caller);
            }
        }
        let (Some(epoch), None) = (leading, &self.active) else { return };
        let image = Image::clone(&self.raft.store.image);
        // Heartbeats are not in the log, so a new controller gives each unfenced broker a fresh session.
        let unfenced = image.brokers.values().filter(|broker| !broker.fenced);
        let sessions = unfenced.map(|broker| (broker.id, Session::new(ctx.now.live))).collect();
        let elections_wanted = partitions::periodic_elections_wanted(&image, &self.settings);
        self.active =
            Some(Active { epoch, since: ctx.now, image, sessions, deferred: VecDeque::new(), elections_wanted });
        self.decide(ctx, |change, _| {
            if change.image.features.is_empty() {
                for (name, level) in FEATURES {
                    change.record(MetadataRecord::FeatureLevel { name: name.into(), level });
                }
            }
            None
        });
    }

    fn run_timers(&mut self, ctx: &mut Context) {
        let Some(active) = &self.active else { return };
        let expired =
            active.sessions.keys().copied().find(|id| self.fencing_time(*id).is_some_and(|time| ctx.due(time)));
        let settings = &self.settings.broker;
        let election = active.elections_wanted.iter().copied().find(|election| {
            let period = match election {
                Election::Preferred if !settings.auto_leader_rebalance => return false,
                Election::Preferred => settings.leader_imbalance_check_interval_s * 1000,
                _ => settings.unclean_election_interval_ms,
            };
            ctx.due_on(next_run(active.since.calendar + period, period, ctx.now.calendar))
        });
        if expired.is_some() || election.is_some() {
            self.decide(ctx, |change, _| {
                if let Some(broker) = expired {
                    change.expire_session(broker);
                }
                if let Some(election) = election {
                    change.elect_everywhere(election);
                }
                None
            });
        }
    }

    fn release_committed(&mut self, ctx: &mut Context) {
        let Some(active) = &mut self.active else { return };
        let applied = self.raft.store.applied;
        let committed = active.deferred.iter().take_while(|reply| reply.until_offset <= applied).count();
        for reply in active.deferred.drain(..committed) {
            ctx.reply(reply.caller, reply.response);
        }
    }
}

fn is_dry_run(request: &Request) -> bool {
    match request {
        Request::CreateTopics(request) => request.validate_only,
        Request::CreatePartitions(request) => request.validate_only,
        Request::IncrementalAlterConfigs(request) => request.validate_only,
        #[cfg(feature = "real-clients")]
        Request::AlterConfigs(request) => request.validate_only,
        _ => false,
    }
}

impl Machine for Controller {
    fn on_request(&mut self, ctx: &mut Context, caller: Caller, request: &Rc<Request>) {
        if self.raft.on_request(ctx, &caller, request) {
            return;
        }
        // Kafka answers NOT_CONTROLLER. Either way the broker looks for the leader again and retries.
        if self.active.is_none() {
            return ctx.hang_up(caller);
        }
        #[cfg(feature = "real-clients")]
        if let Request::DescribeQuorum(request) = &**request {
            return ctx.reply(caller, self.raft.describe(ctx.now, request));
        }
        self.decide(ctx, |change, ctx| {
            let image_before = is_dry_run(request).then(|| change.image.clone());
            let response = match &**request {
                Request::BrokerRegistration(request) => change.register_broker(ctx.now.live, request).into(),
                Request::BrokerHeartbeat(request) => change.heartbeat(ctx.now.live, request).into(),
                Request::AllocateProducerIds(request) => change.allocate_producer_ids(request).into(),
                Request::AlterPartition(request) => change.alter_partitions(request).into(),
                Request::ElectLeaders(request) => change.elect_leaders(request).into(),
                Request::AlterPartitionReassignments(request) => change.reassign_partitions(request).into(),
                Request::CreateTopics(request) => change.create_topics(ctx, request).into(),
                Request::CreatePartitions(request) => change.create_partitions(ctx, request).into(),
                Request::DeleteTopics(request) => change.delete_topics(request).into(),
                Request::IncrementalAlterConfigs(request) => change.alter_configs(request).into(),
                #[cfg(feature = "real-clients")]
                Request::AlterConfigs(request) => change.replace_configs(request).into(),
                _ => {
                    ctx.hang_up(caller);
                    return None;
                }
            };
            if let Some(image) = image_before {
                *change.image = image;
                change.records.clear();
                change.events.clear();
            }
            Some((caller, response))
        });
    }

    fn on_response(&mut self, ctx: &mut Context, from: NodeId, request: &Request, response: Option<Response>) {
        self.raft.on_response(ctx, from, request, response);
    }

    fn poll(&mut self, ctx: &mut Context) {
        self.raft.poll(ctx);
        self.follow_leadership(ctx);
        self.run_timers(ctx);
        if self.active.is_some() && self.raft.store.log.end_offset() > self.raft.store.applied {
            // What was just appended can go out to parked fetches, and a lone voter has already committed it.
            self.raft.poll(ctx);
        }
        self.release_committed(ctx);
        if let Some(deadline) = self.stop_by {
            let handing_over =
                matches!(&self.raft.role, Role::Resigned { unacknowledged, .. } if !unacknowledged.is_empty());
            ctx.busy();
            if !handing_over || ctx.due(deadline) {
                self.raft.store.log.flush(ctx.disk, ctx.now.calendar);
                ctx.exit(Exit::Clean);
            }
        }
    }
}

/// An error, and a sentence for the person who asked.
type Refusal = (KafkaError, String);

fn unknown_topic(name: &str) -> Refusal {
    (KafkaError::UnknownTopicOrPartition, format!("There is no topic {name}."))
}

/// The error code and error message of a response.
fn outcome(result: Result<(), Refusal>) -> (i16, Option<StrBytes>) {
    result.map_or_else(|(error, message)| (error.code(), Some(text(&message))), |()| (0, None))
}
