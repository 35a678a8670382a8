//! Sliders and choices. `$NAME` stands for a control's value anywhere in the script that declares it.

use std::borrow::Cow;

use logarium_log::units::Literal;

use super::arguments::Arguments;
use super::parse_lessons::{one_of, present};
use super::values::{self, Parsed};
use super::words::{Word, split};
use super::*;
use crate::outcome::{Control, Detail, SliderRange};

const MAX_CONTROLS: usize = 16;
const MAX_OPTIONS: usize = 12;
const MAX_COMPARED: usize = 4;
/// With this, replacing the names cannot make a script much longer.
const MAX_OPTION_BYTES: usize = 100;

pub(super) fn slider(args: &mut Arguments) -> Result<Command, Problem> {
    let name = args.next("a name", values::name)?;
    let (least, greatest) = args.next("a range such as 1..10", |word| {
        let (least, greatest) = word.value.split_once("..").ok_or("a range such as 1..10, 1h..7d or 1KiB..1MiB")?;
        Ok((least.to_string(), greatest.to_string()))
    })?;
    let column = args.column;
    let mut value = args.option("value", values::text)?.unwrap_or(least.clone());
    // `value=` is otherwise a record's, so a unit after a space has not been joined to it.
    if args.plain.front().is_some_and(|word| !word.is_quoted && values::is_quantity(&value, &word.value)) {
        value += &args.next("a unit", values::text)?;
    }
    let step = args.option("step", values::text)?;
    let range = slider_range(&least, &greatest, &value, step.as_deref()).map_err(|why| (column, why))?;
    control(args, Control { name, label: String::new(), value, options: Vec::new(), range: Some(range) })
}

/// The numbers count the largest unit that measures all of them exactly.
fn slider_range(least: &str, greatest: &str, value: &str, step: Option<&str>) -> Parsed<SliderRange> {
    type Measure = fn(&str) -> Option<i64>;
    let kinds: [(Measure, &[&str]); 3] = [
        (values::whole, &[""]),
        (values::millis, &["d", "h", "m", "s", "ms"]),
        (values::bytes, &["GiB", "MiB", "KiB", ""]),
    ];
    let range = kinds.into_iter().find_map(|(measure, units)| {
        let measured = |text: &str| if text == "0" { Some(0) } else { measure(text).filter(|n| n.abs() < 1 << 50) };
        let amounts = [measured(least)?, measured(greatest)?, measured(value)?, measured(step.unwrap_or("0"))?];
        units.iter().find_map(|unit| {
            let size = measure(&format!("1{unit}")).filter(|size| amounts.iter().all(|amount| amount % size == 0))?;
            let [min, max, at, step] = amounts.map(|amount| amount / size);
            Some(SliderRange { min, max, at, step: step.max(1), unit })
        })
    });
    match range {
        None => Err("A slider's range, value and step must all be whole numbers, or durations, or sizes.".into()),
        Some(SliderRange { min, max, .. }) if min >= max => Err("A slider's range must rise, as 1..10 does.".into()),
        Some(SliderRange { min, max, at, step, .. }) if at < min || at > max || (at - min) % step != 0 => {
            Err(format!("The value {} is not on this slider.", quoted(value)))
        }
        Some(range) => Ok(range),
    }
}

pub(super) fn choice(args: &mut Arguments) -> Result<Command, Problem> {
    let name = args.next("a name", values::name)?;
    let mut listed = args.next("options, as in 1|all", values::text)?;
    // There may be spaces round the bars.
    while args.peek().is_some_and(|next| next.starts_with('|') || listed.ends_with('|')) {
        listed += &args.next("an option", values::text)?;
    }
    let options: Vec<String> = listed.split('|').map(|option| option.trim().into()).collect();
    let is_plain =
        |option: &String| (1..=MAX_OPTION_BYTES).contains(&option.len()) && !option.contains(['$', '"', '\\', '\n']);
    if !(2..=MAX_OPTIONS).contains(&options.len()) || !options.iter().all(is_plain) {
        let rule = "with | between them, as in 1|all. Each is short, and has no $, quote or backslash";
        return Err((args.column, format!("Give 2 to {MAX_OPTIONS} options {rule}.")));
    }
    let value = args.option("value", |word| one_of(&options, word))?.unwrap_or(options[0].clone());
    control(args, Control { name, label: String::new(), value, options, range: None })
}

fn control(args: &mut Arguments, mut control: Control) -> Result<Command, Problem> {
    control.label = match args.peek() {
        Some(_) => args.next("a label", values::text)?,
        None => control.name.clone(),
    };
    Ok(Command::Present { text: format!("{} is {}.", control.name, control.value), detail: Detail::Control(control) })
}

