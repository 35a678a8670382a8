//! One broker's copy of a partition: a log, and a role. Kafka's counterpart is `Partition`.

use logarium_log::{Appended, Arrival, Log, LogEvent, Result, Stamps};

use super::Leadership;
use super::offsets::LogOffsets;
use crate::fetch_session_handler::PartitionId;
use crate::message::log_error;
use crate::metadata::Partition;
use crate::{Context, Event, KafkaError, Liveness, NodeId, Observation, TopicPartition, Uuid};

#[derive(Clone, Debug)]
pub struct Replica {
    pub name: TopicPartition,
    pub topic_id: Uuid,
    pub log: Log,
    pub leader_epoch: i32,
    pub role: ReplicaRole,
    pub min_isr: usize,
    /// As a leader, and as a follower.
    pub(super) is_throttled: [bool; 2],
    /// As a follower: it is below the leader's high watermark, or has not heard that yet.
    pub(super) has_lag: bool,
    /// What the checkpoint files say of this log.
    pub(super) checkpointed: [i64; 4],
    /// The log start and high watermark, as last reported.
    reported: (i64, i64),
    /// Where the log stood when the parked fetches were last looked at.
    pub(super) checked_offsets: Option<LogOffsets>,
    /// See [`super::Replicas`].
    pub(super) rests_until: Option<i64>,
}

#[derive(Clone, Debug)]
pub enum ReplicaRole {
    Leader(Leadership),
    Follower { leader: Option<NodeId>, retry_at: Liveness, last_error: Option<KafkaError> },
}

impl Replica {
    pub(super) fn new(name: TopicPartition, topic_id: Uuid, log: Log) -> Self {
        let role = ReplicaRole::Follower { leader: None, retry_at: Liveness(0), last_error: None };
        let (checkpointed, reported) = (Self::offsets_to_checkpoint(&log), (log.start_offset(), log.high_watermark()));
        Self {
            name,
            topic_id,
            log,
            leader_epoch: -1,
            role,
            min_isr: 1,
            is_throttled: [false; 2],
            has_lag: true,
            checkpointed,
            reported,
            checked_offsets: None,
            rests_until: None,
        }
    }

    pub(super) fn id(&self) -> PartitionId {
        (self.topic_id.as_u128(), self.name.partition)
    }

    pub fn leadership(&self) -> Option<&Leadership> {
        if let ReplicaRole::Leader(leadership) = &self.role { Some(leadership) } else { None }
    }

    pub(super) fn followed(&self) -> Option<NodeId> {
        if let ReplicaRole::Follower { leader, .. } = self.role { leader } else { None }
    }

    /// Whether the ISR is too small for `acks=all`, and for the high watermark to move.
    pub fn is_under_min_isr(&self) -> bool {
        self.leadership().is_some_and(|leadership| leadership.isr.len() < self.min_isr)
    }

    pub(super) fn take_role(&mut self, ctx: &mut Context, me: NodeId, state: &Partition) -> Result<()> {
        self.report(ctx);
        if state.leader_epoch != self.leader_epoch {
            self.leader_epoch = state.leader_epoch;
            self.has_lag = true;
            self.role = ReplicaRole::Follower { leader: state.leader, retry_at: ctx.now.live, last_error: None };
            if state.leader == Some(me) {
                self.become_leader(ctx)?;
            }
        }
        if let ReplicaRole::Leader(leadership) = &mut self.role {
            leadership.adopt(ctx.now.live, me, state);
        }
        Ok(())
    }

    /// In production units.
    pub(super) fn scaled(&self, bytes: usize) -> i64 {
        bytes as i64 * self.log.config.scale as i64
    }

    pub(super) fn check_leads(&self, epoch: i32) -> std::result::Result<(), KafkaError> {
        self.check_epoch(epoch)?;
        self.leadership().map(drop).ok_or(KafkaError::NotLeaderOrFollower)
    }

    /// A request's epoch of -1 fits any.
    pub(super) fn check_epoch(&self, epoch: i32) -> std::result::Result<(), KafkaError> {
        match self.leader_epoch {
            current if epoch > current => Err(KafkaError::UnknownLeaderEpoch),
            current if (0..current).contains(&epoch) => Err(KafkaError::FencedLeaderEpoch),
            _ => Ok(()),
        }
    }

    /// A new leader keeps its whole log, committed or not. It is the followers that give way.
    fn become_leader(&mut self, ctx: &mut Context) -> Result<()> {
        let (log, epoch) = (&mut self.log, self.leader_epoch);
        log.begin_epoch(ctx.disk, epoch)?;
        let start = log.epochs().entries().last().map_or(0, |entry| entry.start_offset);
        self.role = ReplicaRole::Leader(Leadership::new(start));
        let (offsets, epochs) = (log.start_offset()..log.end_offset(), log.epochs().entries().to_vec());
        ctx.observe(Observation::Leading {
            partition: self.name.clone(),
            topic_id: self.topic_id,
            epoch,
            offsets,
            epochs,
        });
        self.reported = (-1, -1);
        Ok(())
    }

    /// `clock_lag_ms` is how far the clock that stamped the batch is behind the broker's.
    pub(crate) fn append(
        &mut self,
        ctx: &mut Context,
        batch: &[u8],
        clock_lag_ms: i64,
    ) -> std::result::Result<Appended, KafkaError> {
        let arrival = Arrival { now: ctx.now.calendar, stamps: Stamps::Behind { ms: clock_lag_ms } };
        let appended = self.log.append_as_leader(ctx.disk, batch, self.leader_epoch, arrival);
        self.after_append(ctx, appended)
    }

    pub(super) fn after_append(
        &mut self,
        ctx: &mut Context,
        appended: Result<Appended>,
    ) -> std::result::Result<Appended, KafkaError> {
        if appended == Err(logarium_log::Error::DiskFull) {
            ctx.or_halt(appended);
        }
        self.report(ctx);
        appended.map_err(log_error)
    }

    /// As if an operator had copied these batches into a leader's folder. Any that would go backwards are left out.
    pub fn import(&mut self, ctx: &mut Context, batches: &[u8]) -> Result<()> {
        for batch in logarium_log::Batch::all(batches) {
            let (batch, log) = (batch?, &mut self.log);
            if log.end_offset() == 0 && batch.header.base_offset > 0 {
                log.restart_at(ctx.disk, batch.header.base_offset)?;
            }
            if (0..i32::MAX.into()).contains(&(batch.header.base_offset - log.end_offset())) {
                log.append_as_follower(ctx.disk, batch.bytes, ctx.now.calendar)?;
            }
        }
        self.log.flush(ctx.disk, ctx.now.calendar);
        self.log.take_events();
        Ok(())
    }

    /// Tells the world what has happened to the log.
    pub(super) fn report(&mut self, ctx: &mut Context) {
        let is_leader = self.leadership().is_some();
        for event in self.log.take_events() {
            if let LogEvent::Cleaned { end_offset, .. } = event {
                ctx.observe(Observation::Compacted {
                    partition: self.name.clone(),
                    topic_id: self.topic_id,
                    end_offset,
                });
            }
            ctx.emit(Event::Log { partition: self.name.clone(), is_leader, event });
        }
        let (start, high_watermark) = (self.log.start_offset(), self.log.high_watermark());
        if std::mem::replace(&mut self.reported, (start, high_watermark)) != (start, high_watermark) && is_leader {
            let (partition, topic_id, epoch) = (self.name.clone(), self.topic_id, self.leader_epoch);
            ctx.observe(Observation::Committed { partition, topic_id, epoch, offsets: start..high_watermark });
        }
    }
}
