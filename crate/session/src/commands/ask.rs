//! Commands that put a request to a broker, as Kafka's admin client and command-line tools do.
//!
//! The console knows who leads, so it needs no metadata of its own. It retries while the broker that it needs is not there.

use kafka_protocol::messages::FindCoordinatorRequest;
use logarium_node::message::text;
use logarium_node::metadata::OFFSETS_TOPIC;
use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::units::SECOND;
use logarium_node::{KafkaError, Lane, Liveness, NodeId, Request, TopicPartition};
use logarium_sim::world::{CONSOLE, Console, Program, World};

use super::requests::requests;
use crate::language::Question;
use crate::names;
use crate::outcome::{Answer, Refusal, Report};

pub(crate) const TIMEOUT_MS: i64 = 30 * SECOND;
const RETRY_BACKOFF_MS: i64 = 100;
/// How long to wait for every broker to hear of a change that has been made.
const SPREAD_TIMEOUT_MS: i64 = 2 * SECOND;

#[derive(Clone)]
pub(crate) struct Asking {
    question: Question,
    requests: VecDeque<Rc<Request>>,
    deadline: Liveness,
    retry_at: Liveness,
    attempts: usize,
    last_error: KafkaError,
    /// The answer, while the change spreads.
    report: Option<Report>,
}

fn console(world: &mut World) -> &mut Console {
    let Program::Console(console) = &mut world.processes[CONSOLE].program else {
        unreachable!("process 0 is the console")
    };
    console
}

fn has_offsets_topic(world: &World) -> bool {
    world.metadata.topics.contains_key(OFFSETS_TOPIC)
}

impl Question {
    fn partition(&self) -> Option<&TopicPartition> {
        match self {
            Self::Fetch { partition, .. } | Self::Offsets { partition, .. } | Self::DeleteRecords { partition, .. } => {
                Some(partition)
            }
            _ => None,
        }
    }

    fn group(&self) -> Option<&str> {
        if let Self::ResetGroup { group, .. } | Self::DeleteGroup(group) = self { Some(group) } else { None }
    }
}

impl Asking {
    pub fn new(world: &mut World, question: Question) -> Result<Self, Refusal> {
        match &question {
            Question::AlterTopic { topic, .. } | Question::DeleteTopic(topic) => {
                names::topic(world, topic).map(drop)?
            }
            Question::Reassign { partition, .. } | Question::Elect { partition, .. } => {
                names::partition(world, partition)?
            }
            Question::ResetGroup { topic: Some(topic), partition: Some(index), .. } => {
                names::partition(world, &TopicPartition::new(topic, *index))?
            }
            Question::ResetGroup { group, .. } | Question::DeleteGroup(group) => names::group(world, group)?,
            other => other.partition().map_or(Ok(()), |name| names::partition(world, name))?,
        }
        // A command that was cancelled may have left a request behind.
        world.reset_console();
        let wait_ms = if let Question::Fetch { wait_ms, .. } = question { wait_ms } else { 0 };
        let (now, requests) = (world.now.live, requests(world, &question).into_iter().map(Rc::new).collect());
        let (deadline, last_error) = (now + wait_ms + TIMEOUT_MS, KafkaError::RequestTimedOut);
        Ok(Self { question, requests, deadline, retry_at: now, attempts: 0, last_error, report: None })
    }

    pub fn next_deadline(&self, now: Liveness) -> Liveness {
        if self.retry_at > now { self.retry_at.min(self.deadline) } else { self.deadline }
    }

    pub fn check(&mut self, world: &mut World) -> Option<Report> {
        let now = world.now.live;
        match console(world).answer.take().map(|response| self.question.read(world, response)) {
            Some(Ok(report)) if report.is_error() || self.question.partition().is_some() => return Some(report),
            Some(Ok(report)) => {
                self.requests.pop_front();
                if self.requests.is_empty() {
                    self.report = Some(report);
                    self.deadline = now + SPREAD_TIMEOUT_MS;
                }
            }
            Some(Err(error)) => (self.last_error, self.retry_at) = (error, now + RETRY_BACKOFF_MS),
            None => {}
        }
        let Some(request) = self.requests.front() else {
            let has_spread = world.brokers_are_current() || now >= self.deadline;
            return has_spread.then(|| self.report.take().unwrap_or_else(|| Report::say("Nothing was changed.")));
        };
        if now >= self.deadline {
            let why = match self.question.partition() {
                Some(name) => format!("no leader of {name} answered within 30s."),
                None if self.question.group().is_some() => "the group's coordinator did not answer within 30s.".into(),
                None => {
                    "no controller answered within 30s. Changing metadata needs a quorum and a broker to pass it on."
                        .into()
                }
            };
            return Some(Report::answer(Answer::failed(self.last_error), why));
        }
        if now >= self.retry_at && !console(world).in_flight {
            // A broker creates the offsets topic when it is first asked for a coordinator.
            let first_group = self.question.group().filter(|_| !has_offsets_topic(world));
            let finding =
                first_group.map(|group| Rc::new(FindCoordinatorRequest::default().with_key(text(group)).into()));
            let (request, timeout_ms) = (finding.unwrap_or_else(|| request.clone()), self.deadline - now);
            match self.route(world) {
                Ok(broker) => {
                    console(world).in_flight = true;
                    world.turn(CONSOLE, |_, ctx| ctx.send_shared(broker, Lane::Data, request, timeout_ms));
                }
                Err(error) => (self.last_error, self.retry_at) = (error, now + RETRY_BACKOFF_MS),
            }
        }
        None
    }

    fn route(&mut self, world: &World) -> Result<NodeId, KafkaError> {
        self.attempts += 1;
        if let Some(group) = self.question.group().filter(|_| has_offsets_topic(world)) {
            return world
                .coordinator(group)
                .and_then(|broker| broker.node_id())
                .ok_or(KafkaError::CoordinatorNotAvailable);
        }
        let mut candidates: Vec<_> = match self.question.partition() {
            Some(name) => vec![
                world.metadata.partition(name).and_then(|state| state.leader).ok_or(KafkaError::LeaderNotAvailable)?,
            ],
            None => world.brokers().collect(),
        };
        candidates.retain(|id| world.is_answering(*id));
        if candidates.iter().any(|id| world.metadata.is_active(*id)) {
            candidates.retain(|id| world.metadata.is_active(*id));
        }
        candidates.get((self.attempts - 1) % candidates.len().max(1)).copied().ok_or(KafkaError::RequestTimedOut)
    }
}
