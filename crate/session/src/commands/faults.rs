//! Commands that break things and mend them.

use logarium_log::Disk;
use logarium_log::units::{Count, Size, Span};
use logarium_sim::world::{Pid, State, World};

use super::clients;
use super::task::{Status, Task};
use crate::language::{Condition, DEFAULT_PRODUCER, Fault, Target};
use crate::names;
use crate::outcome::{Refusal, Report};

pub(crate) fn start(world: &mut World, target: &Target, fault: &Fault) -> Result<Status, Refusal> {
    let pid = match fault {
        Fault::Wipe | Fault::Corrupt { .. } | Fault::Truncate { .. } => names::node(world, target)?,
        Fault::Condition(Condition::Capacity(_) | Condition::Slow { disk_ms: Some(_), .. }) => {
            names::node(world, target)?
        }
        _ => find(world, target)?,
    };
    let first_entry = world.next_entry_id;
    match fault {
        Fault::Stop if world.processes[pid].state == State::Frozen => {
            return Err(format!(
                "{0} is frozen, so it cannot shut down. Try thaw {0} or kill {0}.",
                world.processes[pid].name
            ));
        }
        Fault::Stop => {
            world.stop(pid);
            return Ok(Status::Running(Task::Stop(pid)));
        }
        Fault::Kill => world.kill(pid),
        Fault::PowerOff => world.power_off(pid),
        Fault::Start => world.start(pid),
        Fault::Freeze => world.freeze(pid),
        Fault::Thaw => world.thaw(pid),
        Fault::Wipe => world.wipe(pid),
        Fault::Cut { other, one_way } => match find(world, other)? {
            other if other == pid => return Err("A cut needs two different ends.".into()),
            other => world.cut(pid, other, *one_way),
        },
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
    Ok(Status::Done(Report::say(told.map_or_else(unchanged, ToString::to_string))))
}

fn find(world: &mut World, target: &Target) -> Result<Pid, Refusal> {
    match target {
        Target::Name(name) if name == DEFAULT_PRODUCER => clients::find_producer(world, name),
        _ => names::target(world, target),
    }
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
        Condition::Isolate => {
            conditions.isolated = true;
            "was cut off from everyone".into()
        }
    })
}
