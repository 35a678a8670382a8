//! The log directory: its folders and its checkpoint files.
//! Kafka's counterpart is `LogManager`.

use logarium_log::collections::{Map, Set};
use logarium_log::{Checkpointed, Disk, Log, LogConfig, MAX_OFFSET, Result, checkpoint};

use super::{Broker, Replica, Replicas};
use crate::metadata::METADATA_TOPIC;
use crate::partition_metadata::{partition_metadata, write_topic_id};
use crate::time::next_run;
use crate::{Context, Event, NodeId, TopicPartition, Uuid, base64_id};

const CLEAN_SHUTDOWN: &str = ".kafka_cleanshutdown";
/// In the order of [`Replica::offsets_to_checkpoint`].
const CHECKPOINTS: [&str; 4] = [
    "replication-offset-checkpoint",
    "recovery-point-offset-checkpoint",
    "log-start-offset-checkpoint",
    "cleaner-offset-checkpoint",
];

/// Readies an empty disk for a node, as `kafka-storage format` does.
pub fn format(disk: &mut dyn Disk, cluster_id: Uuid, node: NodeId, directory_id: Uuid) -> Result<()> {
    let (cluster, directory) = (base64_id(cluster_id), base64_id(directory_id));
    let properties = format!("cluster.id={cluster}\ndirectory.id={directory}\nnode.id={}\nversion=1\n", node.0);
    disk.replace("meta.properties", properties.as_bytes())
}

#[derive(Clone)]
pub(super) struct LogDir {
    pub previous_broker_epoch: Option<i64>,
    /// What the checkpoint files said at start, until the logs are loaded.
    loading: Option<Map<TopicPartition, [i64; 4]>>,
    trusted: bool,
    /// Some entries are no longer true, as of a log that has gone and whose name another could take.
    must_checkpoint: bool,
    /// For each checkpoint, whether some log has moved since it was written.
    outdated: [bool; 4],
    pub opened_at: i64,
}

impl LogDir {
    pub fn open(ctx: &mut Context, trusted: bool) -> Self {
        let marker = String::from_utf8(ctx.disk.read_all(CLEAN_SHUTDOWN)).unwrap_or_default();
        let previous_broker_epoch =
            marker.rsplit_once(':').and_then(|(_, epoch)| epoch.strip_suffix('}')?.parse().ok());
        let mut offsets: Map<_, [i64; 4]> = Map::new();
        for (kind, path) in CHECKPOINTS.into_iter().enumerate() {
            let entries = checkpoint::read(ctx.disk, path, |words| match words {
                [topic, partition, offset] => {
                    Some((TopicPartition::new(topic, partition.parse().ok()?), offset.parse().ok()?))
                }
                _ => None,
            });
            for (name, offset) in entries.into_iter().flatten().filter(|(_, offset)| (0..MAX_OFFSET).contains(offset)) {
                offsets.entry(name).or_default()[kind] = offset;
            }
        }
        let trusted = trusted || previous_broker_epoch.is_some();
        Self {
            previous_broker_epoch,
            loading: Some(offsets),
            trusted,
            must_checkpoint: true,
            outdated: [false; 4],
            opened_at: ctx.now.calendar,
        }
    }

    pub fn open_log(
        &mut self,
        ctx: &mut Context,
        name: &TopicPartition,
        topic_id: Uuid,
        config: LogConfig,
    ) -> Result<Log> {
        let dir = name.to_string();
        let [high_watermark, recovery_point, start_offset, first_dirty_offset] =
            self.loading.as_mut().and_then(|offsets| offsets.remove(name)).unwrap_or_default();
        write_topic_id(ctx.disk, &dir, topic_id)?;
        let known = Checkpointed {
            clean_shutdown: self.trusted,
            start_offset,
            high_watermark,
            recovery_point,
            first_dirty_offset,
        };
        Log::open(ctx.disk, &dir, config, known, ctx.now.calendar)
    }

