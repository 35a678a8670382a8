//! The world: every process, the network between them, and the two clocks.

mod agenda;
mod clock;
mod console;
mod counts;
mod decisions;
mod faults;
mod idle_fetches;
mod lookup;
mod message;
mod metadata;
mod network;
mod process;
mod recorder;
mod remote;
mod script;
mod tap;
mod transactions;
mod turn;

use std::rc::Rc;

use logarium_node::metadata::Image;
use logarium_node::settings::{Overrides, ServerSettings, with_changes};
use logarium_node::{Bug, Decision, Host, Liveness, NodeId, Now, Purpose, Random, Uuid};

use crate::entry::{Entry, Happening};
use crate::ledger::Ledger;
use network::Network;

pub use console::Console;
pub use counts::Counts;
pub(crate) use decisions::PendingElection;
pub use message::Message;
pub use process::{Conditions, Pid, Process, Program, State};
pub use recorder::Recorder;
pub use remote::{BytesInFlight, Membership, Remote};
pub use script::{Act, Deed, Replayability};
pub use tap::Tap;

pub const CONSOLE: Pid = 0;

#[derive(Clone)]
pub struct World {
    pub seed: u64,
    /// The calendar time at which the cluster was made.
    pub start: i64,
    pub now: Now,
    pub settings: Rc<ServerSettings>,
    pub voters: Vec<NodeId>,
    pub processes: Vec<Process>,
    pub network: Network,
    pub ledger: Ledger,
    /// The newest metadata that any node knows to be committed, and its offset.
    pub metadata: Rc<Image>,
    pub(crate) metadata_offset: i64,
    pub(crate) metadata_epoch: i32,
    /// Each waits to be committed, or overwritten.
    decisions: Vec<(Pid, Decision)>,
    /// The commands that led here.
    pub script: Vec<Act>,
    pub replayability: Replayability,
    /// It serves real clients, on the real clock.
    pub is_real_time: bool,
    pub host: Host,
    /// Entries that the session has yet to move to its history.
    pub news: Vec<Entry>,
    pub tap: Tap,
    pub counts: Counts,
    pub next_entry_id: u64,
    /// How many producers' batches the leaders have appended.
    pub produced_batches: u64,
    /// Numbers each life of a process, and each `produce` command.
    pub(crate) next_serial: u64,
    clock: clock::Holds,
    agenda: agenda::Agenda,
    /// False only if there are none.
    has_resting_fetches: bool,
    last_fault_at: i64,
    /// For tests: a bug to plant, and a record of what goes on.
    pub bug: Option<Bug>,
    pub recorder: Option<Recorder>,
}

impl World {
    /// A world with no cluster in it yet.
    pub fn new(seed: u64, start: i64, properties: Overrides) -> Self {
        Self {
            seed,
            start,
            now: Now { live: Liveness(0), calendar: start },
            settings: Rc::new(ServerSettings::new(properties)),
            voters: Vec::new(),
            processes: vec![Process::new(seed, "console", Program::Console(Box::default()))],
            network: Network::default(),
            ledger: Ledger::default(),
            metadata: Rc::default(),
            metadata_offset: 0,
            metadata_epoch: 0,
            decisions: Vec::new(),
            script: Vec::new(),
            replayability: Replayability::Exact,
            is_real_time: false,
            host: Host::default(),
            news: Vec::new(),
            tap: Tap::default(),
            counts: Counts::default(),
            next_entry_id: 0,
            produced_batches: 0,
            next_serial: 0,
            clock: clock::Holds::default(),
            agenda: agenda::Agenda::default(),
            has_resting_fetches: false,
            last_fault_at: start,
            bug: None,
            recorder: None,
        }
    }

    pub fn has_cluster(&self) -> bool {
        !self.voters.is_empty()
    }

    pub fn start_cluster(&mut self, brokers: i32, controllers: i32) {
        self.voters = (1..=controllers).map(NodeId::controller).collect();
        for id in self.voters.clone().into_iter().chain((1..=brokers).map(NodeId)) {
            self.add_node(id);
        }
    }

    pub fn add_node(&mut self, id: NodeId) -> Pid {
        self.processes.push(Process::new(self.seed, &id.to_string(), Program::Offline(id, Rc::default())));
        let pid = self.processes.len() - 1;
        self.format(pid, id);
        self.start(pid);
        pid
    }

    pub fn has_room_for_a_client(&self) -> bool {
        self.named_processes().filter(|process| process.node_id().is_none()).count() < crate::MAX_CLIENTS
    }

    pub fn add_client(&mut self, name: &str, program: Program) -> Pid {
        self.processes.push(Process::new(self.seed, name, program));
        self.start(self.processes.len() - 1);
        self.processes.len() - 1
    }

    pub fn cluster_id(&self) -> Uuid {
        Random::new(self.seed, "cluster").uuid()
    }

    fn format(&mut self, pid: Pid, id: NodeId) {
        let (cluster_id, process) = (self.cluster_id(), &mut self.processes[pid]);
        let directory_id = process.random.of(Purpose::Ids).uuid();
        // On a disk too small even for this, the node will halt as it starts.
        logarium_node::broker::format(&mut process.disk, cluster_id, id, directory_id).ok();
    }

    pub fn next_serial(&mut self) -> u64 {
        self.next_serial += 1;
        self.next_serial
    }

    /// As if `server.properties` were edited and every node had read it again.
    pub fn change_properties(&mut self, changes: Overrides) {
        self.settings = Rc::new(ServerSettings::new(with_changes(&self.settings.properties, &changes)));
        for pid in 0..self.processes.len() {
            match &mut self.processes[pid].program {
                Program::Broker(broker) => broker.reconfigure(self.settings.clone()),
                Program::Controller(controller) => controller.reconfigure(self.settings.clone()),
                _ => {}
            }
            self.wake(pid);
        }
        self.tell_producers_of_limits();
        self.hold_for_timeouts();
    }

    fn tell(&mut self, pid: Pid, what: Happening) {
        use logarium_node::event::Weight;
        let entry =
            Entry { id: self.next_entry_id, at: self.now.calendar, source: self.processes[pid].name.clone(), what };
        self.next_entry_id += 1;
        if entry.what.weight() == Weight::Upset {
            self.hold_for_timeouts();
            self.counts.upsets += 1;
        }
        if let Some(event) = entry.event() {
            self.counts.count(event);
        }
        self.ledger.on_entry(&entry);
        if let Some(recorder) = &mut self.recorder {
            recorder.entries.push(entry.clone());
        }
        self.news.push(entry);
    }
}
