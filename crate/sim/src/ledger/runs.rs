//! The runs in a leader's log, in order.
//!
//! Producers that take turns leave a run for each batch. So the runs are kept in blocks, of which only the first and the
//! last change. Snapshots share the others, and a save does not write them again.

use std::cell::OnceCell;
use std::rc::Rc;

use logarium_log::disk::Chunks;

use super::run::Run;

const RUNS_PER_BLOCK: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub runs: Vec<Run>,
    /// As it was last saved, if it has not changed since.
    pub file: OnceCell<Chunks>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Runs {
    /// None is empty.
    pub blocks: Vec<Rc<Block>>,
    /// Blocks are numbered in order. A block keeps its number, and so its file's name, when earlier ones go.
    pub first_number: i64,
}

fn change(block: &mut Rc<Block>) -> &mut Vec<Run> {
    let block = Rc::make_mut(block);
    block.file.take();
    &mut block.runs
}

impl Runs {
    pub fn iter(&self) -> impl Iterator<Item = &Run> {
        self.blocks.iter().flat_map(|block| &block.runs)
    }

    /// Joins it on to the last run, if it continues that.
    pub fn absorb(&mut self, run: &Run) -> bool {
        self.blocks.last_mut().and_then(|last| change(last).last_mut()).is_some_and(|last| last.absorb(run))
    }

    pub fn push(&mut self, run: Run) {
        match self.blocks.last_mut().filter(|last| last.runs.len() < RUNS_PER_BLOCK) {
            Some(last) => change(last).push(run),
            None => self.blocks.push(Rc::new(Block { runs: vec![run], file: OnceCell::new() })),
        }
    }

    /// Hands over the runs that end at or before `offset`, and drops them.
    pub fn drain_before(&mut self, offset: i64, mut take: impl FnMut(&Run)) {
        while let Some(first) = self.blocks.first_mut().filter(|first| first.runs[0].end() <= offset) {
            let runs = change(first);
            let whole = runs.iter().take_while(|run| run.end() <= offset).count();
            runs.drain(..whole).for_each(|run| take(&run));
            if runs.is_empty() {
                self.blocks.remove(0);
                self.first_number += 1;
            }
        }
    }
}
