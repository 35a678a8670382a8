//! A world as it is stored: every node's files, and a small manifest for what is in no file.
//!
//! Nothing of a node's memory is saved. Restoring starts each node from its files, as `restart all` does.
//! The manifest's layout is a stored format: see docs/storage.md before changing any type in it.

use std::collections::BTreeMap;
use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_log::disk::Chunks;
use logarium_node::client::consumer::Handover;
use logarium_node::raft::Store;
use logarium_node::settings::Overrides;
use logarium_node::workload::{ConsumerApp, ConsumerProgram, ProducerApp, ProducerProgram};
use logarium_node::{Context, NodeId, Streams, Uuid};
use serde::{Deserialize, Serialize};

use super::decisions::PendingElection;
use super::{Act, CONSOLE, Conditions, Pid, Process, Program, State, World};
use crate::ledger::Ledger;

const FORMAT: u32 = 1;
const MANIFEST: &str = "logarium.json";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Saved {
    /// JSON.
    pub manifest: String,
    /// By paths such as `broker-1/orders-0/00000000000000000000.log`.
    pub files: BTreeMap<String, Chunks>,
}

impl Saved {
    /// With the manifest as a file among the others, as in a zip or a server's folder.
    pub fn into_files(mut self) -> BTreeMap<String, Chunks> {
        self.files.entry(MANIFEST.into()).or_default().append(self.manifest.as_bytes());
        self.files
    }

