//! Commands that look at the world without changing it.

use logarium_inspect::{Dumped, Inspector};
use logarium_log::units::Date;
use logarium_sim::world::{Pid, World};

use super::lists;
use crate::language::{Look, Subject, help};
use crate::moment::Moment;
use crate::outcome::{Detail, Refusal, Report, Value};
use crate::{names, subjects, view};

const MAX_DUMP_LINES: usize = 1000;

pub(crate) fn look(now: &Moment, look: &Look) -> Result<Report, Refusal> {
    let world = &now.world;
    Ok(match look {
        Look::Show(subject) => {
            let fields: Vec<_> =
                subject.fields().iter().map(ToString::to_string).zip(subjects::values(now, subject)?).collect();
            let mut lines =
                vec![fields.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")];
            lines.extend(remarks(world, subject)?);
            let (scale, has_sizes) =
                (world.settings.broker.scale, fields.iter().any(|(name, _)| name == "bytes" || name == "disk"));
            lines.extend(
                (scale > 1 && has_sizes)
                    .then(|| format!("Scaled: sizes are in production units, and each record stands for {scale}.")),
            );
            Report { text: lines.join("\n"), detail: Detail::Fields { fields: fields.into_iter().collect() } }
        }
        Look::Why(subject) => {
            let reasons = crate::why::explain(now, subject)?;
            Report {
                text: reasons.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
                detail: Detail::Reasons { reasons },
            }
        }
        Look::Files(target) => {
            let files = world.processes[names::node(world, target)?].disk.files();
            let lines: Vec<_> = files.iter().map(|(path, file)| format!("{:>10}  {path}", file.bytes.size())).collect();
            let fields =
                files.iter().map(|(path, file)| (path.clone(), Value::Number(file.bytes.size() as i64))).collect();
            Report { text: lines.join("\n"), detail: Detail::Fields { fields } }
        }
        Look::Dump(target, path) => Report::say(dump(world, names::node(world, target)?, path)?),
        Look::Metadata => Report::say(lists::metadata(world)),
        Look::Topics => Report::say(lists::topics(world)),
        Look::Groups => Report::say(lists::groups(world)),
        Look::Clients => Report::say(lists::clients(world)),
        Look::Help(verb) => Report::say(help(*verb)),
    })
}

/// What `show` says beyond a subject's fields.
fn remarks(world: &World, subject: &Subject) -> Result<Vec<String>, Refusal> {
    Ok(match subject {
        Subject::Topic(topic) => view::topic_settings(world, topic)
            .into_iter()
            .filter(|s| !s.is_default)
            .map(|s| format!("{}={}", s.name, s.value))
            .collect(),
        Subject::Segment(name, base, on) => {
            let segments = subjects::replica(world, name, on)?
                .map(|(process, log)| view::segments(world, process, log, *base..base + 1));
            segments
                .into_iter()
                .flatten()
                .filter(|segment| segment.base == *base)
                .map(|segment| segment.note())
                .collect()
        }
        Subject::Node(target) => view::faults(world, names::target(world, target)?),
        Subject::Transaction(id) => {
            world.transaction(id).iter().flat_map(|known| known.partitions.iter()).map(ToString::to_string).collect()
        }
        Subject::Ledger => view::losses(world)
            .into_iter()
            .map(|loss| format!("{} {} {}", loss.text, Date(loss.at), loss.cause))
            .collect(),
        _ => Vec::new(),
    })
}

fn dump(world: &World, pid: Pid, path: &str) -> Result<String, Refusal> {
    let (mut inspector, _) = (Inspector::default(), names::file(world, pid, path)?);
    inspector.follow(&world.processes[pid].disk, "");
    // With the bytes at hand, the only wait is for more work.
    let Dumped { output, next } =
        std::iter::repeat_with(|| inspector.dump(path, 0, false)).flatten().next().unwrap_or_default();
    let text = String::from_utf8_lossy(&output);
    let mut lines: Vec<_> = text.lines().take(MAX_DUMP_LINES).collect();
    if next.is_some() || lines.len() == MAX_DUMP_LINES {
        lines.push("… and more.");
    }
    Ok(lines.join("\n"))
}
