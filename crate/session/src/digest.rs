//! What a run came to: its records, offsets and leaders. By it, a later engine can tell whether replaying a script tells
//! the same story. Timing is left out, and so are timestamps, batches and ids, which follow from timing.
//!
//! A link holds one, so this is a stored format: see docs/storage.md.

use logarium_log::checksum::crc32_continued;
use logarium_log::units::Count;
use logarium_node::TopicPartition;
use logarium_node::metadata::is_internal;
use logarium_sim::{World, from_json};
use serde::{Deserialize, Serialize};

/// So that a link stays short, any further topics and groups share the last entry.
const MAX_NAMED: usize = 12;
const OTHERS: &str = "(others)";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest {
    topics: Vec<TopicDigest>,
    groups: Vec<GroupDigest>,
}

/// But for `count`, each number is a CRC-32.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct TopicDigest {
    name: String,
    count: i64,
    records: u32,
    offsets: u32,
    leaders: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct GroupDigest {
    name: String,
    committed: u32,
}

fn extend(checksum: &mut u32, bytes: &[u8]) {
    *checksum = crc32_continued(*checksum, bytes);
}

/// The length comes first, so that neighbours cannot run together and a null is not an empty value.
fn extend_sized(checksum: &mut u32, bytes: Option<&[u8]>) {
    extend(checksum, &bytes.map_or(-1, |bytes| bytes.len() as i32).to_be_bytes());
    extend(checksum, bytes.unwrap_or_default());
}

impl TopicDigest {
    fn add(&mut self, world: &World, name: &TopicPartition) {
        let leader = world.metadata.partition(name).and_then(|state| state.leader);
        extend(&mut self.leaders, &leader.map_or(-1, |id| id.0).to_be_bytes());
        extend_sized(&mut self.offsets, Some(name.to_string().as_bytes()));
        let Some((process, log)) = world.reference_log(name) else { return };
        extend(&mut self.offsets, &log.start_offset().to_be_bytes());
        extend(&mut self.offsets, &log.end_offset().to_be_bytes());
        // A damaged log counts as far as it can be read.
        let _ = log.scan(&process.disk, log.start_offset()..log.end_offset(), |batch| {
            batch.each_record(|record| {
                if record.offset >= log.start_offset() {
                    self.count += 1;
                    extend(&mut self.records, &record.offset.to_be_bytes());
                    let headers = record.headers.iter().flat_map(|header| [Some(header.key), header.value]);
                    for part in [record.key, record.value].into_iter().chain(headers) {
                        extend_sized(&mut self.records, part);
                    }
                }
                Ok(())
            })
        });
    }

    fn difference(&self, now: Option<&Self>) -> Option<String> {
        let subject = if self.name == OTHERS { "Another topic".into() } else { format!("The topic {}", self.name) };
        let Some(now) = now else { return Some(format!("{subject} does not exist.")) };
        if now.count != self.count {
            Some(format!("{subject} has {}, and had {}.", Count(now.count, "record"), self.count))
        } else if now.records != self.records || now.offsets != self.offsets {
            Some(format!("{subject} has other records, or has them at other offsets."))
        } else {
            (now.leaders != self.leaders).then(|| format!("{subject} has other leaders."))
        }
    }
}

impl Digest {
    /// It reads every record once.
    pub fn of(world: &World) -> Self {
        let mut digest = Self::default();
        for (index, topic) in world.metadata.topics.keys().filter(|topic| !is_internal(topic)).enumerate() {
            if index <= MAX_NAMED {
                let name = if index < MAX_NAMED { topic } else { OTHERS };
                digest.topics.push(TopicDigest { name: name.into(), ..TopicDigest::default() });
            }
            for name in world.partitions_of(topic) {
                digest.topics[index.min(MAX_NAMED)].add(world, &name);
            }
        }
        let groups = world.group_names().into_iter().filter_map(|id| world.group(id));
        for (index, group) in groups.filter(|group| !group.offsets.is_empty()).enumerate() {
            if index <= MAX_NAMED {
                let name = if index < MAX_NAMED { &group.id } else { OTHERS };
                digest.groups.push(GroupDigest { name: name.into(), committed: 0 });
            }
            let checksum = &mut digest.groups[index.min(MAX_NAMED)].committed;
            for (name, committed) in &group.offsets {
                extend_sized(checksum, Some(format!("{} {name} {}", group.id, committed.offset).as_bytes()));
            }
        }
        digest
    }

    /// A sentence for each topic and group in which `now` is not as this has it. There are none if the two are equal.
    pub fn differences(&self, now: &Self) -> Vec<String> {
        let mut sentences = Vec::new();
        for topic in &self.topics {
            sentences.extend(topic.difference(now.topics.iter().find(|other| other.name == topic.name)));
        }
        for topic in now.topics.iter().filter(|topic| self.topics.iter().all(|old| old.name != topic.name)) {
            sentences.push(format!("The topic {} did not exist.", topic.name));
        }
        let changed = self.groups.iter().filter(|group| !now.groups.contains(group));
        let added = now.groups.iter().filter(|group| self.groups.iter().all(|old| old.name != group.name));
        sentences
            .extend(changed.chain(added).map(|group| format!("The group {} has committed other offsets.", group.name)));
        sentences
    }

    /// One line.
    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("it has no maps")
    }

    pub fn from_text(text: &str) -> Option<Self> {
        from_json(&serde_json::from_str(text).ok()?).ok()
    }
}
