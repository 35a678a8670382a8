//! A world as it is stored: every node's files, and a small manifest for what is in no file.
//!
//! Nothing of a node's memory is saved. Restoring starts each node from its files, as `restart all` does.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

use logarium_log::MemoryDisk;
use logarium_log::collections::Map;
use logarium_log::disk::Chunks;
use logarium_node::client::consumer::Handover;
use logarium_node::metadata::{TRANSACTION_TOPIC, Topic};
use logarium_node::raft::Store;
use logarium_node::settings::RACKS;
use logarium_node::settings::throttles::THROTTLED_REPLICAS;
use logarium_node::workload::{ConsumerProgram, ProducerApp, ProducerProgram};
use logarium_node::{Context, Streams, Uuid};

use super::form::Form;
use super::{
    FIRST_FORMAT, KnownReplay, Manifest, NEWEST_FORMAT, ReplayResult, Role, SECOND_FORMAT, Versioned, from_json,
    run_files,
};
use crate::ledger::Mishap;
use crate::world::{CONSOLE, Pid, Process, Program, Replayability, State, World};

/// A checksum of the engine's source, from build.rs.
const BUILD: &str = env!("LOGARIUM_BUILD");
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

impl World {
    fn needs_second_format(&self) -> bool {
        let is_processor = |process: &Process| process.consumer().is_some_and(|consumer| consumer.processor.is_some());
        let is_new = |process: &Process| {
            process.transactional_id().is_some() || is_processor(process) || !process.stalled.is_empty()
        };
        let has_throttles =
            |topic: &Rc<Topic>| THROTTLED_REPLICAS.iter().any(|setting| topic.config.contains_key(setting.name));
        self.metadata.topics.contains_key(TRANSACTION_TOPIC)
            || self.settings.properties.contains_key(RACKS)
            || self.metadata.topics.values().any(has_throttles)
            || self.processes.iter().any(is_new)
    }

    /// Cheap, since the files share their chunks with the live ones.
    pub fn save(&self) -> Saved {
        let mut files = BTreeMap::new();
        let name = |pid: &Pid| self.processes[*pid].name.clone();
        let mut ledger: super::Ledger = Form::of(&self.ledger);
        ledger.run_files = run_files::save(&self.ledger, &mut files);
        let manifest = Manifest {
            format: match () {
                () if !ledger.run_files.is_empty() => NEWEST_FORMAT,
                () if self.needs_second_format() => SECOND_FORMAT,
                () => FIRST_FORMAT,
            },
            engine: crate::ENGINE_VERSION.into(),
            seed: self.seed,
            start: self.start,
            now: self.now.calendar,
            next_entry_id: self.next_entry_id,
            next_serial: self.next_serial,
            metadata_offset: self.metadata_offset,
            metadata_epoch: self.metadata_epoch,
            pending_elections: Form::of(&self.pending_elections()),
            properties: self.settings.properties.clone(),
            processes: self.processes.iter().filter_map(|process| self.save_process(process, &mut files)).collect(),
            cuts: self.network.cuts.iter().map(|(from, to)| (name(from), name(to))).collect(),
            ledger,
            script: Form::of(&self.script),
            is_replayable: self.replayability != Replayability::None,
            replay: known_replay(self.replayability),
        };
        Saved { manifest: serde_json::to_string(&manifest).expect("every map key is a string"), files }
    }

    fn save_process(&self, process: &Process, files: &mut BTreeMap<String, Chunks>) -> Option<super::Process> {
        let role = match &process.program {
            Program::Producer(producer) => {
                let app = &producer.app;
                let handover = producer.client.transaction_handover().filter(|_| !process.is_down());
                Role::Producer(Form::of(&ProducerApp {
                    failed: app.failed + producer.pending(),
                    handover,
                    ..app.clone()
                }))
            }
            Program::Consumer(consumer) => {
                Role::Consumer { app: Form::of(&consumer.app), handover: Form::of(&consumer.handover()) }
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
                Role::Node {
                    id,
                    incarnation: intact.and_then(|broker| broker.incarnation()).map(Uuid::into_bytes),
                    capacity,
                    synced,
                }
            }
        };
        Some(super::Process {
            name: process.name.clone(),
            state: Form::of(&process.state),
            halted: process.halted.clone(),
            conditions: Form::of(&process.conditions),
            stalled: process.stalled.clone(),
            role,
        })
    }

