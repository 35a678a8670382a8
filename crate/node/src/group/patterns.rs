//! Subscribing by a regular expression. Under the consumer protocol the coordinator matches it, not the member (KIP-848).

use std::rc::Rc;

use super::ConsumerGroup;
use crate::coordinator::Operation;
use crate::metadata::Image;
use crate::{Context, KafkaError};

/// Like Kafka's RE2/J, it matches in linear time. A pattern must match a topic's whole name.
#[cfg(feature = "real-clients")]
fn matching_topics(pattern: &str, image: &Image) -> Option<Vec<Rc<str>>> {
    const MAX_COMPILED_BYTES: usize = 256 << 10;
    let compile = |pattern: &str| regex_lite::RegexBuilder::new(pattern).size_limit(MAX_COMPILED_BYTES).build().ok();
    // Alone first, or `a)|(b` would pass.
    let whole = compile(pattern).and_then(|_| compile(&format!("^(?:{pattern})$")))?;
    Some(image.topics.keys().filter(|name| whole.is_match(name)).cloned().collect())
}

/// No simulated consumer has a pattern.
#[cfg(not(feature = "real-clients"))]
fn matching_topics(_pattern: &str, _image: &Image) -> Option<Vec<Rc<str>>> {
    None
}

pub(super) fn check(pattern: &str) -> Result<(), KafkaError> {
    matching_topics(pattern, &Image::default()).map(drop).ok_or(KafkaError::InvalidRegularExpression)
}

impl ConsumerGroup {
    /// At each of the member's heartbeats, so that a new topic is noticed.
    pub(super) fn match_pattern_of(&mut self, ctx: &Context, operation: &mut Operation, member_id: &str) {
        let Some(pattern) = self.members[member_id].pattern.clone() else { return };
        let Some(topics) = matching_topics(&pattern, operation.image) else { return };
        if self.matches.get(&pattern) != Some(&topics) {
            operation.records.push(self.pattern_record(&pattern, &topics, ctx.now.calendar));
            self.matches.insert(pattern, topics);
            self.gather_topics();
        }
    }

    pub(super) fn forget_unused_patterns(&mut self, operation: &mut Operation) {
        for pattern in self.matches.keys().cloned().collect::<Vec<_>>() {
            if self.members.values().all(|member| member.pattern.as_ref() != Some(&pattern)) {
                operation.records.push(self.pattern_tombstone(&pattern));
                self.matches.remove(&pattern);
            }
        }
    }

    /// Each member subscribes to the topics that it names, and to those that its pattern matches.
    pub(super) fn gather_topics(&mut self) {
        for member in self.members.values_mut() {
            let matched = member.pattern.iter().filter_map(|pattern| self.matches.get(pattern)).flatten();
            let unnamed = matched.filter(|topic| !member.named_topics.contains(topic));
            member.common.topics = member.named_topics.iter().chain(unnamed).cloned().collect();
        }
    }
}
