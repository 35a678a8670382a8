//! A frame's header, going in and coming out.

use std::fmt::{self, Display};
use std::rc::Rc;

use bytes::{BufMut, Bytes};
use kafka_protocol::messages::{ApiKey, RequestHeader};
use kafka_protocol::protocol::{Decodable, Encodable};
use logarium_log::layout::Field;
use logarium_log::units::Size;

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

/// Why a frame gets no answer. Kafka too hangs up on what it cannot read.
pub enum Unreadable {
    NotKafka,
    UnknownApi(ApiKey),
    UnknownVersion(&'static Api, i16),
    TooLarge(ApiKey, usize),
    Malformed(ApiKey, i16),
}

impl Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotKafka => write!(f, "something that is not a Kafka request"),
            Self::UnknownApi(ApiKey::SaslHandshake) => {
                write!(f, "SaslHandshake. There is no SASL here, so use PLAINTEXT")
            }
            Self::UnknownApi(key) => write!(f, "{key:?}, which Logarium does not serve"),
            Self::UnknownVersion(Api { key, versions, .. }, version) => {
                write!(
                    f,
                    "version {version} of {key:?}. Versions {} to {} are served",
                    versions.start(),
                    versions.end()
                )
            }
            Self::TooLarge(key, limit) => write!(f, "a {key:?} request of more than {}", Size(*limit as u64)),
            Self::Malformed(key, version) => {
                write!(f, "version {version} of {key:?}, malformed or past a limit on its lists and strings")
            }
        }
    }
}

impl Frame {
    /// `bytes` is what follows the size. `layouts` has one for each of [`APIS`].
    pub fn read(bytes: Bytes, layouts: &[Vec<Field>]) -> Result<Self, Unreadable> {
        let [key, version] = [0, 2].map(|at| Some(i16::from_be_bytes(*bytes.get(at..)?.first_chunk()?)));
        let (key, version) = key.and_then(|key| ApiKey::try_from(key).ok()).zip(version).ok_or(Unreadable::NotKafka)?;
        let (api, layout) =
            APIS.iter().zip(layouts).find(|(api, _)| api.key == key).ok_or(Unreadable::UnknownApi(key))?;
        let limit = if key == ApiKey::Produce { MAX_FRAME_BYTES } else { MAX_PLAIN_FRAME_BYTES };
        if bytes.len() > limit {
            return Err(Unreadable::TooLarge(key, limit));
        }
        // A client asks for ApiVersions before it knows which versions there are.
        if key != ApiKey::ApiVersions && !api.versions.contains(&version) {
            return Err(Unreadable::UnknownVersion(api, version));
        }
        Self::guarded(bytes, api, layout, version).ok_or(Unreadable::Malformed(key, version))
    }

    fn guarded(mut bytes: Bytes, api: &'static Api, layout: &[Field], version: i16) -> Option<Self> {
        // Its body is never read, since its version may be unknown.
        let is_greeting = api.key == ApiKey::ApiVersions;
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