pub(super) fn compare(args: &mut Arguments) -> Result<Command, Problem> {
    let name = (!args.accept("none")).then(|| args.next("a choice's name", values::name)).transpose()?;
    Ok(present(Detail::Compare { name }))
}

pub(super) fn declared_by(line: &Line) -> Option<&Control> {
    match &line.command {
        Command::Present { detail: Detail::Control(control), .. } => Some(control),
        _ => None,
    }
}

/// They are read before the other lines, so that a control on a late page can change an early one.
pub(super) fn declared(lines: &[&str]) -> Result<Vec<Control>, InputError> {
    let mut controls: Vec<Control> = Vec::new();
    for (text, number) in lines.iter().zip(1..) {
        let verb = text.trim_start_matches(|c: char| !c.is_ascii_graphic()).get(..6).unwrap_or_default();
        if !verb.eq_ignore_ascii_case("slider") && !verb.eq_ignore_ascii_case("choice") {
            continue;
        }
        let line = parse_line(text, number)?;
        let Some(control) = line.as_ref().and_then(declared_by) else { continue };
        let refusal = |message| Err(InputError { line: number, column: 1, message });
        if controls.iter().any(|other| other.name == control.name) {
            return refusal(format!("There is a control named {} already.", quoted(&control.name)));
        }
        if controls.len() == MAX_CONTROLS {
            return refusal(format!("A script may have {MAX_CONTROLS} controls."));
        }
        controls.push(control.clone());
    }
    Ok(controls)
}

/// Only whole names that are declared are replaced, so `$5` and `$HOME` stay as they are.
pub(super) fn substituted<'a>(line: &'a str, controls: &[Control]) -> Cow<'a, str> {
    if controls.is_empty() {
        return line.into();
    }
    let mut parts = line.split('$');
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let is_whole_name = |name: &str| {
            part.strip_prefix(name).is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        let named = controls.iter().filter(|control| is_whole_name(&control.name));
        match named.max_by_key(|control| control.name.len()) {
            Some(control) => text.extend([&control.value, &part[control.name.len()..]]),
            None => text.extend(["$", part]),
        }
    }
    text.into()
}

/// `compare` and `hint` must name a control of the script.
pub(super) fn check_reference(line: &Line, controls: &[Control]) -> Result<(), InputError> {
    let (name, is_compared) = match &line.command {
        Command::Present { detail: Detail::Compare { name: Some(name) }, .. } => (name, true),
        Command::Present { detail: Detail::Hint { sets: Some((name, _)), .. }, .. } => (name, false),
        _ => return Ok(()),
    };
    let message = match controls.iter().find(|control| control.name == *name) {
        None => {
            let near = suggestion(name, controls.iter().map(|control| control.name.as_str()));
            format!("There is no control {}.{near}", quoted(name))
        }
        Some(control) if is_compared && !(2..=MAX_COMPARED).contains(&control.options.len()) => {
            format!("Only a choice of up to {MAX_COMPARED} options can be compared.")
        }
        Some(_) => return Ok(()),
    };
    Err(InputError { line: line.number, column: 1, message })
}

/// The script with another value for one control. What the author has seen to hold may not hold then, so its `expect`
/// lines go, and its highlights become optional.
pub fn with_control(script: &str, name: &str, value: &str) -> Result<String, String> {
    let parsed = parse(script).map_err(|error| error.message)?;
    let mut lines: Vec<String> = lines_of(&normalised(script)).into_iter().map(String::from).collect();
    for line in &parsed {
        let text = &mut lines[line.number - 1];
        if matches!(line.command, Command::Expect(..)) {
            text.clear();
        } else if matches!(line.command, Command::Highlight(Highlight { is_optional: false, .. })) {
            *text = with_option(text, "optional", "true");
        } else if declared_by(line).is_some_and(|control| control.name == name) {
            *text = with_option(text, "value", value);
        }
    }
    Ok(lines.join("\n"))
}

/// A line with one option set, and without its comment.
fn with_option(line: &str, name: &str, value: &str) -> String {
    let words = split(line).unwrap_or_default();
    let old = words.iter().position(|word| word.name.eq_ignore_ascii_case(name));
    let is_old_unit =
        |at: usize| old.is_some_and(|old| at == old + 1 && values::is_quantity(&words[old].value, &words[at].value));
    let others = words.iter().enumerate().filter(|(at, _)| old != Some(*at) && !is_old_unit(*at));
    let kept: Vec<_> = others.map(|(_, Word { span, .. })| &line[span.0..span.1]).collect();
    format!("{} {name}={}", kept.join(" "), Literal(Some(value.as_bytes())))
}
