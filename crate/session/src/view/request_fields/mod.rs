//! The fields of the requests and responses that simulated clients and nodes exchange, under Kafka's names.
//!
//! Only those that tell something here are listed. A printer for all of Kafka's messages would add much to a figure's weight.

use std::fmt::Display;

use logarium_node::Uuid;
use logarium_node::message::code_name;
use logarium_node::metadata::Image;
use logarium_sim::world::Message;

use super::trace::offsets;

/// A Fetch may name a thousand partitions.
const MAX_FIELDS: usize = 80;

struct Fields<'a> {
    metadata: &'a Image,
    lines: Vec<(&'static str, String)>,
}

/// Adds fields that are numbers, each under its own name.
macro_rules! numbers {
    ($out:ident, $message:expr => $($field:ident),*) => {
        { $($out.add(stringify!($field), &i64::from($message.$field));)* }
    };
}

/// The same for fields that are text.
macro_rules! texts {
    ($out:ident, $message:expr => $($field:ident),*) => {
        { $($out.add(stringify!($field), &$message.$field.as_str());)* }
    };
}

mod admin;
mod requests;
mod responses;
mod transactions;

pub fn message_fields(metadata: &Image, message: &Message) -> Vec<(&'static str, String)> {
    let mut out = Fields { metadata, lines: Vec::new() };
    match &message.response {
        Some(response) => responses::add_fields(&mut out, response),
        None => {
            out.add("client_id", &message.envelope.client_id);
            requests::add_fields(&mut out, &message.envelope.request);
        }
    }
    out.lines
}

impl Fields<'_> {
    #[inline(never)]
    fn add(&mut self, name: &'static str, value: &dyn Display) {
        match self.lines.len() {
            ..MAX_FIELDS => self.lines.push((name, value.to_string())),
            MAX_FIELDS => self.lines.push(("…", "the rest is left out".into())),
            _ => {}
        }
    }

    #[inline(never)]
    fn error(&mut self, code: i16) {
        self.add("error_code", &code_name(code));
    }

    #[inline(never)]
    fn partition(&mut self, topic: &str, index: i32) {
        self.add("partition", &format_args!("{topic}-{index}"));
    }

    /// Newer versions name a topic by its id. The metadata log is no topic in the metadata.
    #[inline(never)]
    fn partition_by_id(&mut self, topic_id: Uuid, index: i32) {
        let unknown = if topic_id == Uuid::from_u128(1) { "__cluster_metadata" } else { "(deleted)" };
        self.partition(self.metadata.topic_names.get(&topic_id).map_or(unknown, |name| name), index);
    }

    fn records(&mut self, records: Option<&[u8]>) {
        let (carried, bytes) = (offsets(records), records.map_or(0, <[u8]>::len));
        self.add("records", &format_args!("{}, in {bytes} bytes", carried.end - carried.start));
    }
}
