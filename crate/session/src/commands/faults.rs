//! Commands that break things and mend them.

use logarium_log::Disk;
use logarium_log::units::{Count, Size, Span};
use logarium_sim::world::{Pid, State, World};

use super::clients;
use super::task::{Status, Task};
use crate::language::{Condition, DEFAULT_PRODUCER, Fault, Target};
use crate::names;
use crate::outcome::{Refusal, Report};

/// A rack's brokers all get the fault in the same millisecond.
pub(crate) fn start(world: &mut World, target: &Target, fault: &Fault) -> Result<Status, Refusal> {
    let needs_disk = matches!(
        fault,
        Fault::Wipe
            | Fault::Corrupt { .. }
            | Fault::Truncate { .. }
            | Fault::Condition(Condition::Capacity(_) | Condition::Stall(_) | Condition::Slow { disk_ms: Some(_), .. })
    );
    let pids = match target {
        Target::Rack(_) => find(world, target)?,
        _ if needs_disk => vec![names::node(world, target)?],
        _ => find(world, target)?,
    };
    let mut sentences = Vec::new();
    for pid in &pids {
        sentences.push(inflict(world, *pid, fault)?);
    }
    Ok(match fault {
        Fault::Stop => Status::Running(Task::Stop(pids)),
        _ => Status::Done(Report::say(sentences.join(" "))),
    })
}

/// Returns what has happened, in a sentence.
fn inflict(world: &mut World, pid: Pid, fault: &Fault) -> Result<String, Refusal> {
    let first_entry = world.next_entry_id;
    match fault {
        Fault::Stop if world.processes[pid].state == State::Frozen => {
            return Err(format!(
                "{0} is frozen, so it cannot shut down. Try thaw {0} or kill {0}.",
                world.processes[pid].name
            ));
        }
        Fault::Stop => world.stop(pid),
        Fault::Kill => world.kill(pid),
        Fault::PowerOff => world.power_off(pid),
        Fault::Start => world.start(pid),
        Fault::Freeze => world.freeze(pid),
        Fault::Thaw => world.thaw(pid),
        Fault::Wipe => world.wipe(pid),
        Fault::Cut { other, one_way } => {
            let others = find(world, other)?;
            if others.contains(&pid) {
                return Err("A cut needs two different ends.".into());
            }
            others.into_iter().for_each(|other| world.cut(pid, other, *one_way));
        }
        Fault::Corrupt { file, at, byte } => {
            let size = names::file(world, pid, file)?;
            if *at >= size {
                return Err(format!("{file} has only {}.", Count(size as i64, "byte")));
            }
            world.tamper(pid, file, format!("had byte {at} of {file} changed"), |disk| {
                if let Some(old) = disk.byte_mut(file, *at) {
                    *old = byte.unwrap_or(!*old);
                }
            });
        }
        Fault::Truncate { file, size } => {
            let old = names::file(world, pid, file)?;
            if *size > old {
                return Err(format!("{file} has only {}.", Count(old as i64, "byte")));
            }
            world.tamper(pid, file, format!("had {file} cut to {}", Count(*size as i64, "byte")), |disk| {
                disk.truncate(file, *size)
            });
        }
        Fault::Condition(condition) => {
            let words = set_condition(world, pid, condition)?;
            world.note_fault(pid, words);
        }
    }
    // A wipe begins with a kill, and ends with what it is.
    let telling = if matches!(fault, Fault::Wipe) { world.next_entry_id - 1 } else { first_entry };
    let (process, told) = (&world.processes[pid], world.news.iter().find(|entry| entry.id == telling));
    let unchanged = || format!("{} is {}, so nothing has changed.", process.name, process.state_name());
    Ok(told.map_or_else(unchanged, ToString::to_string))
}

fn find(world: &mut World, target: &Target) -> Result<Vec<Pid>, Refusal> {
    Ok(match target {
        Target::Rack(name) => names::rack(world, name)?,
        Target::Name(name) if name == DEFAULT_PRODUCER => vec![clients::find_producer(world, name)?],
        _ => vec![names::target(world, target)?],
    })
}

/// Returns what was done, in words.
fn set_condition(world: &mut World, pid: Pid, condition: &Condition) -> Result<String, Refusal> {
    if matches!(condition, Condition::DropResponse) && world.processes[pid].remote().is_none() {
        clients::producer_mut(world, pid)?;
    }
    let process = &mut world.processes[pid];
    let conditions = &mut process.conditions;
    Ok(match *condition {
        Condition::Skew(ms) if world.now.calendar + ms < 0 => {
            return Err("That would set its clock before 1970.".into());
        }
        Condition::Skew(ms) => {
            conditions.skew_ms = ms;
            format!("now has a clock that is {} {}", Span(ms.abs()), if ms < 0 { "behind" } else { "ahead" })
        }
        Condition::Slow { disk_ms, network_ms } => {
            conditions.disk_delay_ms = disk_ms.unwrap_or(conditions.disk_delay_ms);
            conditions.network_delay_ms = network_ms.unwrap_or(conditions.network_delay_ms);
            let delays = [(disk_ms, "write"), (network_ms, "message")]
                .map(|(ms, what)| ms.map(|ms| format!("{} more for each {what}", Span(ms))));
            format!("now takes {}", delays.into_iter().flatten().collect::<Vec<_>>().join(" and "))
        }
        Condition::Capacity(capacity) => {
            process.disk.capacity = capacity.map(|bytes| bytes / world.settings.broker.scale as u64);
            capacity.map_or("now has a disk without limit".into(), |bytes| format!("now has a disk of {}", Size(bytes)))
        }
        Condition::DropResponse => {
            conditions.drops_next_response = true;
            "will not get the answer to its next Produce request".into()
        }
        Condition::Stall(ref name) => {
            process.stalled.retain(|other| other != name);
            process.stalled.push(name.clone());
            let remark = if world.metadata.partition(name).is_some() { "" } else { ", which does not exist yet" };
            format!("will not fetch {name}{remark}")
        }
        Condition::Isolate => {
            conditions.isolated = true;
            "was cut off from everyone".into()
        }
    })
}
