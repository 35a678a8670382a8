//! What has made a metric change.

use logarium_log::LogEvent;
use logarium_node::Event;
use logarium_node::event::{LeaderChoice, PartitionCause, Weight};
use logarium_sim::Entry;

use crate::moment::Moment;
use crate::plain_data::views;

views! {
    pub struct MetricCause {
        pub at: i64,
        pub text: String,
        /// Its id. Without one, the cause is a command.
        pub event: Option<u64>,
    }
}

fn of_entry(entry: &Entry) -> MetricCause {
    MetricCause { at: entry.at, text: entry.to_string(), event: Some(entry.id) }
}

/// Whether an event can move a metric. `None` for a metric of traffic, which anything may move.
fn moves(metric: &str, entry: &Entry) -> Option<bool> {
    use Event::*;
    let event = entry.event();
    Some(match metric {
        "UnderReplicatedPartitions" | "UnderMinIsrPartitionCount" => matches!(event, Some(IsrChanged { .. })),
        "OfflinePartitionsCount" | "elections" => matches!(event, Some(LeaderChanged { .. })),
        "IsrShrinksPerSec.Count" => matches!(event, Some(FollowerLagging { .. })),
        "IsrExpandsPerSec.Count" => {
            matches!(event, Some(IsrChanged { from, to, cause: PartitionCause::LeaderAsked, .. }) if to.iter().any(|id| !from.contains(id)))
        }
        "UncleanLeaderElectionsPerSec.Count" => {
            matches!(
                event,
                Some(LeaderChanged { leader: Some((_, LeaderChoice::Unclean | LeaderChoice::LastKnown)), .. })
            )
        }
        "rebalances" => matches!(event, Some(Rebalancing { .. })),
        _ => return None,
    })
}

fn frees_disk(entry: &Entry) -> bool {
    matches!(entry.event(), Some(Event::Log { event: LogEvent::Deleted { .. } | LogEvent::Cleaned { .. }, .. }))
}

/// For a change that came about after `from`, and by `to`.
///
/// An event that moves the metric by itself comes first. Failing that, it is the first fault, change of membership or
/// command in that time, since the later ones follow from it. Failing that too, it is the latest before.
pub fn metric_cause(now: &Moment, metric: &str, from: i64, to: i64) -> Option<MetricCause> {
    let direct = now.history.latest(|entry| entry.at <= to && moves(metric, entry) == Some(true));
    let is_counter = !metric.contains("Partition");
    if let Some(entry) = direct.filter(|entry| entry.at >= from || is_counter) {
        return Some(of_entry(entry));
    }
    let may_move = |entry: &Entry| entry.what.weight() == Weight::Upset || (metric == "disk" && frees_disk(entry));
    let entries = now.history.since(0, false, usize::MAX).into_iter().filter(|entry| may_move(entry)).map(of_entry);
    let commands = now.world.commands().map(|act| MetricCause { at: act.at, text: act.to_string(), event: None });
    let causes = entries.chain(commands).filter(|cause| cause.at <= to);
    causes.min_by_key(|cause| if cause.at >= from { (0, cause.at) } else { (1, -cause.at) })
}

/// For `why metrics`.
pub fn latest_metric_cause(now: &Moment, metric: &str) -> Option<MetricCause> {
    let at = now.world.now.calendar;
    match now.history.latest(|entry| moves(metric, entry) != Some(false))? {
        entry if moves(metric, entry).is_some() => Some(of_entry(entry)),
        _ => metric_cause(now, metric, at + 1, at),
    }
}
