//! Kafka's checkpoint files: a version line, a count, then one entry a line.

use crate::{Disk, Result};

pub fn write(disk: &mut dyn Disk, path: &str, entries: &[String]) -> Result<()> {
    let mut lines = String::new();
    for entry in entries {
        lines += entry;
        lines.push('\n');
    }
    write_lines(disk, path, entries.len(), &lines)
}

/// `lines` has `count` entries, each with its line break.
pub fn write_lines(disk: &mut dyn Disk, path: &str, count: usize, lines: &str) -> Result<()> {
    let text = ["0\n", itoa::Buffer::new().format(count), "\n", lines].concat();
    if disk.read_all(path) == text.as_bytes() { Ok(()) } else { disk.replace(path, text.as_bytes()) }
}

/// `parse` gets each entry's words. `None` if the file is missing or any part of it is malformed.
pub fn read<T>(disk: &dyn Disk, path: &str, parse: impl Fn(&[&str]) -> Option<T>) -> Option<Vec<T>> {
    let text = String::from_utf8(disk.read_all(path)).ok()?;
    let mut lines = text.lines();
    let (version, count) = (lines.next()?, lines.next()?.parse::<usize>().ok()?);
    let entries: Vec<T> = lines.map(|line| parse(&line.split(' ').collect::<Vec<_>>())).collect::<Option<_>>()?;
    (version == "0" && entries.len() == count).then_some(entries)
}
