//! Each group's lag over time, for the charts. Like the events, it is kept outside the world.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_log::units::SECOND;
use logarium_sim::world::World;

const KEPT: usize = 120;
/// A sample reads every partition of every group. Each of these adds a second to the time until the next.
const PARTITIONS_A_SECOND: usize = 100;
const MAX_INTERVAL_MS: i64 = 30 * SECOND;
/// Beyond these, a partition counts only towards the total.
pub const CHARTED_PARTITIONS: usize = 24;

#[derive(Clone)]
pub struct Sample {
    pub at: i64,
    pub total: i64,
    /// In the order of [`World::group_partitions`].
    pub by_partition: Rc<[i64]>,
}

#[derive(Clone, Default)]
pub struct LagHistory {
    pub groups: Map<String, VecDeque<Sample>>,
    /// Of all groups, at the latest sample.
    pub(super) total: i64,
    next_at: i64,
}

impl LagHistory {
    /// At most once a second. A sample like the one before it is left out, so a quiet group keeps its past.
    pub(super) fn sample(&mut self, world: &World) {
        let at = world.now.calendar;
        if at < self.next_at {
            return;
        }
        self.total = 0;
        let mut partitions = 0;
        for id in world.group_names().into_iter().filter(|id| world.group(id).is_some()) {
            let lags = world.lags(id);
            let sample = Sample {
                at,
                total: lags.iter().sum(),
                by_partition: lags[..lags.len().min(CHARTED_PARTITIONS)].into(),
            };
            self.total += sample.total;
            partitions += lags.len();
            let samples = self.groups.entry(id.into()).or_default();
            if samples
                .back()
                .is_none_or(|last| (last.total, &last.by_partition) != (sample.total, &sample.by_partition))
            {
                samples.push_back(sample);
                samples.drain(..samples.len().saturating_sub(KEPT));
            }
        }
        self.next_at = at + ((partitions / PARTITIONS_A_SECOND) as i64 * SECOND).clamp(SECOND, MAX_INTERVAL_MS);
    }
}
