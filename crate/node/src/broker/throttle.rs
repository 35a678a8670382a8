//! Replication throttles (KIP-73). Kafka's counterpart is `ReplicationQuotaManager`.
//!
//! A throttle does not make a fetch smaller. It leaves throttled partitions out while the recent rate is too high. So a
//! whole fetch gets through each time that the window has emptied, however low the throttle is.
//!
//! Only a replica that is out of sync is held back, or a throttle would shrink ISRs. Yet what in-sync followers copy
//! counts towards the rate too. So a throttle that is below the write rate leaves nothing for catching up.

use logarium_log::units::SECOND;

use super::{Broker, Replica};
use crate::NodeId;
use crate::settings::throttles::{FOLLOWER_SIDE, LEADER_SIDE};

/// Kafka's `replication.quota.window.size.seconds`, and that times `replication.quota.window.num`.
const SAMPLE_MS: i64 = SECOND;
const WINDOW_MS: i64 = 11 * SAMPLE_MS;

#[derive(Clone, Copy)]
struct Sample {
    began_at: i64,
    last_at: i64,
    bytes: i64,
}

impl Sample {
    fn is_in_window(&self, now: i64) -> bool {
        (0..WINDOW_MS).contains(&(now - self.last_at))
    }
}

/// One side's, for all of a broker's throttled replicas together.
#[derive(Clone, Default)]
pub(super) struct Quota {
    pub bytes_per_second: Option<i64>,
    samples: Vec<Sample>,
}

impl Quota {
    pub fn record(&mut self, now: i64, bytes: i64) {
        self.samples.retain(|sample| sample.is_in_window(now));
        match self.samples.last_mut().filter(|sample| now - sample.began_at < SAMPLE_MS) {
            Some(sample) => *sample = Sample { last_at: now, bytes: sample.bytes + bytes, ..*sample },
            None => self.samples.push(Sample { began_at: now, last_at: now, bytes }),
        }
    }

    fn was_used_since(&self, time: i64) -> bool {
        self.samples.last().is_some_and(|sample| sample.last_at >= time)
    }

    /// The rate is measured since the oldest sample began, and over at least `least_ms`.
    fn is_exceeded(&self, now: i64, least_ms: i64) -> bool {
        let (mut bytes, mut elapsed_ms) = (0, least_ms);
        for sample in self.samples.iter().filter(|sample| sample.is_in_window(now)) {
            bytes += sample.bytes;
            elapsed_ms = elapsed_ms.max(now - sample.began_at);
        }
        self.bytes_per_second.is_some_and(|limit| bytes.saturating_mul(SECOND) > limit.saturating_mul(elapsed_ms))
    }
}

impl Replica {
    /// A follower goes by the high watermark in its last response, since it may not have heard of the newest ISR.
    pub(super) fn is_catching_up_throttled(&self) -> bool {
        self.is_throttled[FOLLOWER_SIDE] && self.has_lag && self.followed().is_some()
    }

    /// Whether a follower leaves it out of its next fetch.
    pub(super) fn waits_for_quota(&self, quota: &Quota, now: i64) -> bool {
        self.is_catching_up_throttled() && quota.is_exceeded(now, SAMPLE_MS)
    }
}

impl Broker {
    /// A quota is looked at only between fetches. So the calendar must not jump while one may hold a replica back, nor
    /// before the first fetch after its window has emptied.
    pub(super) fn is_throttling(&self, now: i64) -> bool {
        let settings = &self.settings.broker;
        let since = now - WINDOW_MS - 2 * settings.replica_fetch_wait_max_ms - settings.replica_fetch_backoff_ms;
        let has_throttled_follower = |replica: &Replica| {
            let lacks_one =
                replica.leadership().is_some_and(|led| led.followers.keys().any(|id| !led.isr.contains(id)));
            replica.is_throttled[LEADER_SIDE] && lacks_one
        };
        let throttles = |side: usize, test: &dyn Fn(&Replica) -> bool| {
            self.quotas[side].was_used_since(since) && self.replicas.values().any(test)
        };
        throttles(FOLLOWER_SIDE, &Replica::is_catching_up_throttled) || throttles(LEADER_SIDE, &has_throttled_follower)
    }

    /// Whether a leader keeps its records from a follower for now.
    pub(super) fn withholds(&self, replica: &Replica, follower: Option<NodeId>, now: i64) -> bool {
        let is_out_of_sync = |id| replica.leadership().is_some_and(|leadership| !leadership.isr.contains(&id));
        // Kafka's leader takes a sample at every response, empty ones too, so its window is always whole.
        replica.is_throttled[LEADER_SIDE]
            && follower.is_some_and(is_out_of_sync)
            && self.quotas[LEADER_SIDE].is_exceeded(now, WINDOW_MS)
    }
}
