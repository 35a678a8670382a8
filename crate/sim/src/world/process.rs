//! One machine of the world: a program, its disk, and the conditions that it runs under.

use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_log::{Log, MemoryDisk};
use logarium_node::broker::Broker;
use logarium_node::client::Producer;
use logarium_node::controller::Controller;
use logarium_node::raft::Raft;
use logarium_node::workload::{ConsumerProgram, ProducerProgram};
use logarium_node::{Liveness, Machine, NodeId, Streams, TopicPartition, Wake};

use super::{Console, Remote};

/// An index into `World::processes`. It holds for good, except that `restart all` forgets real and removed clients.
pub type Pid = usize;

#[derive(Clone)]
pub enum Program {
    Broker(Box<Broker>),
    Controller(Box<Controller>),
    /// A node that is down has only its disk. The logs are what it would find there, kept for looking at.
    Offline(NodeId, Rc<Map<TopicPartition, Log>>),
    Producer(Box<ProducerProgram>),
    Consumer(Box<ConsumerProgram>),
    Console(Box<Console>),
    Remote(Box<Remote>),
    /// A client that was taken away. Its place stays, so that no other process changes its `Pid`.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Up,
    Frozen,
    /// The host is up, and refuses connections.
    Down,
    /// The host does not answer at all.
    PoweredOff,
}

/// Standing faults. They outlast a restart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    pub skew_ms: i64,
    pub disk_delay_ms: i64,
    pub network_delay_ms: i64,
    pub isolated: bool,
    pub drops_next_response: bool,
}

#[derive(Clone)]
pub struct Process {
    pub name: Rc<str>,
    pub program: Program,
    pub state: State,
    pub disk: MemoryDisk,
    pub conditions: Conditions,
    /// A standing fault of a broker: as a follower, it does not fetch these.
    pub stalled: Vec<TopicPartition>,
    /// Why it stopped by itself.
    pub halted: Option<String>,
    /// Tells this life of the process from earlier ones.
    pub serial: u64,
    /// Its files were damaged while it ran, so they are not what it believes.
    pub tampered: bool,
    /// A broker opens its logs only once it has the metadata. Until then, these are what it will find.
    pub(super) logs_at_start: Rc<Map<TopicPartition, Log>>,
    pub(crate) random: Streams,
    pub(super) wake: Wake,
    pub(super) waiting_since: Option<Liveness>,
}

impl Program {
    pub(super) fn machine(&mut self) -> Option<&mut dyn Machine> {
        Some(match self {
            Self::Broker(broker) => &mut **broker,
            Self::Controller(controller) => &mut **controller,
            Self::Producer(producer) => &mut **producer,
            Self::Consumer(consumer) => &mut **consumer,
            Self::Console(console) => &mut **console,
            Self::Remote(remote) => &mut **remote,
            Self::Offline(..) | Self::Removed => return None,
        })
    }
}

impl Process {
    pub(crate) fn new(seed: u64, name: &str, program: Program) -> Self {
        Self {
            name: name.into(),
            state: if matches!(program, Program::Console(_)) { State::Up } else { State::Down },
            program,
            disk: MemoryDisk::default(),
            conditions: Conditions::default(),
            stalled: Vec::new(),
            halted: None,
            serial: 0,
            tampered: false,
            logs_at_start: Rc::default(),
            random: Streams::new(seed, name),
            wake: Wake::default(),
            waiting_since: None,
        }
    }

    /// Until when it expects a change, so that the calendar must not jump.
    pub(super) fn waits_until(&self) -> Liveness {
        let limit = self.waiting_since.zip(self.wake.max_wait_ms).map(|(since, max_wait_ms)| since + max_wait_ms);
        limit.max(self.wake.exact_until).unwrap_or_default()
    }

    pub fn is_up(&self) -> bool {
        self.state == State::Up
    }

    pub fn is_down(&self) -> bool {
        matches!(self.state, State::Down | State::PoweredOff)
    }

    pub fn is_removed(&self) -> bool {
        matches!(self.program, Program::Removed)
    }

    pub fn refuses_connections(&self) -> bool {
        self.state == State::Down
    }

    /// `up`, `frozen` or `down`.
    pub fn state_name(&self) -> &'static str {
        match self.state {
            State::Up => "up",
            State::Frozen => "frozen",
            State::Down | State::PoweredOff => "down",
        }
    }

    pub fn node_id(&self) -> Option<NodeId> {
        if let Program::Offline(id, _) = self.program { Some(id) } else { self.raft().map(|raft| raft.id) }
    }

    pub fn raft(&self) -> Option<&Raft> {
        match &self.program {
            Program::Broker(broker) => Some(&broker.raft),
            Program::Controller(controller) => Some(&controller.raft),
            _ => None,
        }
    }

    pub fn broker(&self) -> Option<&Broker> {
        if let Program::Broker(broker) = &self.program { Some(broker) } else { None }
    }

    pub fn producer(&self) -> Option<&ProducerProgram> {
        if let Program::Producer(producer) = &self.program { Some(producer) } else { None }
    }

    pub fn consumer(&self) -> Option<&ConsumerProgram> {
        if let Program::Consumer(consumer) = &self.program { Some(consumer) } else { None }
    }

    /// The producer client in it: a producer's own, or the one that writes a processor's output.
    pub fn producer_client(&self) -> Option<&Producer> {
        let of_processor = || Some(&self.consumer()?.processor.as_ref()?.output.producer);
        self.producer().map(|producer| &producer.client).or_else(of_processor)
    }

    pub fn transactional_id(&self) -> Option<&str> {
        Some(&self.producer_client()?.transactions.as_ref()?.transactional_id)
    }

    pub fn remote(&self) -> Option<&Remote> {
        match &self.program {
            Program::Remote(remote) if logarium_node::SERVES_REAL_CLIENTS => Some(remote),
            _ => None,
        }
    }

    /// Its copy of a partition, whether it is running or not.
    pub fn log(&self, name: &TopicPartition) -> Option<&Log> {
        match &self.program {
            Program::Offline(_, logs) => logs.get(name),
            _ => self.broker()?.replicas.get(name).map(|replica| &replica.log),
        }
    }

    /// The same, and for a broker that is starting, the copy that it has yet to open.
    pub fn log_on_disk(&self, name: &TopicPartition) -> Option<&Log> {
        let is_starting = self.broker().is_some_and(|broker| !broker.is_serving());
        self.log(name).or_else(|| self.logs_at_start.get(name).filter(|_| is_starting))
    }
}
