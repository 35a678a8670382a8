//! The words of one command, taken one by one. Whatever is left at the end is an error, so nothing is ignored.

use std::collections::VecDeque;

use logarium_node::TopicPartition;

use super::values::{self, Parsed};
use super::words::Word;
use super::{Named, Problem, Target, quoted, suggestion};

pub(super) struct Arguments<'a> {
    pub plain: VecDeque<Word<'a>>,
    pub named: Vec<Word<'a>>,
    /// The options that the command has asked for, to suggest in place of one that it has not.
    pub known: Vec<&'static str>,
    pub mentions: Vec<(Named, usize)>,
    /// Of the word taken last.
    pub column: usize,
    end_column: usize,
}

impl<'a> Arguments<'a> {
    pub fn new(words: Vec<Word<'a>>, end_column: usize) -> Self {
        let (plain, named): (Vec<_>, _) = words.into_iter().partition(|word| word.sign.is_empty());
        Self { plain: plain.into(), named, known: Vec::new(), mentions: Vec::new(), column: 1, end_column }
    }

    pub fn peek(&self) -> Option<&str> {
        self.plain.front().map(|word| word.value.as_str())
    }

    pub fn peek_second(&self) -> Option<&str> {
        self.plain.get(1).map(|word| word.value.as_str())
    }

    // The generic methods are compiled again for each kind of value, so they leave what they can to plain ones.
    fn read<T>(&mut self, word: &Word, parse: impl Fn(&Word) -> Parsed<T>) -> Result<T, Problem> {
        self.column = word.column;
        parse(word).map_err(|expected| not_as_expected(word, expected))
    }

    pub fn next<T>(&mut self, what: &str, parse: impl Fn(&Word) -> Parsed<T>) -> Result<T, Problem> {
        let word = self.take_plain(what)?;
        self.read(&word, parse)
    }

    fn take_plain(&mut self, what: &str) -> Result<Word<'a>, Problem> {
        self.plain.pop_front().ok_or_else(|| (self.end_column, format!("This command needs {what}.")))
    }

    /// One of a few fixed words, in any letter case.
    pub fn keyword(&mut self, what: &str, choices: &[&'static str]) -> Result<&'static str, Problem> {
        let word = self.next(&format!("{what}: {}", choices.join(", ")), |word| Ok(word.value.clone()))?;
        choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(&word)).ok_or_else(|| {
            let near = suggestion(&word, choices.iter().copied());
            let hint =
                if near.is_empty() && choices.len() < 12 { format!(" Use {}.", choices.join(", ")) } else { near };
            (self.column, format!("{} is not {what}.{hint}", quoted(&word)))
        })
    }

    /// Takes the next word if it is this one.
    pub fn accept(&mut self, keyword: &'static str) -> bool {
        self.known.push(keyword);
        self.peek().is_some_and(|word| word.eq_ignore_ascii_case(keyword)) && self.plain.pop_front().is_some()
    }

    pub fn option<T>(&mut self, name: &'static str, parse: impl Fn(&Word) -> Parsed<T>) -> Result<Option<T>, Problem> {
        let Some(word) = self.take_named(name)? else { return Ok(None) };
        self.read(&word, parse).map(Some)
    }

    fn take_named(&mut self, name: &'static str) -> Result<Option<Word<'a>>, Problem> {
        self.known.push(name);
        let mut found: Vec<_> =
            self.named.extract_if(.., |word| word.sign == "=" && word.name.eq_ignore_ascii_case(name)).collect();
        match found.get(1) {
            Some(again) => Err((again.column, format!("{name} is given twice."))),
            None => Ok(found.pop()),
        }
    }

    pub fn required<T>(&mut self, name: &'static str, parse: impl Fn(&Word) -> Parsed<T>) -> Result<T, Problem> {
        self.option(name, parse)?.ok_or_else(|| self.missing(name))
    }

    fn missing(&self, name: &'static str) -> Problem {
        // A mistyped name explains more than a missing one.
        let near =
            self.named.iter().map(|word| (word, suggestion(word.name, [name]))).find(|(_, hint)| !hint.is_empty());
        near.map_or((self.end_column, format!("This command needs {name}=….")), |(word, hint)| {
            (word.column, format!("{} is not an option here.{hint}", quoted(word.name)))
        })
    }

    pub fn mention(&mut self, named: Named) {
        self.mentions.push((named, self.column));
    }

    pub fn topic(&mut self) -> Result<String, Problem> {
        self.next("a topic", values::topic).inspect(|topic| self.mention(Named::Topic(topic.clone())))
    }

    pub fn partition(&mut self) -> Result<TopicPartition, Problem> {
        self.next("a partition", values::partition).inspect(|name| self.mention(Named::Topic(name.topic.to_string())))
    }

    pub fn client(&mut self, what: &str) -> Result<String, Problem> {
        self.next(what, values::name).inspect(|name| self.mention(Named::Process(name.clone())))
    }

    pub fn target(&mut self) -> Result<Target, Problem> {
        self.next("a node or a client", target).inspect(|target| self.mention_target(target))
    }

    pub fn mention_target(&mut self, target: &Target) {
        match target {
            Target::Name(name) => self.mention(Named::Process(name.clone())),
            Target::Leader(name) => self.mention(Named::Topic(name.topic.to_string())),
            Target::QuorumLeader | Target::Coordinator(_) | Target::TransactionCoordinator(_) | Target::Rack(_) => {}
        }
    }

    pub fn finish(&self) -> Result<(), Problem> {
        let known = self.known.iter().copied();
        if let Some(word) = self.plain.front() {
            let hint = if word.value.len() > 2 { suggestion(&word.value, known) } else { String::new() };
            return Err((
                word.column,
                format!(
                    "{} was not expected here.{hint} A value with spaces goes in double quotes.",
                    quoted(&word.value)
                ),
            ));
        }
        self.named.first().map_or(Ok(()), |word| {
            Err((word.column, format!("{} is not an option here.{}", quoted(word.name), suggestion(word.name, known))))
        })
    }
}

fn not_as_expected(word: &Word, expected: String) -> Problem {
    let place = if word.name.is_empty() { String::new() } else { format!(" for {}", quoted(word.name)) };
    (word.column, format!("Expected {expected}{place}, but found {}.", quoted(&word.value)))
}

pub(super) fn target(word: &Word) -> Parsed<Target> {
    let part = |value: &str| Word { value: value.into(), ..word.clone() };
    let (kind, rest) = word.value.split_once(':').unwrap_or_default();
    let lower = word.value.to_ascii_lowercase();
    match kind.to_ascii_lowercase().as_str() {
        "leader" if rest.eq_ignore_ascii_case("quorum") => Ok(Target::QuorumLeader),
        "leader" => values::partition(&part(rest)).map(Target::Leader),
        "rack" => values::name(&part(rest)).map(Target::Rack),
        "coordinator" => values::group(&part(rest)).map(Target::Coordinator),
        "transaction-coordinator" => values::group(&part(rest)).map(Target::TransactionCoordinator),
        _ if lower.starts_with("broker-") || lower.starts_with("controller-") => {
            values::name(&part(&lower)).map(Target::Name)
        }
        _ => values::name(word).map(Target::Name),
    }
    .map_err(|_| "a name such as broker-1, leader:orders-0, leader:quorum or coordinator:billing".into())
}
