//! What could come next on a line, for the console.

use logarium_log::collections::Set;
use logarium_node::workload::Guarantee;

use super::parse_lessons::LAYERS;
use super::subject::SUBJECTS;
use super::{Command, Look, Scope, VERBS, parse};

const MAX_OFFERED: usize = 40;

/// The words that the last word of `line` could become. `names` gives those of a kind that exist now, by the letter
/// that stands for that kind in `help`.
pub fn complete(line: &str, names: &dyn Fn(&str) -> Vec<String>) -> Vec<String> {
    let (head, typed) = line.rsplit_once(' ').unwrap_or(("", line));
    let words: Vec<_> = head.split_whitespace().map(str::to_ascii_lowercase).collect();
    let candidates = match VERBS.iter().find(|(verb, ..)| words.first().is_some_and(|first| first == verb)) {
        None if words.is_empty() => VERBS.iter().map(|(verb, ..)| verb.to_string()).collect(),
        None => Vec::new(),
        Some(("help", ..)) => return complete(typed, names),
        Some(("layers", ..)) => LAYERS.map(String::from).into(),
        Some(("show" | "why" | "expect" | "highlight", ..)) => after_subject(head, &words, names),
        Some((verb, forms, _)) => {
            forms.split(" | ").flat_map(|form| after_form(verb, form, &words[1..], typed, names)).collect()
        }
    };
    let fitting = candidates.into_iter().filter(|word| word.starts_with(typed) && word != typed);
    Set::from_iter(fitting).into_vec().into_iter().take(MAX_OFFERED).collect()
}

fn after_subject(head: &str, words: &[String], names: &dyn Fn(&str) -> Vec<String>) -> Vec<String> {
    let subject: Vec<_> = head.split_whitespace().skip(1).filter(|word| !word.contains(['=', '<', '>'])).collect();
    let parsed = parse(&format!("show {}", subject.join(" "))).ok().and_then(|mut lines| lines.pop());
    match (parsed.map(|line| line.command), words.get(1).map(String::as_str)) {
        (Some(Command::Look(Look::Show(subject))), _) if words[0] == "expect" => {
            subject.fields().iter().map(|field| format!("{field}=")).collect()
        }
        (_, None) => SUBJECTS.map(String::from).into(),
        (_, Some(kind)) if words.len() == 2 => names(match kind {
            "partition" | "segment" | "record" => "T-P",
            "topic" => "T",
            "node" => "X",
            "group" => "G",
            "producer" => "P",
            "consumer" | "processor" => "C",
            "transaction" => "transactional.id",
            _ => "",
        }),
        _ => Vec::new(),
    }
}

fn after_form(
    verb: &str,
    form: &str,
    words: &[String],
    typed: &str,
    names: &dyn Fn(&str) -> Vec<String>,
) -> Vec<String> {
    let (plain, options): (Vec<_>, Vec<_>) = form
        .split(' ')
        .map(|part| part.trim_matches(['[', ']']))
        .partition(|part| part.split('|').next().is_some_and(|first| !first.contains('=')));
    let is_keyword = |part: &str| part.starts_with(|c: char| c.is_ascii_lowercase());
    let given: Vec<_> = words.iter().filter(|word| !word.contains('=')).collect();
    if plain.iter().zip(&given).any(|(part, word)| is_keyword(part) && !part.split('|').any(|choice| choice == *word)) {
        return Vec::new();
    }
    match plain.get(given.len()) {
        Some(part) if is_keyword(part) => {
            return part.split('|').map(|choice| choice.trim_end_matches('…').into()).collect();
        }
        Some(part) => return names(part),
        None => {}
    }
    let scope = match verb {
        "producer" => Some(Scope::Producer),
        "topic" => Some(Scope::Topic),
        "consumer" | "processor" => Some(Scope::Consumer),
        "cluster" => Some(Scope::Cluster),
        _ => None,
    };
    let settings = scope.filter(|_| form.contains("SETTING")).map(Scope::names).unwrap_or_default();
    if let Some((name, _)) = typed.split_once('=') {
        let values = match (scope.and_then(|scope| scope.setting(name)), name) {
            (Some(setting), _) => setting.choices().iter().map(ToString::to_string).collect(),
            (_, "topic" | "from" | "to") => names("T"),
            (_, "by") => names("P"),
            (_, "group") => names("G"),
            (_, "guarantee") => Guarantee::NAMES.map(|(name, _)| name.to_string()).into(),
            _ => Vec::new(),
        };
        return values.iter().map(|value| format!("{name}={value}")).collect();
    }
    let options = options
        .iter()
        .filter_map(|option| Some(option.split_once('=')?.0))
        .filter(|name| !name.contains(char::is_uppercase));
    options.chain(settings.iter().map(|(name, ..)| *name)).map(|name| format!("{name}=")).collect()
}
