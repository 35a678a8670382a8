//! Reading one value. An error says what was expected.

use logarium_log::MAX_OFFSET;
use logarium_log::units::{DAY, Date, HOUR, MINUTE, SECOND};
use logarium_node::workload::{Payload, Time};
use logarium_node::{NodeId, TopicPartition};

use super::MAX_DURATION_MS;
use super::words::Word;

pub(super) type Parsed<T> = Result<T, String>;

/// Each unit's spellings, and its worth.
type Units = [(&'static str, i64)];

const TIME_UNITS: &Units = &[
    ("ms", 1),
    ("s sec secs second seconds", SECOND),
    ("m min mins minute minutes", MINUTE),
    ("h hr hour hours", HOUR),
    ("d day days", DAY),
];
const BINARY_UNITS: &Units =
    &[(" B byte bytes", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)];
const DECIMAL_UNITS: &Units = &[("KB", 1000), ("MB", 1_000_000), ("GB", 1_000_000_000), ("TB", 1_000_000_000_000)];

/// A number, perhaps with a fraction and with `_` between digits, times its unit.
fn quantity(text: &str, units: &Units) -> Option<i64> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"._".contains(c)).unwrap_or(text.len()));
    let (_, scale) =
        units.iter().find(|(names, _)| names.split(' ').any(|name| name.eq_ignore_ascii_case(unit.trim_start())))?;
    let number = number.replace('_', "");
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, "0"));
    let part = fraction.parse::<i64>().ok()?.checked_mul(*scale)?;
    let divisor = 10i64.checked_pow(fraction.len() as u32).filter(|divisor| part % divisor == 0)?;
    whole.parse::<i64>().ok()?.checked_mul(*scale)?.checked_add(part / divisor)
}

/// Whether two words are a number and its unit, as in `1 h`.
pub(super) fn is_quantity(number: &str, unit: &str) -> bool {
    let joined = format!("{}{}", number.trim_start_matches(['+', '-']), unit.trim_end_matches("/s"));
    number.ends_with(|c: char| c.is_ascii_digit())
        && unit.starts_with(|c: char| c.is_ascii_alphabetic())
        && millis(&joined).or(bytes(&joined)).is_some()
}

pub(super) fn whole(text: &str) -> Option<i64> {
    text.replace('_', "").parse().ok()
}

pub(super) fn millis(text: &str) -> Option<i64> {
    quantity(text, TIME_UNITS)
}

pub(super) fn bytes(text: &str) -> Option<i64> {
    quantity(text, BINARY_UNITS).or_else(|| quantity(text, DECIMAL_UNITS))
}

/// People mean two things by `MB`, so the reading is said aloud.
pub(super) fn note_on_unit(word: &Word) -> Option<String> {
    let text = word.value.trim_end_matches("/s");
    let size = quantity(text, DECIMAL_UNITS).filter(|_| !word.is_payload() && !word.name.is_empty())?;
    Some(format!(
        "{text} was read as {size} bytes. For powers of 1024, write {}iB.",
        text[..text.len() - 1].to_ascii_uppercase()
    ))
}

/// In bytes a second.
pub(super) fn rate(word: &Word) -> Parsed<i64> {
    word.value
        .strip_suffix("/s")
        .and_then(bytes)
        .filter(|rate| (1..1 << 50).contains(rate))
        .ok_or("a rate such as 5MiB/s".into())
}

pub(super) fn duration(word: &Word) -> Parsed<i64> {
    match millis(&word.value).or((word.value == "0").then_some(0)) {
        Some(ms) if ms > MAX_DURATION_MS => Err("a duration of at most 36500d".into()),
        Some(ms) => Ok(ms),
        None => Err("a duration such as 500ms, 10s, 5m, 2h or 7d".into()),
    }
}

/// A duration with `+` or `-` before it.
pub(super) fn shift(word: &Word) -> Parsed<i64> {
    let sign = if word.value.starts_with('-') { -1 } else { 1 };
    let value = word.value.strip_prefix(['+', '-']).unwrap_or(&word.value).into();
    duration(&Word { value, ..word.clone() }).map(|ms| sign * ms).map_err(|expected| format!("+ or - and {expected}"))
}

pub(super) fn size(greatest: i64) -> impl Fn(&Word) -> Parsed<i64> {
    move |word| match bytes(&word.value) {
        Some(size) if size > greatest => Err(format!("a size of at most {greatest} bytes")),
        size => size.ok_or("a size such as 512, 4KiB or 1MiB".into()),
    }
}

pub(super) fn number(least: i64, greatest: i64) -> impl Fn(&Word) -> Parsed<i64> {
    move |word| {
        whole(&word.value)
            .filter(|n| (least..=greatest).contains(n))
            .ok_or(format!("a whole number from {least} to {greatest}"))
    }
}

