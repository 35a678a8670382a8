//! From the words of a line to a command that is meant for a lesson's reader.

use logarium_log::units::MINUTE;

use super::arguments::Arguments;
use super::values::{self, duration};
use super::words::Word;
use super::*;
use crate::outcome::Detail;

/// What the page can draw or leave out.
pub(super) const LAYERS: [&str; 22] = [
    "logs",
    "followers",
    "segments",
    "sizes",
    "watermark",
    "positions",
    "settings",
    "producers",
    "send",
    "consumers",
    "brokers",
    "controllers",
    "transactions",
    "group",
    "quorum",
    "keys",
    "index",
    "ledger",
    "metrics",
    "legend",
    "clock",
    "time",
];
const MAX_ANSWERS: usize = 6;

pub(super) fn present(detail: Detail) -> Command {
    Command::Present { text: String::new(), detail }
}

pub(super) fn play(args: &mut Arguments) -> Result<Command, Problem> {
    let ms = args.next("a duration", duration)?;
    let at_most_five_minutes = |word: &Word| {
        duration(word).and_then(|ms| if ms <= 5 * MINUTE { Ok(ms) } else { Err("a duration of at most 5m".into()) })
    };
    let over_ms = args.option("over", at_most_five_minutes)?;
    Ok(Command::Step { ms, exact: args.accept("exact"), play: Some(Play { over_ms }) })
}

pub(super) fn button(args: &mut Arguments, offered: Vec<Word>, line: &str) -> Result<Command, Problem> {
    let label = args.next("a label", values::text)?;
    if offered.is_empty() {
        return Err((args.column, "A command must follow the label.".into()));
    }
    Ok(present(Detail::Button { label, runs: offered_script(&offered, line)? }))
}

/// What follows the text solves the task: commands, or a control's value.
pub(super) fn hint(args: &mut Arguments, offered: Vec<Word>, line: &str) -> Result<Command, Problem> {
    let text = args.next("a hint in double quotes", values::text)?;
    let detail = match &offered[..] {
        [] => Detail::Hint { runs: None, sets: None },
        [word] if word.sign == "=" => Detail::Hint { runs: None, sets: Some((word.name.into(), word.value.clone())) },
        _ => Detail::Hint { runs: Some(offered_script(&offered, line)?), sets: None },
    };
    Ok(Command::Present { text, detail })
}

/// One command, or several with `then` between them, as a script.
fn offered_script(words: &[Word], line: &str) -> Result<String, Problem> {
    let checked = |words: &[Word]| {
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            return Err((line.chars().count() + 1, "A command must stand on each side of then.".to_string()));
        };
        let refused = ["button", "pause", "hint", "slider", "choice", "compare"];
        if refused.iter().any(|verb| first.value.eq_ignore_ascii_case(verb)) {
            return Err((first.column, "That cannot be offered to the reader.".into()));
        }
        if !first.value.starts_with(TOOL_PREFIX) {
            parse::command(words.to_vec(), &line[..last.span.1])?;
        }
        Ok(&line[first.span.0..last.span.1])
    };
    let is_then = |word: &Word| !word.is_quoted && word.sign.is_empty() && word.value.eq_ignore_ascii_case("then");
    // A topic may be named "then".
    if let Ok(command) = checked(words) {
        return Ok(command.into());
    }
    Ok(words.split(is_then).map(checked).collect::<Result<Vec<_>, _>>()?.join("\n"))
}

pub(super) fn highlight(args: &mut Arguments) -> Result<Command, Problem> {
    if args.accept("none") {
        return Ok(present(Detail::Highlight { target: None }));
    }
    let is_kind = |kind: &str| args.peek().is_some_and(|word| word.eq_ignore_ascii_case(kind));
    let is_record = is_kind("record");
    // A group's name may be in quotes too.
    let has_name = !["quorum", "ledger", "metrics", "last"].into_iter().any(is_kind);
    let has_label =
        args.plain.len() > 1 + usize::from(has_name) && args.plain.back().is_some_and(|word| word.is_quoted);
    let label = if has_label { args.plain.pop_back() } else { None };

    let mut last_offset = None;
    if let Some(word) = args.plain.get_mut(2).filter(|_| is_record)
        && let Some((first, last)) = word.value.split_once("..")
    {
        let last = values::whole(last).filter(|last| values::whole(first).is_some_and(|first| first <= *last));
        last_offset = Some(last.ok_or((word.column, "Write a range of offsets as 4..6.".to_string()))?);
        word.value = first.into();
    }
    let subject = args.subject()?;
    args.plain.extend(label);
    let label = if has_label { args.next("a label", values::text)? } else { String::new() };
    let is_optional = args.option("optional", values::flag)?.unwrap_or(false);
    Ok(Command::Highlight(Highlight { subject, last_offset, label, is_optional }))
}

pub(super) fn layers(args: &mut Arguments) -> Result<Command, Problem> {
    if args.accept("default") {
        return Ok(present(Detail::Layers { layers: None }));
    }
    let mut layers = Vec::new();
    if !args.accept("none") {
        while layers.is_empty() || args.peek().is_some() {
            layers.push(args.keyword("a layer", &LAYERS)?);
        }
    }
    Ok(present(Detail::Layers { layers: Some(layers) }))
}

pub(super) fn ask(args: &mut Arguments) -> Result<Command, Problem> {
    let text = args.next("a question in double quotes", values::text)?;
    let mut answers = Vec::new();
    while args.peek().is_some() {
        answers.push(args.next("an answer", values::text)?);
    }
    // As a choice's are written.
    if let [only] = &answers[..] {
        answers = only.split('|').map(|answer| answer.trim().into()).collect();
    }
    if !(2..=MAX_ANSWERS).contains(&answers.len()) {
        return Err((args.column, format!("Give 2 to {MAX_ANSWERS} answers after the question, each in quotes.")));
    }
    let correct = args.option("answer", |word| one_of(&answers, word))?;
    Ok(Command::Present { text, detail: Detail::Question { answers, correct } })
}

pub(super) fn one_of(options: &[String], word: &Word) -> values::Parsed<String> {
    let exact = options.iter().find(|option| **option == word.value);
    let found = exact.or_else(|| options.iter().find(|option| option.eq_ignore_ascii_case(&word.value)));
    found.cloned().ok_or_else(|| format!("one of {}", options.join(", ")))
}

pub(super) fn goal(args: &mut Arguments, line: &str) -> Result<Command, Problem> {
    let has_label = args.plain.front().is_some_and(|word| word.is_quoted);
    let label = has_label.then(|| args.next("a label", values::text)).transpose()?;
    let condition = &line[args.plain.front().map_or(line.len(), |word| word.span.0)..];
    let subject = args.subject()?;
    let checks = args.checks(&subject)?;
    // The reader may have to make what it names.
    args.mentions.clear();
    Ok(Command::Goal {
        label: label.unwrap_or(condition.into()),
        check: format!("expect {condition}"),
        subject,
        checks,
    })
}
