//! Starting and stopping processes, and everything that can be done to them.
//!
//! | | Tells others | Page cache | Next start |
//! |---|---|---|---|
//! | `stop` | hands over first | synced | trusts its logs |
//! | `kill` | connections are reset | kept | recovers them |
//! | `power-off` | silence | lost, with a torn write | recovers them |

use std::rc::Rc;

use logarium_log::collections::sorted_by;
use logarium_log::{Disk, Log, MemoryDisk};
use logarium_node::broker::{Broker, recover_logs};
use logarium_node::client::consumer::Handover;
use logarium_node::controller::Controller;
use logarium_node::workload::{ConsumerProgram, ProducerProgram};
use logarium_node::{Context, Exit, Purpose, Uuid, Wake};

use super::{Conditions, Pid, Program, State, World};
use crate::entry::Happening;
use crate::ledger::Mishap;

impl World {
    pub fn start(&mut self, pid: Pid) {
        self.resume(pid, None, Handover::default());
    }

    pub(crate) fn resume(&mut self, pid: Pid, incarnation: Option<Uuid>, handover: Handover) {
        if !self.processes[pid].is_down() {
            return;
        }
        let cluster_id = self.cluster_id();
        let (serial, voters, settings) = (self.next_serial(), self.voters.clone(), self.settings.clone());
        // Those most likely to answer come first, as if the client's list of servers were kept up to date.
        let brokers = sorted_by(self.brokers(), |id| (!self.is_answering(*id)).into());
        let process = &mut self.processes[pid];
        process.state = State::Up;
        process.serial = serial;
        process.halted = None;
        process.tampered = false;
        if let Program::Offline(_, logs) = &process.program {
            process.logs_at_start = logs.clone();
        }
        self.tell(pid, Happening::Started);
        self.network.visit_all(self.now.live);
        self.turn(pid, |program, ctx| {
            let started = match program {
                Program::Offline(id, _) if id.is_controller() => Controller::open(ctx, *id, &voters, settings)
                    .map(|controller| Program::Controller(controller.into())),
                Program::Offline(id, _) => Broker::open(ctx, cluster_id, *id, &voters, settings, incarnation)
                    .map(|broker| Program::Broker(broker.into())),
                Program::Producer(old) => {
                    Ok(Program::Producer(ProducerProgram::new(old.app.clone(), &brokers, serial).started().into()))
                }
                Program::Consumer(old) => Ok(Program::Consumer(
                    ConsumerProgram::new(old.app.clone(), &brokers, handover, ctx.now.calendar, serial).into(),
                )),
                _ => return,
            };
            if let Some(started) = ctx.or_halt(started) {
                *program = started;
            }
        });
        self.tell_producers_of_limits();
    }

    /// Asks a process to shut down cleanly. It may take a while.
    pub fn stop(&mut self, pid: Pid) {
        self.hold_for_timeouts();
        self.turn(pid, |program, ctx| match program {
            Program::Broker(broker) => broker.stop(ctx),
            Program::Controller(controller) => controller.stop(ctx),
            Program::Producer(producer) => producer.stop(),
            Program::Consumer(consumer) => consumer.stop(ctx),
            Program::Remote(_) => ctx.exit(Exit::Clean),
            Program::Offline(..) | Program::Console(_) | Program::Removed => {}
        });
    }

    /// Takes away a client that is down, with its faults. Its name is free again.
    pub fn remove(&mut self, pid: Pid) {
        self.tell(pid, Happening::Fault("was removed".into()));
        self.network.cuts = self.network.cuts.iter().copied().filter(|(from, to)| *from != pid && *to != pid).collect();
        let process = &mut self.processes[pid];
        process.program = Program::Removed;
        process.conditions = Conditions::default();
    }

    pub fn kill(&mut self, pid: Pid) {
        if !self.processes[pid].is_down() {
            self.shut_down(pid, State::Down, Happening::Killed);
        }
    }

    /// Also works on a process that is already dead: its page cache may still hold unsynced bytes.
    pub fn power_off(&mut self, pid: Pid) {
        // What damage costs is not put down to the power. And a broker that is starting has opened no log to compare with.
        let process = &mut self.processes[pid];
        if process.tampered || process.broker().is_some_and(|broker| !broker.is_serving()) {
            process.state = State::PoweredOff;
            self.read_offline_logs(pid, Mishap::Damage);
        }
        let process = &mut self.processes[pid];
        process.disk.set_time(self.now.calendar);
        let lost_bytes = process.disk.lose_power(|length| process.random.of(Purpose::Faults).below(length));
        self.shut_down(pid, State::PoweredOff, Happening::PoweredOff { lost_bytes });
    }

