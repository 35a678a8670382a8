//! A world at one moment, with what is remembered of its past. It is what commands act on, and what views show.

use logarium_node::settings::Overrides;
use logarium_sim::World;

use crate::history::History;
use crate::language::ClusterSpec;
use crate::outcome::{Answer, Detail, Report};

#[derive(Clone)]
pub struct Moment {
    pub world: World,
    pub history: History,
    /// The answer to the latest command that asked the cluster something.
    pub(crate) last: Answer,
    /// The first line of that answer in words, and when its command began.
    pub(crate) last_text: String,
    pub(crate) last_began_at: i64,
    /// How many events have led here, which is what replaying to here costs.
    pub(crate) events: u64,
}

impl Moment {
    pub(crate) fn of(world: World) -> Self {
        Self {
            world,
            history: History::default(),
            last: Answer::default(),
            last_text: String::new(),
            last_began_at: 0,
            events: 0,
        }
    }

    pub(crate) fn blank() -> Self {
        Self::of(World::new(1, ClusterSpec::default().start, Overrides::new()))
    }

    pub fn take_news(&mut self) {
        self.world.news.drain(..).for_each(|entry| self.history.push(entry));
        self.world.tap.heard.drain(..).for_each(|message| self.history.traffic.push(message, &self.world.processes));
    }

    pub(crate) fn remember(&mut self, report: &Report, began_at: i64) {
        if let Detail::Answer(answer) = &report.detail {
            self.last = Answer { records: Vec::new(), ..answer.clone() };
            self.last_text = report.text.lines().next().unwrap_or_default().into();
            self.last_began_at = began_at;
        }
    }
}
