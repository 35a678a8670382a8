//! The cluster's metrics over time. Like the events, they are kept outside the world.
//!
//! Each is summed over the brokers, as a dashboard would have it. A sample is taken each second, and at once after a
//! fault or a change of metadata. As the run grows, samples are thinned out, and those of the second kind go last.

use std::ops::Range;
use std::rc::Rc;

use logarium_log::units::{MINUTE, SECOND};
use logarium_sim::world::World;

use crate::language::METRICS;

const KEPT: usize = 800;
/// Rates and means are of at least this long.
const WINDOW_MS: i64 = MINUTE;

// Places in `METRICS`, and in a `Reading`.
/// They count partitions.
const HEALTH: Range<usize> = 0..3;
/// From here on a reading has running totals, which become rates and a mean.
const FIRST_RATE: usize = 11;
const PRODUCE_TIME: usize = 14;
const PRODUCE_REQUESTS: usize = 15;

type Reading = [i64; 16];
pub type Values = [i64; METRICS.len()];

#[derive(Clone)]
struct Sample {
    at: i64,
    follows_upset: bool,
    reading: Reading,
}

#[derive(Clone, Default)]
pub struct MetricsHistory {
    samples: Vec<Rc<Sample>>,
    /// When the last event was.
    seen_at: i64,
    seen_upsets: u64,
    /// The partitions are counted again only after an upset.
    health: [i64; 3],
}

/// Kafka's counterparts are `Partition.isUnderReplicated` and `isUnderMinIsr`. Each leader counts its own partitions,
/// so one that has died and is not fenced yet counts nothing.
fn health(world: &World) -> [i64; 3] {
    let (mut under_replicated, mut under_min_isr, mut offline) = (0, 0, 0);
    for (name, topic) in &world.metadata.topics {
        let min_isr = world.topic_settings(name).map_or(1, |settings| settings.min_insync_replicas);
        for state in &topic.partitions {
            offline += i64::from(state.leader.is_none());
            let is_under_replicated = state.isr.len() < state.replicas.len() - state.adding.len();
            let is_under_min_isr = state.isr.len() < state.min_isr(min_isr);
            let is_reported = || state.leader.and_then(|id| world.node(id)).is_some_and(|leader| !leader.is_down());
            if (is_under_replicated || is_under_min_isr) && is_reported() {
                under_replicated += i64::from(is_under_replicated);
                under_min_isr += i64::from(is_under_min_isr);
            }
        }
    }
    [under_replicated, under_min_isr, offline]
}

fn read(world: &World, health: [i64; 3], lag: i64) -> Reading {
    let (counts, meters) = (&world.counts, &world.counts.meters);
    let brokers = world.processes.iter().filter(|process| process.node_id().is_some_and(|id| !id.is_controller()));
    [
        health[0],
        health[1],
        health[2],
        lag,
        brokers.map(|broker| world.disk_use(broker) as i64).sum(),
        counts.isr_shrinks,
        counts.isr_expansions,
        counts.elections,
        counts.unclean_elections,
        counts.rebalances,
        meters.cross_rack_bytes,
        meters.bytes_in,
        meters.bytes_out,
        meters.replication_bytes_out,
        meters.produce_time_ms,
        meters.produce_requests,
    ]
}

impl MetricsHistory {
    /// After each event. `lag` is that of all groups together.
    pub(super) fn sample(&mut self, world: &World, lag: i64) {
        let at = world.now.calendar;
        let previous_event_at = std::mem::replace(&mut self.seen_at, at);
        let follows_upset = std::mem::replace(&mut self.seen_upsets, world.counts.upsets) != world.counts.upsets;
        if follows_upset {
            self.health = health(world);
        } else if self.samples.last().is_some_and(|last| at - last.at < SECOND) {
            return;
        }
        let reading = read(world, self.health, lag);
        // The calendar has jumped. The bytes that no sample has yet were sent before that, not during it.
        if let Some(last) = self.samples.last().filter(|_| at - previous_event_at > SECOND) {
            let mut before_jump = Sample { at: previous_event_at, follows_upset: false, reading: last.reading };
            before_jump.reading[FIRST_RATE..].copy_from_slice(&reading[FIRST_RATE..]);
            self.push(before_jump);
        }
        self.push(Sample { at, follows_upset, reading });
    }

    fn push(&mut self, sample: Sample) {
        // A stretch in which nothing changes needs only its two ends.
        if matches!(&self.samples[..], [.., first, last] if first.reading == last.reading && last.reading == sample.reading)
        {
            self.samples.pop();
        }
        let now = sample.at;
        self.samples.push(Rc::new(sample));
        if self.samples.len() < KEPT {
            return;
        }
        let spacing_ms = (now - self.samples[0].at) / (KEPT as i64 / 4);
        let mut next_at = i64::MIN;
        self.samples.retain(|sample| {
            let is_due = sample.at >= next_at;
            if is_due {
                next_at = sample.at + spacing_ms;
            }
            is_due || sample.follows_upset || now - sample.at <= 2 * WINDOW_MS
        });
        self.samples.drain(..self.samples.len().saturating_sub(KEPT * 3 / 4));
    }

    pub fn first_at(&self, world: &World) -> i64 {
        self.samples.first().map_or(world.now.calendar, |first| first.at)
    }

    pub fn current(&self, world: &World) -> Values {
        self.along(world, &[world.now.calendar])[0]
    }

    /// The values at each of these rising times. A count of partitions is its greatest since the time before, so that
    /// no short outage falls between two of them.
    pub fn along(&self, world: &World, times: &[i64]) -> Vec<Values> {
        let known = world.group_names().into_iter().filter(|id| world.group(id).is_some());
        let lag = known.flat_map(|id| world.lags(id)).sum();
        let present = Sample { at: world.now.calendar, follows_upset: false, reading: read(world, health(world), lag) };
        let samples: Vec<&Sample> = self.samples.iter().map(|sample| &**sample).chain([&present]).collect();
        let count_up_to = |time: i64| samples.partition_point(|sample| sample.at <= time);
        // Between two samples, a running total is taken to rise evenly.
        let total_at = |time: i64, place: usize| {
            let count = count_up_to(time);
            let (before, after) = (samples[count.max(1) - 1], samples[count.min(samples.len() - 1)]);
            let rise = i128::from(after.reading[place] - before.reading[place]) * i128::from(time - before.at);
            before.reading[place] + (rise / i128::from((after.at - before.at).max(1))) as i64
        };
        let values_at = |(index, &time): (usize, &i64)| {
            let earlier = times[index.max(1) - 1];
            let count = count_up_to(time).max(1);
            let mut values = Values::default();
            values[..FIRST_RATE].copy_from_slice(&samples[count - 1].reading[..FIRST_RATE]);
            for sample in samples[count_up_to(earlier).min(count)..count].iter().filter(|_| time < present.at) {
                HEALTH.for_each(|place| values[place] = values[place].max(sample.reading[place]));
            }
            let from = earlier.min(time - WINDOW_MS).max(samples[0].at);
            let rise = |place| total_at(time, place) - total_at(from, place);
            for (place, value) in values.iter_mut().enumerate().skip(FIRST_RATE) {
                *value = match place {
                    PRODUCE_TIME => rise(place) / rise(PRODUCE_REQUESTS).max(1),
                    _ => rise(place).saturating_mul(SECOND) / (time - from).max(SECOND),
                };
            }
            values
        };
        times.iter().enumerate().map(values_at).collect()
    }
}