    pub(super) fn shut_down(&mut self, pid: Pid, state: State, how: Happening) {
        let process = &mut self.processes[pid];
        process.state = state;
        process.wake = Wake::default();
        process.waiting_since = None;
        match &mut process.program {
            Program::Producer(producer) => producer.abandon(),
            Program::Consumer(consumer) => consumer.client.cursors.clear(),
            _ if state == State::PoweredOff => self.read_offline_logs(pid, Mishap::PowerLoss),
            _ => self.read_offline_logs(pid, Mishap::Damage),
        }
        self.network.disconnect(&self.processes, pid, self.now.live);
        self.tell(pid, how);
    }

    /// `mishap` is what it would be put down to, if a log turns out shorter than it was.
    pub(crate) fn read_offline_logs(&mut self, pid: Pid, mishap: Mishap) {
        let process = &self.processes[pid];
        let Some(id) = process.node_id().filter(|_| process.is_down()) else { return };
        let (mut disk, mut random) = (process.disk.clone(), process.random.clone());
        disk.capacity = None;
        let logs = recover_logs(&mut Context::new(self.now, &mut disk, &mut random), |name| {
            self.topic_settings(&name.topic)
                .map(|topic| self.settings.log_config(&name.topic, &topic))
                .unwrap_or_default()
        });
        for (name, _) in self.metadata.partitions() {
            let Some(before) = process.log(&name) else { continue };
            let end = logs.get(&name).map_or(0, Log::end_offset);
            self.ledger.on_log_shortened(&name, &process.name, end..before.end_offset(), mishap);
        }
        self.processes[pid].program = Program::Offline(id, Rc::new(logs));
    }

    pub fn freeze(&mut self, pid: Pid) {
        if self.processes[pid].is_up() {
            self.processes[pid].state = State::Frozen;
            self.note_fault(pid, "froze".into());
        }
    }

    pub fn thaw(&mut self, pid: Pid) {
        if self.processes[pid].state == State::Frozen {
            self.processes[pid].state = State::Up;
            self.note_fault(pid, "thawed".into());
        }
    }

    /// A running node is killed first. It stays down until it is started.
    pub fn wipe(&mut self, pid: Pid) {
        self.kill(pid);
        let process = &mut self.processes[pid];
        let capacity = std::mem::take(&mut process.disk).capacity;
        process.disk.capacity = capacity;
        if let Some(id) = process.node_id() {
            self.format(pid, id);
        }
        self.read_offline_logs(pid, Mishap::Wipe);
        self.note_fault(pid, "was given an empty disk".into());
    }

    pub fn cut(&mut self, from: Pid, to: Pid, one_way: bool) {
        self.network.cuts.insert((from, to));
        let other = self.processes[to].name.clone();
        if one_way {
            return self.note_fault(from, format!("can no longer send to {other}"));
        }
        self.network.cuts.insert((to, from));
        self.note_fault(from, format!("was cut off from {other}"));
    }

    /// Mends the network, every slowness and every stalled follower. Clocks, disk sizes and stopped processes stay as they are.
    pub fn heal(&mut self) {
        let cuts = std::mem::take(&mut self.network.cuts);
        for pid in 0..self.processes.len() {
            let had_stalled = !std::mem::take(&mut self.processes[pid].stalled).is_empty();
            let conditions = &mut self.processes[pid].conditions;
            let healthy = Conditions { isolated: false, disk_delay_ms: 0, network_delay_ms: 0, ..*conditions };
            if std::mem::replace(conditions, healthy) != healthy
                || had_stalled
                || cuts.iter().any(|(from, _)| *from == pid)
            {
                self.note_fault(pid, "was healed".into());
            }
        }
    }

    /// Changes files behind a node's back.
    pub fn tamper(&mut self, pid: Pid, path: &str, words: String, damage: impl FnOnce(&mut MemoryDisk)) {
        let process = &mut self.processes[pid];
        damage(&mut process.disk);
        process.disk.sync(path);
        process.tampered = true;
        self.read_offline_logs(pid, Mishap::Damage);
        self.note_fault(pid, words);
    }

    /// After any change to a process's conditions.
    pub fn note_fault(&mut self, pid: Pid, words: String) {
        self.tell(pid, Happening::Fault(words));
        self.network.visit_all(self.now.live);
        self.wake(pid);
    }
}
