//! The ledger's full blocks of runs, each as a file. This is a stored format: see docs/storage.md.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use logarium_log::disk::Chunks;
use logarium_node::TopicPartition;

use super::form::Form;
use super::from_json;
use super::ledger::Run;
use crate::ledger::Ledger;
use crate::ledger::runs::Block;

type Files = BTreeMap<String, Chunks>;

fn path(name: &TopicPartition, number: i64) -> String {
    format!("logarium-ledger/{name}.{number}.json")
}

/// Returns the numbers of each partition's files.
pub(super) fn save(ledger: &Ledger, files: &mut Files) -> Vec<(TopicPartition, Range<i64>)> {
    let mut listed = Vec::new();
    for (name, partition) in &ledger.partitions {
        let [earlier @ .., _] = &partition.present.blocks[..] else { continue };
        let first = partition.present.first_number;
        for (number, block) in (first..).zip(earlier) {
            let file = block.file.get_or_init(|| {
                let (runs, mut file): (Vec<Run>, _) = (Form::of(&block.runs), Chunks::default());
                file.append(serde_json::to_string(&runs).expect("it has no map").as_bytes());
                file
            });
            files.insert(path(name, number), file.clone());
        }
        if !earlier.is_empty() {
            listed.push((name.clone(), first..first + earlier.len() as i64));
        }
    }
    listed
}

pub(super) fn restore(
    ledger: &mut Ledger,
    listed: &[(TopicPartition, Range<i64>)],
    files: &Files,
) -> Result<(), String> {
    for (name, numbers) in listed {
        let present = &mut Rc::make_mut(ledger.partitions.entry(name.clone()).or_default()).present;
        present.first_number = numbers.start;
        for (place, number) in numbers.clone().enumerate() {
            let path = path(name, number);
            let block = files.get(&path).and_then(read_block);
            let block = block.ok_or_else(|| format!("The saved cluster's {path} is missing or damaged."))?;
            present.blocks.insert(place, Rc::new(block));
        }
    }
    Ok(())
}

fn read_block(file: &Chunks) -> Option<Block> {
    let json = serde_json::from_str(std::str::from_utf8(&file.read(0, u64::MAX)).ok()?).ok()?;
    let runs: Vec<Run> = from_json(&json).ok()?;
    (!runs.is_empty()).then(|| Block { runs: runs.into_live(), file: file.clone().into() })
}
