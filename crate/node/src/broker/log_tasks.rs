//! The periodic tasks on a log: retention, compaction, flushing and forgetting producers. Every replica runs these for
//! itself, so for a while two replicas of a partition may differ in what they have dropped.

use logarium_log::{Log, Result};

use super::Broker;
use crate::settings::BrokerSettings;
use crate::time::next_run;
use crate::{Bug, Context};

/// When each task runs. Each method gives the first run that is not before `time`.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    opened_at: i64,
    settings: &'a BrokerSettings,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(opened_at: i64, settings: &'a BrokerSettings) -> Self {
        Self { opened_at, settings }
    }

    pub fn cleaner_round(self, time: i64) -> i64 {
        next_run(self.opened_at, self.settings.cleaner_backoff_ms, time)
    }

    /// The cleaner applies retention to a compacted log, so that no segment is deleted while it is being cleaned.
    pub fn retention_check(self, log: &Log, time: i64) -> i64 {
        if log.config.compact {
            return self.cleaner_round(time);
        }
        next_run(self.opened_at + self.settings.initial_task_delay_ms, self.settings.retention_check_interval_ms, time)
    }

    /// Only this task looks at `flush.ms`, and by default it runs just once.
    fn flush(self, time: i64) -> i64 {
        next_run(self.opened_at + self.settings.initial_task_delay_ms, self.settings.flush_scheduler_interval_ms, time)
    }

    fn producer_expiry_check(self, time: i64) -> i64 {
        next_run(self.opened_at, self.settings.producer_id_expiration_check_interval_ms, time)
    }

    pub(super) fn run_due_tasks(self, ctx: &mut Context, log: &mut Log) -> Result<()> {
        let now = ctx.now.calendar;
        let delay_ms =
            if ctx.is_bug_planted(Bug::DeleteOneCheckLate) { self.settings.retention_check_interval_ms } else { 0 };
        if log.retention_due(now - delay_ms).is_some_and(|due| ctx.due_on(self.retention_check(log, due + delay_ms))) {
            log.apply_retention(ctx.disk, now)?;
        }
        if log.cleaning_due(now).is_some_and(|due| ctx.due_on(self.cleaner_round(due)))
            && let Ok(plan) = log.cleaning_verdict(now)
        {
            let mut latest = log.latest_offsets(ctx.disk, &plan);
            if ctx.is_bug_planted(Bug::CompactTooMuch) {
                latest.iter_mut().flat_map(|latest| latest.values_mut()).for_each(|offset| *offset += 1);
            }
            log.clean(ctx.disk, &plan, latest, now)?;
        }
        if log.file_removal_due().is_some_and(|due| ctx.due_on(due)) {
            log.remove_deleted_files(ctx.disk, now);
        }
        if log.flush_due().is_some_and(|due| ctx.due_on(self.flush(due.max(now)))) {
            log.flush(ctx.disk, now);
        }
        if log.producer_expiry_due().is_some_and(|due| ctx.due_on(self.producer_expiry_check(due.max(now)))) {
            log.expire_producers(now);
        }
        Ok(())
    }
}

impl Broker {
    pub fn schedule(&self) -> Schedule<'_> {
        Schedule::new(self.log_dir.opened_at, &self.settings.broker)
    }
}