    /// Starts every process that was running. They then need a few seconds to find each other again.
    pub fn restore(saved: &Saved) -> Result<Self, String> {
        let mut manifest = read_manifest(&saved.manifest)?;
        let mut world = Self::new(manifest.seed, manifest.start, manifest.properties);
        world.now.calendar = manifest.now;
        let listed = std::mem::take(&mut manifest.ledger.run_files);
        world.ledger = manifest.ledger.into_live();
        run_files::restore(&mut world.ledger, &listed, &saved.files)?;
        world.script = manifest.script.into_live();
        world.next_entry_id = manifest.next_entry_id;
        world.next_serial = manifest.next_serial;
        world.replayability = replayability(manifest.is_replayable, manifest.replay);
        let mut revivals = Vec::new();
        for stored in manifest.processes {
            let (process, revival) = stopped_process(stored, saved, manifest.now, manifest.seed);
            world.processes.push(process);
            revivals.push(revival);
        }
        world.voters = world.processes.iter().filter_map(Process::node_id).filter(|id| id.is_controller()).collect();
        world.network.cuts =
            manifest.cuts.iter().filter_map(|(from, to)| world.pid_named(from).zip(world.pid_named(to))).collect();
        world.recall_metadata(manifest.metadata_offset, manifest.metadata_epoch);
        for election in manifest.pending_elections {
            world.await_election(election.into_live());
        }
        for (pid, revival) in (CONSOLE + 1..).zip(revivals) {
            // The streams must not repeat themselves, or a new topic could get an old topic's id.
            world.processes[pid].random =
                Streams::new(manifest.seed, &format!("{} {}", world.processes[pid].name, manifest.next_entry_id));
            world.revive(pid, revival);
        }
        (0..world.processes.len()).for_each(|pid| world.read_offline_logs(pid, Mishap::Damage));
        Ok(world)
    }

    fn revive(&mut self, pid: Pid, Revival { state, incarnation, handover }: Revival) {
        match state {
            State::Down | State::PoweredOff => self.processes[pid].state = state,
            State::Up | State::Frozen => self.resume(pid, incarnation, handover),
        }
        if state == State::Frozen {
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
            self.metadata = image;
            self.metadata_offset = offset;
            self.metadata_epoch = epoch;
        }
    }
}

fn read_manifest(text: &str) -> Result<Manifest, String> {
    let damaged = |error: &dyn Display| format!("The saved cluster's manifest is damaged: {error}");
    let json = serde_json::from_str(text).map_err(|error| damaged(&error))?;
    let Versioned { format } = from_json(&json).map_err(|error| damaged(&error))?;
    if !(FIRST_FORMAT..=NEWEST_FORMAT).contains(&format) {
        return Err(format!("The saved cluster has format {format}, and needs a newer Logarium."));
    }
    from_json(&json).map_err(|error| damaged(&error))
}

/// How a process that was saved is to be started.
struct Revival {
    state: State,
    incarnation: Option<Uuid>,
    handover: Handover,
}

fn stopped_process(stored: super::Process, saved: &Saved, now: i64, seed: u64) -> (Process, Revival) {
    let mut revival = Revival { state: stored.state.into_live(), incarnation: None, handover: Handover::default() };
    let mut disk = MemoryDisk::default();
    let program = match stored.role {
        Role::Node { id, incarnation, capacity, synced } => {
            revival.incarnation = incarnation.map(Uuid::from_bytes);
            disk.set_time(now);
            disk.capacity = capacity;
            for (path, bytes) in &saved.files {
                if let Some(path) = path.strip_prefix(&*stored.name).and_then(|rest| rest.strip_prefix('/')) {
                    disk.restore(path, bytes.clone(), synced.get(path).copied().unwrap_or(u64::MAX));
                }
            }
            Program::Offline(id, Rc::default())
        }
        Role::Producer(app) => Program::Producer(ProducerProgram::new(app.into_live(), &[], 0).into()),
        Role::Consumer { app, handover } => {
            revival.handover = handover.into_live();
            Program::Consumer(ConsumerProgram::new(app.into_live(), &[], Handover::default(), now, 0).into())
        }
    };
    let mut process = Process::new(seed, &stored.name, program);
    process.disk = disk;
    process.conditions = stored.conditions.into_live();
    process.stalled = stored.stalled;
    process.halted = stored.halted;
    (process, revival)
}

fn known_replay(replayability: Replayability) -> Option<KnownReplay> {
    let result = match replayability {
        Replayability::Exact => ReplayResult::Exact,
        Replayability::SameDigest => ReplayResult::SameDigest,
        Replayability::OtherDigest => ReplayResult::OtherDigest,
        Replayability::Unknown | Replayability::None => return None,
    };
    Some(KnownReplay { build: BUILD.into(), result })
}

fn replayability(is_replayable: bool, known: Option<KnownReplay>) -> Replayability {
    match known.filter(|known| known.build == BUILD).map(|known| known.result) {
        _ if !is_replayable => Replayability::None,
        Some(ReplayResult::Exact) => Replayability::Exact,
        Some(ReplayResult::SameDigest) => Replayability::SameDigest,
        Some(ReplayResult::OtherDigest) => Replayability::OtherDigest,
        None => Replayability::Unknown,
    }
}
