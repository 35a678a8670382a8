//! The metrics as charts, on the timeline's axis.

use super::{Session, timeline};
use crate::language::METRICS;
use crate::plain_data::views;

const POINTS: usize = 161;

views! {
    pub struct MetricsView {
        /// Those of the charts' points, which are evenly spaced.
        pub times: Vec<i64>,
        /// Each metric's name, and its value at each point.
        pub charts: Vec<(String, Vec<i64>)>,
    }
}

/// Of the whole run, even while the past is looked at. Without `follows_stops`, time passes evenly along the axis.
pub fn charts(session: &Session, follows_stops: bool) -> MetricsView {
    let present = session.present();
    let stops: Vec<i64> = if follows_stops {
        timeline(session).stops.iter().map(|stop| stop.at).collect()
    } else {
        vec![present.history.metrics.first_at(&present.world), present.world.now.calendar]
    };
    let time_of = |point: usize| {
        let (stop, part) = (point * (stops.len() - 1) / (POINTS - 1), point * (stops.len() - 1) % (POINTS - 1));
        let gap_ms = stops.get(stop + 1).map_or(0, |next| next - stops[stop]);
        stops[stop] + gap_ms * part as i64 / (POINTS - 1) as i64
    };
    let times: Vec<_> = (0..POINTS).map(time_of).collect();
    let points = present.history.metrics.along(&present.world, &times);
    let chart = |(place, name): (usize, &&str)| (name.to_string(), points.iter().map(|values| values[place]).collect());
    MetricsView { charts: METRICS.iter().enumerate().map(chart).collect(), times }
}
