//! The latest requests and responses between two parties.

use super::request_fields::message_fields;
use crate::history::Heard;
use crate::moment::Moment;
use crate::plain_data::views;

const MAX_LISTED: usize = 40;

views! {
    pub struct MessageView {
        pub serial: u64,
        pub at: i64,
        pub from: String,
        pub to: String,
        pub api: &'static str,
        pub version: i16,
        pub is_response: bool,
        /// Under Kafka's names. A partition's fields follow its name.
        pub fields: Vec<(&'static str, String)>,
    }
}

/// Newest first. An empty name stands for anyone.
pub fn requests(now: &Moment, one: &str, other: &str, with_keep_alives: bool) -> Vec<MessageView> {
    let is_listed = |heard: &&Heard| {
        let involves = |name: &str| name.is_empty() || name == &*heard.from || name == &*heard.to;
        let is_keep_alive = heard.message.envelope.request.is_periodic() && !heard.message.concerns_records;
        involves(one) && involves(other) && (with_keep_alives || !is_keep_alive)
    };
    let view = |Heard { serial, from, to, message }: &Heard| MessageView {
        serial: *serial,
        at: message.at,
        from: from.to_string(),
        to: to.to_string(),
        api: message.envelope.request.api(),
        version: message.envelope.version,
        is_response: message.response.is_some(),
        fields: message_fields(&now.world.metadata, message),
    };
    now.history.traffic.since(0).into_iter().rev().filter(is_listed).take(MAX_LISTED).map(view).collect()
}