    pub fn note_offsets(&mut self, replica: &Replica) {
        let offsets = Replica::offsets_to_checkpoint(&replica.log);
        self.outdated = std::array::from_fn(|kind| self.outdated[kind] || offsets[kind] != replica.checkpointed[kind]);
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    /// From here on the logs may change, so a crash must lead to recovery.
    pub fn finish_loading(&mut self, ctx: &mut Context) {
        if self.loading.take().is_some() {
            ctx.disk.delete(CLEAN_SHUTDOWN);
        }
    }
}

/// The logs that a broker would find if it started now. Recovery changes `ctx.disk`, so pass a copy.
pub fn recover_logs(ctx: &mut Context, config: impl Fn(&TopicPartition) -> LogConfig) -> Map<TopicPartition, Log> {
    let mut dir = LogDir::open(ctx, false);
    let names = partition_folders(ctx.disk);
    names
        .into_iter()
        .filter_map(|name| Some((name.clone(), dir.open_log(ctx, &name, Uuid::nil(), config(&name)).ok()?)))
        .collect()
}

fn partition_folders(disk: &dyn Disk) -> Vec<TopicPartition> {
    let paths = disk.list("");
    let names = paths.iter().filter_map(|path| TopicPartition::parse(path.split_once('/')?.0));
    Set::from_iter(names.filter(|name| &*name.topic != METADATA_TOPIC)).into_vec()
}

impl Replica {
    pub(super) fn offsets_to_checkpoint(log: &Log) -> [i64; 4] {
        [log.high_watermark(), log.recovery_point(), log.start_offset(), log.first_dirty_offset()]
    }
}

fn write_checkpoint(disk: &mut dyn Disk, replicas: &Replicas, kind: usize) -> Result<()> {
    let (mut count, mut lines, mut digits) = (0, String::new(), itoa::Buffer::new());
    for replica in replicas.values() {
        let offset = Replica::offsets_to_checkpoint(&replica.log)[kind];
        // The cleaner's file lists only the logs that it has been over.
        if kind < 3 || offset > 0 {
            count += 1;
            // A busy broker writes thousands of these every 5 s, and `format!` is several times slower.
            lines += &replica.name.topic;
            for number in [replica.name.partition.into(), offset] {
                lines.push(' ');
                lines += digits.format(number);
            }
            lines.push('\n');
        }
    }
    checkpoint::write_lines(disk, CHECKPOINTS[kind], count, &lines)
}

impl Broker {
    /// Deletes the folders of partitions that were moved away or deleted, perhaps while this broker was down.
    pub(super) fn remove_stray_logs(&mut self, ctx: &mut Context) {
        let mut names: Set<_> = self.replicas.keys().cloned().collect();
        if self.log_dir.loading.is_some() {
            names.extend(partition_folders(ctx.disk));
        }
        for name in names.into_vec() {
            let assigned = self.image.partition(&name).is_some_and(|state| state.replicas.contains(&self.id));
            let same_topic = |id| match self.replicas.get(&name) {
                Some(replica) => replica.topic_id == id,
                None => {
                    let (path, text) = partition_metadata(&name.to_string(), id);
                    ctx.disk.read_all(&path) == text.as_bytes()
                }
            };
            if !assigned || !same_topic(self.image.topics[&name.topic].id) {
                ctx.disk.list(&format!("{name}/")).iter().for_each(|path| ctx.disk.delete(path));
                self.replicas.remove(&name);
                self.log_dir.must_checkpoint = true;
                ctx.emit(Event::ReplicaRemoved { partition: name });
            }
        }
        if let Some(offsets) = &mut self.log_dir.loading {
            offsets.retain(|name, _| !ctx.disk.list(&format!("{name}/")).is_empty());
        }
    }

    /// Each kind of checkpoint has its period, and is written only if it would change.
    pub(super) fn write_due_checkpoints(&mut self, ctx: &mut Context) -> Result<()> {
        let (settings, outdated) = (&self.settings.broker, self.log_dir.outdated);
        let slow = settings.offset_checkpoint_interval_ms;
        let urgent = std::mem::take(&mut self.log_dir.must_checkpoint);
        for (kind, period) in [settings.high_watermark_checkpoint_interval_ms, slow, slow, 1].into_iter().enumerate() {
            if urgent || (outdated[kind] && ctx.due_on(next_run(self.log_dir.opened_at, period, ctx.now.calendar))) {
                write_checkpoint(ctx.disk, &self.replicas, kind)?;
                self.log_dir.outdated[kind] = false;
                self.replicas.note_checkpointed(kind);
            }
        }
        Ok(())
    }

    /// After a truncation, an old recovery point would vouch for records that are yet to be written.
    pub(super) fn checkpoint_soon(&mut self) {
        self.log_dir.must_checkpoint = true;
    }

    /// Writes the checkpoints to `disk`, which may be a copy of the broker's own.
    pub fn write_checkpoints(&self, disk: &mut dyn Disk) -> Result<()> {
        if self.log_dir.loading.is_some() {
            return Ok(());
        }
        (0..CHECKPOINTS.len()).try_for_each(|kind| write_checkpoint(disk, &self.replicas, kind))
    }

    pub(super) fn close_logs(&mut self, ctx: &mut Context) -> Result<()> {
        self.raft.store.log.flush(ctx.disk, ctx.now.calendar);
        let Some(epoch) = self.lifecycle.epoch.filter(|_| self.log_dir.loading.is_none()) else { return Ok(()) };
        self.replicas.values_mut().try_for_each(|replica| replica.log.close(ctx.disk, ctx.now.calendar))?;
        self.write_checkpoints(ctx.disk)?;
        ctx.disk.replace(CLEAN_SHUTDOWN, format!(r#"{{"version":0,"brokerEpoch":{epoch}}}"#).as_bytes())
    }
}
