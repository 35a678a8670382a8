//! A record's parts as text and as JSON, the same in `dump` and in a command's result.

use logarium_log::Record;
use logarium_log::units::{Harmless, Literal};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HeaderView {
    pub key: String,
    pub value: Option<Data>,
}

impl HeaderView {
    pub fn all(record: &Record) -> Vec<Self> {
        record
            .headers
            .iter()
            .map(|header| Self { key: String::from_utf8_lossy(header.key).into(), value: header.value.map(Data::from) })
            .collect()
    }
}

/// A record's key, value and headers, as `produce` takes them.
pub fn record_line(record: &Record) -> String {
    let mut line = format!("key={} value={}", Literal(record.key), Literal(record.value));
    for header in &record.headers {
        line += &format!(" header.{}={}", Harmless(&String::from_utf8_lossy(header.key)), Literal(header.value));
    }
    line
}

/// Text as a string, and other bytes in base64.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(untagged)]
pub enum Data {
    Text(String),
    Bytes { base64: String },
}

impl From<&[u8]> for Data {
    fn from(bytes: &[u8]) -> Self {
        use base64::Engine;
        let encoded = |_| Self::Bytes { base64: base64::engine::general_purpose::STANDARD.encode(bytes) };
        String::from_utf8(bytes.into()).map_or_else(encoded, Self::Text)
    }
}
