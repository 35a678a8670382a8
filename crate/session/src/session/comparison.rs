//! Finding out whether a run that another build of the engine has saved can be replayed by this one.
//!
//! The cluster itself opens from its files at once, and is never touched. Its script runs again on the side. If that
//! comes to the same digest, the script can stand for the run again.

use logarium_sim::MAX_STORED_BYTES;
use logarium_sim::world::Replayability;

use super::Session;
use super::replay::{Position, Replay};
use crate::digest::Digest;
use crate::moment::Moment;

pub(super) struct Comparison {
    wanted: Digest,
    moment: Moment,
    replay: Replay,
}

impl Session {
    /// Works for about `budget` events, beside whatever else goes on. Returns whether it should be called again.
    pub fn compare_with_replay(&mut self, mut budget: u64) -> bool {
        let Some(mut comparison) = self.comparison.take().or_else(|| self.start_comparison()) else {
            return self.present().world.replayability == Replayability::Unknown;
        };
        let Comparison { wanted, moment, replay } = &mut *comparison;
        let has_ended = replay.advance(moment, Position::END, &mut budget);
        // The saved run was within the limit, so this one has gone another way.
        let has_strayed = moment.world.stored_bytes() > MAX_STORED_BYTES + MAX_STORED_BYTES / 8;
        if !has_ended && !has_strayed {
            self.comparison = Some(comparison);
            return true;
        }
        let is_same = moment.world.script.len() == replay.script.len() && Digest::of(&moment.world) == *wanted;
        let present = self.timeline.past.as_mut().map_or(&mut self.now, |past| &mut past.present);
        // The person may have gone to another future meanwhile. The last act may be a step that has grown since.
        let compared = &replay.script[..replay.script.len().saturating_sub(1)];
        if present.world.replayability == Replayability::Unknown && present.world.script.starts_with(compared) {
            present.world.replayability = if is_same { Replayability::SameDigest } else { Replayability::OtherDigest };
            self.revision += 1;
        }
        present.world.replayability == Replayability::Unknown
    }

    /// Only between commands does the script lead to the present.
    fn start_comparison(&self) -> Option<Box<Comparison>> {
        let world = &self.present().world;
        let is_idle = self.running.is_none() && self.switch.is_none();
        (is_idle && world.replayability == Replayability::Unknown).then(|| {
            let replay = Replay { script: world.script.as_slice().into(), running: None };
            Box::new(Comparison { wanted: Digest::of(world), moment: Moment::blank(), replay })
        })
    }
}
