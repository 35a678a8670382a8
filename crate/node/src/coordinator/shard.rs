//! The groups of one partition of `__consumer_offsets`: loading them, writing their records, and holding replies
//! until those are committed. Kafka's counterpart is `CoordinatorRuntime`.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_log::{BatchBuilder, ProducerStamp, Record};

use super::{Effects, Group, with_error};
use crate::broker::Replica;
use crate::metadata::Image;
use crate::settings::BrokerSettings;
use crate::time::next_run;
use crate::{Caller, Context, Event, KafkaError, Liveness, Response};

#[derive(Clone)]
pub struct Shard {
    pub groups: Map<Rc<str>, Group>,
    pub(super) leader_epoch: i32,
    /// The log could not be read, so the groups are unknown.
    pub(super) failed: bool,
    /// The log refused what a request had changed, so the groups must be read from it again.
    pub(super) is_ahead_of_log: bool,
    loaded_at: i64,
    held: VecDeque<Held>,
}

#[derive(Clone)]
struct Held {
    until_offset: i64,
    deadline: Liveness,
    caller: Caller,
    response: Response,
}

impl Shard {
    pub(super) fn load(ctx: &mut Context, replica: &Replica, image: &Image, settings: &BrokerSettings) -> Self {
        let (log, groups, held) = (&replica.log, Map::new(), VecDeque::new());
        let mut shard = Self {
            groups,
            leader_epoch: replica.leader_epoch,
            failed: false,
            is_ahead_of_log: false,
            loaded_at: ctx.now.calendar,
            held,
        };
        let replayed = log.scan(ctx.disk, log.start_offset()..log.end_offset(), |batch| {
            batch.each_record(|record| {
                let (kind, group, mut key) = Group::read_key(record.key.unwrap_or_default())?;
                shard.group(&group).replay(image, kind, &mut key, record.value)
            })
        });
        shard.failed = replayed.is_err();
        shard.groups.retain(|_, group| !group.is_dead());
        shard.groups.values_mut().for_each(|group| group.finish_loading(ctx.now.live, settings));
        if shard.failed || !shard.groups.is_empty() {
            ctx.emit(Event::GroupsLoaded {
                partition: replica.name.clone(),
                groups: replayed.map(|()| shard.groups.len()),
            });
        }
        shard
    }

    pub(super) fn group(&mut self, id: &str) -> &mut Group {
        let id: Rc<str> = id.into();
        self.groups.entry(id.clone()).or_insert_with(|| Group::new(id))
    }

    /// Returns whether the log took the records.
    pub(super) fn carry_out(
        &mut self,
        ctx: &mut Context,
        replica: &mut Replica,
        settings: &BrokerSettings,
        effects: Effects,
    ) -> bool {
        let mut batch = BatchBuilder::default();
        for (key, value) in &effects.records {
            batch.push(&Record {
                timestamp: ctx.now.calendar,
                key: Some(key),
                value: value.as_deref(),
                ..Record::default()
            });
        }
        let failed = batch.count() > 0 && replica.append(ctx, &batch.build(ProducerStamp::NONE), 0).is_err();
        let (until_offset, deadline) = (replica.log.end_offset(), ctx.now.live + settings.offsets_commit_timeout_ms);
        for (caller, response) in effects.after_commit {
            if failed {
                self.is_ahead_of_log = true;
                ctx.reply(caller, with_error(response, KafkaError::UnknownServerError));
            } else {
                self.held.push_back(Held { until_offset, deadline, caller, response });
            }
        }
        !failed
    }

    pub(super) fn poll(&mut self, ctx: &mut Context, replica: &mut Replica, image: &Image, settings: &BrokerSettings) {
        let (mut effects, now, period) =
            (Effects::default(), ctx.now.calendar, settings.offsets_retention_check_interval_ms);
        let check_from = |time: i64| next_run(self.loaded_at.saturating_add(period), period, time.max(now));
        for group in self.groups.values_mut().filter(|_| !self.failed) {
            if group.uses_consumer_protocol() {
                group.poll_consumer_protocol(ctx, &mut effects, image);
            } else {
                group.poll_classic(ctx, &mut effects, settings);
            }
            group.drop_old_offsets(ctx, &mut effects, image, settings, &check_from);
        }
        self.groups.retain(|_, group| !group.is_dead());
        // If this write fails, the groups are not read again, for the same timers would only fire again.
        self.carry_out(ctx, replica, settings, effects);
        while let Some(held) = self.held.front() {
            let committed = held.until_offset <= replica.log.high_watermark();
            if !committed && !ctx.due(held.deadline) {
                break;
            }
            let Some(Held { caller, response, .. }) = self.held.pop_front() else { break };
            ctx.reply(
                caller,
                if committed { response } else { with_error(response, KafkaError::CoordinatorNotAvailable) },
            );
        }
    }

    pub(super) fn resign(&mut self, ctx: &mut Context) {
        self.groups.values_mut().for_each(|group| group.refuse_waiting(ctx, KafkaError::NotCoordinator));
        self.held
            .drain(..)
            .for_each(|held| ctx.reply(held.caller, with_error(held.response, KafkaError::NotCoordinator)));
    }
}
