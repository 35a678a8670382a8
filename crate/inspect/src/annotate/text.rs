//! The small text files of a log directory. A line's field includes its line end, LF or CRLF.

use logarium_log::{Error, Result};

use super::walk::{Walk, shown};
use super::{Field, meanings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// A version, a count, then lines of `epoch offset`.
    EpochCheckpoint,
    /// The same with `topic partition offset`. It comes with what the offset means.
    OffsetCheckpoint(&'static str),
    /// Lines of `name=value` or `name: value`.
    Properties,
    Json,
}

fn line_size(bytes: &[u8]) -> Result<usize> {
    Ok(bytes.iter().position(|byte| *byte == b'\n').map_or(bytes.len(), |end| end + 1))
}

/// Up to the next comma that is not inside a string, list or object.
fn member_size(bytes: &[u8]) -> Result<usize> {
    let (mut depth, mut is_quoted) = (-i32::from(bytes.first() == Some(&b'{')), false);
    let end = bytes.iter().position(|byte| {
        is_quoted ^= *byte == b'"';
        depth += if is_quoted { 0 } else { i32::from(b"{[".contains(byte)) - i32::from(b"}]".contains(byte)) };
        *byte == b',' && depth <= 0 && !is_quoted
    });
    Ok(end.map_or(bytes.len(), |end| end + 1))
}

fn take_text<'a>(walk: &mut Walk<'a>, size: usize) -> Result<&'a str> {
    let text = std::str::from_utf8(walk.reader.take(size)?).or(Err(Error::Corrupt("this is not text")))?;
    Ok(text.trim_start_matches('\u{feff}').trim())
}

/// A whole file.
pub fn text_file(kind: TextKind, bytes: &[u8], focus: u64) -> Vec<Field> {
    let mut walk = Walk::new(bytes, 0);
    let outcome = match kind {
        TextKind::EpochCheckpoint => checkpoint(&mut walk, focus, None),
        TextKind::OffsetCheckpoint(meaning) => checkpoint(&mut walk, focus, Some(meaning)),
        TextKind::Properties => properties(&mut walk, line_size),
        TextKind::Json => properties(&mut walk, member_size),
    };
    walk.finish(outcome.err())
}

fn checkpoint(walk: &mut Walk, focus: u64, offset_meaning: Option<&'static str>) -> Result<()> {
    if walk.rest().is_empty() {
        return Ok(());
    }
    let entries =
        walk.rest().split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).count().saturating_sub(2);
    for (name, expected, meaning) in
        [("version", 0, "The file's format."), ("count", entries, "How many entries follow.")]
    {
        let text = take_text(walk, line_size(walk.rest())?.max(1))?;
        let field = walk.name(name, &shown(Some(text.as_bytes())).trim_matches('"'), meaning);
        if text.parse() != Ok(expected) {
            field.damaged = true;
            field.value = format!("{}, but it should be {expected}", field.value);
        }
    }
    let meaning =
        offset_meaning.unwrap_or("A leader epoch and its first offset, by which a follower finds where to truncate.");
    walk.items(["entry", meaning], focus, line_size, &mut |walk| {
        let words: Vec<_> = take_text(walk, walk.reader.remaining())?.split_ascii_whitespace().collect();
        let is_number = |word: &str| word.parse::<i64>().is_ok();
        let value = match (&words[..], offset_meaning) {
            ([], _) => "a blank line".into(),
            ([epoch, offset], None) if is_number(epoch) && is_number(offset) => {
                format!("epoch {epoch} starts at offset {offset}")
            }
            ([topic, index, offset], Some(_)) if is_number(index) && is_number(offset) => {
                format!("{}-{index} at offset {offset}", logarium_log::units::Harmless(topic))
            }
            _ => return Err(Error::Corrupt("this line is not an entry")),
        };
        walk.name("line", &value, meaning);
        Ok(value)
    })
}

fn properties(walk: &mut Walk, size: fn(&[u8]) -> Result<usize>) -> Result<()> {
    const MAX_PROPERTIES: usize = 200;
    while walk.reader.remaining() > 0 && walk.fields.len() < MAX_PROPERTIES {
        let text = take_text(walk, size(walk.rest())?)?;
        let plain = |text: &str| shown(Some(text.as_bytes())).replace("\\\"", "'").trim_matches('"').to_string();
        if text.is_empty() || text.starts_with('#') {
            walk.name("comment", &plain(text), "Kafka ignores this line.");
            continue;
        }
        let (name, value) = text.split_once(['=', ':']).ok_or(Error::Corrupt("this is not a name and a value"))?;
        let value = value.strip_suffix([',', '}']).unwrap_or(value).trim().trim_matches('"');
        match meanings::find(name.trim_matches(|c: char| c.is_whitespace() || "{\"".contains(c))) {
            Some((name, meaning)) => walk.name(name, &plain(value), meaning),
            None => walk.name("unknown", &plain(text), "Logarium does not know this property."),
        };
    }
    Ok(())
}