pub(super) fn offset(word: &Word) -> Parsed<i64> {
    number(-1, MAX_OFFSET)(word).map_err(|_| "an offset".into())
}

pub(super) fn choice<'c, T: Copy>(choices: &'c [(&str, T)]) -> impl Fn(&Word) -> Parsed<T> + 'c {
    move |word| {
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word.value));
        found
            .map(|(_, value)| *value)
            .ok_or_else(|| format!("one of {}", choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")))
    }
}

pub(super) fn flag(word: &Word) -> Parsed<bool> {
    choice(&[("true", true), ("false", false)])(word)
}

/// `2026-01-31`, perhaps with `T12:30`, `:45` and `.678`, in UTC.
pub(super) fn date(word: &Word) -> Parsed<i64> {
    let read = || {
        let text = word.value.trim_end_matches('Z');
        let (day, time) = text.split_once(['T', ' ']).unwrap_or((text, "0:0"));
        let day: Vec<i64> = day.split('-').map(str::parse).collect::<Result<_, _>>().ok()?;
        let [year, month, day] = day[..] else { return None };
        let mut ms = Date::of(year, month.try_into().ok()?, day)?.0;
        let parts: Vec<_> = time.split(':').collect();
        for (part, (unit, limit)) in parts.iter().zip([(HOUR, DAY), (MINUTE, HOUR), (SECOND, MINUTE)]) {
            ms += quantity(part, &[("", unit)]).filter(|ms| *ms < limit)?;
        }
        (2..=3).contains(&parts.len()).then_some(ms)
    };
    read().ok_or("a date such as 2026-01-31 or 2026-01-31T12:30:00Z".into())
}

pub(super) fn time(word: &Word) -> Parsed<Time> {
    let relative = word.value.starts_with(['+', '-']).then(|| shift(word).ok()).flatten().map(Time::FromNow);
    let absolute = || date(word).or_else(|_| number(0, 1 << 48)(word)).ok().map(Time::At);
    relative.or_else(absolute).ok_or("a time such as +5m, -1h, 2026-01-31T12:30:00Z or milliseconds since 1970".into())
}

pub(super) fn data(word: &Word) -> Parsed<Option<Vec<u8>>> {
    match word.value.to_ascii_lowercase().strip_prefix("hex:") {
        _ if word.is_quoted => Ok(Some(word.value.clone().into())),
        Some(digits) => {
            let digit = |byte: u8| char::from(byte).to_digit(16);
            let pairs =
                digits.as_bytes().chunks(2).map(|pair| Some((digit(pair[0])? * 16 + digit(*pair.get(1)?)?) as u8));
            pairs.collect::<Option<_>>().map(Some).ok_or("pairs of hex digits after hex:".into())
        }
        None => Ok((!word.value.eq_ignore_ascii_case("null")).then(|| word.value.clone().into())),
    }
}

pub(super) fn payload(word: &Word) -> Parsed<Payload> {
    data(word).map(|bytes| bytes.map_or(Payload::Null, Payload::Bytes))
}

pub(super) fn text(word: &Word) -> Parsed<String> {
    let is_safe = !word.value.contains(|c: char| c.is_control() && c != '\n' && c != '\t');
    is_safe.then(|| word.value.clone()).ok_or("text without control characters".into())
}

/// For clients and marks.
pub(super) fn name(word: &Word) -> Parsed<String> {
    let is_legal = (1..=64).contains(&word.value.len())
        && word.value.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    is_legal
        .then(|| word.value.clone())
        .ok_or("a name of up to 64 letters, digits, dots, dashes and underscores".into())
}

pub(super) fn group(word: &Word) -> Parsed<String> {
    let is_legal = (1..=249).contains(&word.value.len()) && !word.value.contains(char::is_control);
    is_legal.then(|| word.value.clone()).ok_or("a group's name".into())
}

pub(super) fn topic(word: &Word) -> Parsed<String> {
    logarium_node::controller::check_topic_name(&word.value)
        .map(|()| word.value.clone())
        .map_err(|why| format!("a topic ({why})"))
}

pub(super) fn partition(word: &Word) -> Parsed<TopicPartition> {
    let name = TopicPartition::parse(&word.value)
        .filter(|name| logarium_node::controller::check_topic_name(&name.topic).is_ok());
    name.ok_or("a partition such as orders-0".into())
}

pub(super) fn brokers(text: &str) -> Parsed<Vec<NodeId>> {
    text.split(':')
        .map(|id| id.parse().map(NodeId))
        .collect::<Result<_, _>>()
        .map_err(|_| "broker numbers such as 1:2:3".into())
}
