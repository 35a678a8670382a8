//! Finding what a `highlight` points at.

use crate::language::{Highlight, Subject, Target};
use crate::moment::Moment;
use crate::outcome::{Detail, HighlightTarget, Refusal, Report};
use crate::{names, subjects};

pub(super) fn highlight(now: &Moment, wanted: &Highlight) -> Result<Report, Refusal> {
    match find(now, wanted) {
        Ok(target) => Ok(Report { text: String::new(), detail: Detail::Highlight { target: Some(target) } }),
        Err(why) if wanted.is_optional => Ok(Report::say(why)),
        Err(why) => Err(why),
    }
}

/// A name such as `leader:orders-0` is resolved now, so the pointer stays with that broker if leadership moves.
fn find(now: &Moment, Highlight { subject, last_offset, label, .. }: &Highlight) -> Result<HighlightTarget, Refusal> {
    let world = &now.world;
    // A record that is damaged, or that compaction has removed, still has its place in the row.
    match subject {
        Subject::Record(name, offset, on) => {
            let last = last_offset.unwrap_or(*offset);
            let has_them = subjects::replica(world, name, on)?
                .is_none_or(|(_, log)| log.segments()[0].base_offset <= *offset && last < log.end_offset());
            if !has_them {
                return Err(format!("That copy of {name} does not hold all of those offsets."));
            }
        }
        _ => drop(subjects::values(now, subject)?),
    }
    let name_of = |target: &Target| names::target(world, target).map(|pid| world.processes[pid].name.to_string());
    let replica = |on: &Option<Target>| on.as_ref().map(name_of).transpose();
    let (kind, name, other) = match subject {
        Subject::Partition(name, on) => ("partition", name.to_string(), replica(on)?),
        Subject::Segment(name, _, on) => ("segment", name.to_string(), replica(on)?),
        Subject::Record(name, _, on) => ("record", name.to_string(), replica(on)?),
        Subject::Topic(name) => ("topic", name.clone(), None),
        Subject::Node(target) => ("node", name_of(target)?, None),
        Subject::Group(name, partition) => ("group", name.clone(), partition.as_ref().map(ToString::to_string)),
        Subject::Producer(name) => ("producer", name.clone(), None),
        Subject::Consumer(name, _) => ("consumer", name.clone(), None),
        Subject::Transaction(id) => ("transaction", id.clone(), None),
        Subject::Quorum => ("quorum", String::new(), None),
        Subject::Ledger => ("ledger", String::new(), None),
        Subject::Metrics(name) => ("metrics", name.unwrap_or_default().into(), None),
        Subject::Last => ("last", String::new(), None),
    };
    let offsets = match subject {
        Subject::Segment(_, offset, _) | Subject::Record(_, offset, _) => {
            Some((*offset, last_offset.unwrap_or(*offset)))
        }
        _ => None,
    };
    Ok(HighlightTarget { kind, name, offsets, other, label: label.clone() })
}
