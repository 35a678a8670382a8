//! Each transactional id, as its coordinator has it.

use logarium_log::TransactionResult;
use logarium_node::transaction::TransactionState::{self, Complete, Empty, Ongoing, Prepare};
use logarium_sim::world::World;

use super::Countdown;
use crate::plain_data::views;

views! {
    pub struct TransactionView {
        pub id: String,
        pub coordinator: Option<String>,
        /// These are `None` while no coordinator knows the id.
        pub state: Option<&'static str>,
        pub producer_id: Option<i64>,
        pub epoch: Option<i16>,
        /// How far its latest transaction has come: 1 open, 2 decided, 3 with all its markers. Otherwise 0.
        pub step: usize,
        #[cfg_attr(test, ts(type = r#""commit" | "abort" | null"#))]
        pub result: Option<&'static str>,
        /// Those that have no marker yet.
        pub partitions: Vec<String>,
        /// Until the coordinator aborts it.
        pub timeout: Option<Countdown>,
    }
}

fn progress(state: TransactionState) -> (usize, Option<TransactionResult>) {
    match state {
        Empty => (0, None),
        Ongoing => (1, None),
        Prepare(result) => (2, Some(result)),
        Complete(result) => (3, Some(result)),
    }
}

pub(super) fn transactions(world: &World) -> Vec<TransactionView> {
    let view = |id: &str| {
        let known = world.transaction(id);
        let (step, result) = known.map_or((0, None), |known| progress(known.state));
        let coordinator = world.transaction_coordinator(id);
        let timeout = known.filter(|known| known.state == Ongoing).and_then(|known| {
            let now = world.clock_of(coordinator?);
            let deadline = world.transaction_shard(id)?.deadline(known, &world.settings.broker, now)?;
            let is_abandoned = !world.holders_of(id).any(|holder| holder.is_up()) && world.holders_of(id).count() > 0;
            let (left_ms, total_ms) = (deadline - now, deadline - known.started_at);
            Some(Countdown { left_ms, total_ms, is_late: is_abandoned || 2 * left_ms < total_ms })
        });
        TransactionView {
            id: id.into(),
            coordinator: coordinator.map(|broker| broker.name.to_string()),
            state: known.map(|known| known.state.name()),
            producer_id: known.map(|known| known.producer_id),
            epoch: known.map(|known| known.epoch),
            step,
            result: result.map(TransactionResult::name),
            partitions: known.iter().flat_map(|known| known.partitions.iter()).map(ToString::to_string).collect(),
            timeout,
        }
    };
    world.transactional_ids().into_iter().map(view).collect()
}
