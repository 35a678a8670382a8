//! A frame's header, going in and coming out.

use std::rc::Rc;

use bytes::{BufMut, Bytes};
use kafka_protocol::messages::{ApiKey, RequestHeader};
use kafka_protocol::protocol::{Decodable, Encodable};
use logarium_log::layout::Field;

use crate::api::{APIS, Api};
use crate::guard::{MAX_STRING_BYTES, Walk};

/// Kafka's `socket.request.max.bytes`. A request that carries no records has no need to be nearly so large.
pub const MAX_FRAME_BYTES: usize = 100 << 20;
const MAX_PLAIN_FRAME_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Header {
    pub key: ApiKey,
    pub version: i16,
    correlation_id: i32,
}

pub struct Frame {
    pub api: &'static Api,
    pub header: Header,
    pub client_id: Rc<str>,
    /// It is safe to decode.
    pub body: Bytes,
}

impl Frame {
    /// `bytes` is what follows the size. `layouts` has one for each of [`APIS`]. Kafka too hangs up on what it cannot read.
    pub fn read(mut bytes: Bytes, layouts: &[Vec<Field>]) -> Option<Self> {
        let [key, version] = [0, 2].map(|at| Some(i16::from_be_bytes(*bytes.get(at..)?.first_chunk()?)));
        let (api, layout) = APIS.iter().zip(layouts).find(|(api, _)| Some(api.key as i16) == key)?;
        // A client asks for ApiVersions before it knows which versions there are. That body is never read.
        let (is_greeting, version) = (api.key == ApiKey::ApiVersions, version?);
        let limit = if api.key == ApiKey::Produce { MAX_FRAME_BYTES } else { MAX_PLAIN_FRAME_BYTES };
        (bytes.len() <= limit && (is_greeting || api.versions.contains(&version))).then_some(())?;

        let header_version = if is_greeting { 1 } else { api.key.request_header_version(version) };
        let mut walk =
            Walk { rest: bytes.get(8..)?, version, is_flexible: header_version == 2, takes_tags: true, elements: 0 };
        let client_id_bytes = walk.classic_length(2).filter(|length| *length <= MAX_STRING_BYTES)?;
        walk.take(client_id_bytes)?;
        walk.tags()?;
        // Only followers tag a Fetch, and the decoder would not keep to the sizes that those tags claim.
        walk.takes_tags = api.key != ApiKey::Fetch;
        if !is_greeting {
            walk.fields(layout)?;
        }

        let RequestHeader { correlation_id, client_id, .. } = RequestHeader::decode(&mut bytes, header_version).ok()?;
        let client_id = client_id.as_deref().unwrap_or_default().into();
        Some(Self { api, header: Header { key: api.key, version, correlation_id }, client_id, body: bytes })
    }
}

impl Header {
    /// A whole frame, with its size.
    pub fn answer(&self, body: &impl Encodable) -> Option<Vec<u8>> {
        let tags: &[u8] = if self.key.response_header_version(self.version) == 1 { &[0] } else { &[] };
        let size = 4 + tags.len() + body.compute_size(self.version).ok()?;
        let mut frame = Vec::with_capacity(4 + size);
        frame.put_u32(size as u32);
        frame.put_i32(self.correlation_id);
        frame.put_slice(tags);
        body.encode(&mut frame, self.version).ok().map(|()| frame)
    }
}
