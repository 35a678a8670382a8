//! The two clocks.
//!
//! *Liveness* times heartbeats, sessions, elections and fetch waits. The *calendar*, a Kafka timestamp, times record
//! stamps, retention and schedules. While only keep-alives are happening the calendar jumps and liveness stands still,
//! so a week passes without a week of heartbeats.

use std::ops::{Add, Sub};

/// Milliseconds on the liveness clock. A type of its own, so that it is never compared with a timestamp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Liveness(pub i64);

impl Add<i64> for Liveness {
    type Output = Self;

    fn add(self, ms: i64) -> Self {
        Self(self.0.saturating_add(ms))
    }
}

impl Sub for Liveness {
    type Output = i64;

    fn sub(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Now {
    pub live: Liveness,
    pub calendar: i64,
}

/// The first of `first`, `first + period`, … that is not before `time`.
///
/// A periodic task asks for the run at which it has work, and so sleeps through the runs that would find none.
pub(crate) fn next_run(first: i64, period: i64, time: i64) -> i64 {
    let periods = (time.saturating_sub(first).max(0) as u64).div_ceil(period.max(1) as u64);
    first.saturating_add((periods as i64).saturating_mul(period.max(1)))
}

/// How long the periods are that have ended between two times.
pub fn whole_periods_ms(from: Liveness, to: Liveness, period_ms: i64) -> i64 {
    (to - from) - (to - from) % period_ms.max(1)
}

/// The first of two times, where `None` is never.
pub fn earlier<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        (a, b) => a.or(b),
    }
}