    pub fn from_files(mut files: BTreeMap<String, Chunks>) -> Self {
        let manifest = files.remove(MANIFEST).unwrap_or_default().slices(0, u64::MAX).collect::<Vec<_>>().concat();
        Self { manifest: String::from_utf8_lossy(&manifest).into(), files }
    }
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    engine: String,
    seed: u64,
    start: i64,
    now: i64,
    next_entry_id: u64,
    next_serial: u64,
    /// Where the committed part of the metadata log ends, and in which epoch.
    metadata_offset: i64,
    metadata_epoch: i32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pending_elections: Vec<PendingElection>,
    properties: Overrides,
    processes: Vec<SavedProcess>,
    cuts: Vec<(Rc<str>, Rc<str>)>,
    ledger: Ledger,
    script: Vec<Act>,
    is_replayable: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedProcess {
    name: Rc<str>,
    state: State,
    halted: Option<String>,
    conditions: Conditions,
    role: SavedRole,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum SavedRole {
    Node {
        id: NodeId,
        incarnation: Option<[u8; 16]>,
        capacity: Option<u64>,
        /// For each file that is partly in the page cache, how much of it is not.
        synced: Map<String, u64>,
    },
    Producer(ProducerApp),
    Consumer {
        app: ConsumerApp,
        handover: Handover,
    },
}

impl World {
    /// Cheap, since the files share their chunks with the live ones.
    pub fn save(&self) -> Saved {
        let mut files = BTreeMap::new();
        let name = |pid: &Pid| self.processes[*pid].name.clone();
        let manifest = Manifest {
            format: FORMAT,
            engine: crate::ENGINE_VERSION.into(),
            seed: self.seed,
            start: self.start,
            now: self.now.calendar,
            next_entry_id: self.next_entry_id,
            next_serial: self.next_serial,
            metadata_offset: self.metadata_offset,
            metadata_epoch: self.metadata_epoch,
            pending_elections: self.pending_elections(),
            properties: self.settings.properties.clone(),
            processes: self.processes.iter().filter_map(|process| self.save_process(process, &mut files)).collect(),
            cuts: self.network.cuts.iter().map(|(from, to)| (name(from), name(to))).collect(),
            ledger: self.ledger.clone(),
            script: self.script.clone(),
            is_replayable: self.is_replayable,
        };
        Saved { manifest: serde_json::to_string(&manifest).expect("every map key is a string"), files }
    }

    fn save_process(&self, process: &Process, files: &mut BTreeMap<String, Chunks>) -> Option<SavedProcess> {
        let role = match &process.program {
            Program::Producer(producer) => {
                let app = &producer.app;
                SavedRole::Producer(ProducerApp { failed: app.failed + producer.pending(), ..app.clone() })
            }
            Program::Consumer(consumer) => {
                SavedRole::Consumer { app: consumer.app.clone(), handover: consumer.handover() }
            }
            _ => {
                let (id, mut disk) = (process.node_id()?, process.disk.clone());
                let capacity = disk.capacity.take();
                // With fresh checkpoints, a broker whose files are intact can go on as if it had only paused.
                let intact =
                    process.broker().filter(|broker| !process.tampered && broker.write_checkpoints(&mut disk).is_ok());
                let mut synced = Map::new();
                for (path, file) in disk.files() {
                    files.insert(format!("{}/{path}", process.name), file.bytes.clone());
                    let size = disk.synced_size(path, self.now.calendar);
                    synced.extend((size < file.bytes.size()).then(|| (path.clone(), size)));
                }
                SavedRole::Node {
                    id,
                    incarnation: intact.and_then(|broker| broker.incarnation()).map(Uuid::into_bytes),
                    capacity,
                    synced,
                }
            }
        };
        Some(SavedProcess {
            name: process.name.clone(),
            state: process.state,
            halted: process.halted.clone(),
            conditions: process.conditions,
            role,
        })
    }

    /// Starts every process that was running. They then need a few seconds to find each other again.
    pub fn restore(saved: &Saved) -> Result<Self, String> {
        let unreadable = |error| format!("The saved cluster's manifest is damaged: {error}");
        let Versioned { format } = serde_json::from_str(&saved.manifest).map_err(unreadable)?;
        if format != FORMAT {
            return Err(format!("The saved cluster has format {format}, and needs a newer Logarium."));
        }
        let manifest: Manifest = serde_json::from_str(&saved.manifest).map_err(unreadable)?;
        let mut world = Self::new(manifest.seed, manifest.start, manifest.properties);
        (world.now.calendar, world.ledger, world.script) = (manifest.now, manifest.ledger, manifest.script);
        (world.next_entry_id, world.next_serial, world.is_replayable) = (
            manifest.next_entry_id,
            manifest.next_serial,
            manifest.is_replayable && manifest.engine == crate::ENGINE_VERSION,
        );
        world.processes.extend(
            manifest.processes.iter().map(|process| stopped_process(process, saved, manifest.now, manifest.seed)),
        );
        world.voters = world.processes.iter().filter_map(Process::node_id).filter(|id| id.is_controller()).collect();
        world.network.cuts =
            manifest.cuts.iter().filter_map(|(from, to)| world.pid_named(from).zip(world.pid_named(to))).collect();
        world.recall_metadata(manifest.metadata_offset, manifest.metadata_epoch);
        manifest.pending_elections.into_iter().for_each(|election| world.await_election(election));
        for (pid, process) in (CONSOLE + 1..).zip(manifest.processes) {
            // The streams must not repeat themselves, or a new topic could get an old topic's id.
            world.processes[pid].random =
                Streams::new(manifest.seed, &format!("{} {}", process.name, manifest.next_entry_id));
            world.revive(pid, process);
        }
        (0..world.processes.len()).for_each(|pid| world.read_offline_logs(pid));
        Ok(world)
    }

    fn revive(&mut self, pid: Pid, saved: SavedProcess) {
        match (saved.state, saved.role) {
            (State::Down | State::PoweredOff, _) => self.processes[pid].state = saved.state,
            (_, SavedRole::Node { incarnation, .. }) => {
                self.resume(pid, incarnation.map(Uuid::from_bytes), Handover::default())
            }
            (_, SavedRole::Consumer { handover, .. }) => self.resume(pid, None, handover),
            (_, SavedRole::Producer(_)) => self.start(pid),
        }
        if saved.state == State::Frozen {
            self.freeze(pid);
        }
    }

    /// Reads the metadata that was committed from the nodes' disks, so that the topics show before there is a quorum.
    fn recall_metadata(&mut self, offset: i64, epoch: i32) {
        let mut images = self.processes.iter().filter(|process| process.node_id().is_some()).filter_map(|process| {
            let (mut disk, mut random) = (process.disk.clone(), process.random.clone());
            disk.capacity = None;
            Store::image_at(&mut Context::new(self.now, &mut disk, &mut random), &self.settings.broker, offset, epoch)
        });
        if let Some(image) = images.next() {
            (self.metadata, self.metadata_offset, self.metadata_epoch) = (image, offset, epoch);
        }
    }
}

fn stopped_process(saved: &SavedProcess, all: &Saved, now: i64, seed: u64) -> Process {
    let program = match &saved.role {
        SavedRole::Node { id, .. } => Program::Offline(*id, Rc::default()),
        SavedRole::Producer(app) => Program::Producer(ProducerProgram::new(app.clone(), &[], 0).into()),
        SavedRole::Consumer { app, .. } => {
            Program::Consumer(ConsumerProgram::new(app.clone(), &[], Handover::default(), now).into())
        }
    };
    let mut process = Process::new(seed, &saved.name, program);
    (process.conditions, process.halted) = (saved.conditions, saved.halted.clone());
    if let SavedRole::Node { capacity, synced, .. } = &saved.role {
        process.disk.set_time(now);
        process.disk.capacity = *capacity;
        for (path, bytes) in &all.files {
            if let Some(path) = path.strip_prefix(&*saved.name).and_then(|rest| rest.strip_prefix('/')) {
                process.disk.restore(path, bytes.clone(), synced.get(path).copied().unwrap_or(u64::MAX));
            }
        }
    }
    process
}
