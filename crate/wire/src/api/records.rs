//! Reading records.

use kafka_protocol::messages::FetchRequest;
use logarium_node::KafkaError;
use logarium_node::broker::FETCH_BY_ID;

use super::{Call, Next, relay};

/// The broker's `fetch.max.bytes`.
const MAX_FETCH_BYTES: i32 = 55 << 20;
/// A fetch stays parked even if its client has gone, so it must not wait for days.
const MAX_FETCH_WAIT_MS: i32 = 60_000;

pub(super) fn fetch(_: &mut Call, mut request: FetchRequest) -> Next {
    request.max_bytes = request.max_bytes.min(MAX_FETCH_BYTES);
    request.max_wait_ms = request.max_wait_ms.min(MAX_FETCH_WAIT_MS);
    relay(request, |call, response| {
        // A client that knows no topic ids does not know their error either.
        for partition in response.responses.iter_mut().flat_map(|topic| &mut topic.partitions) {
            if call.header.version < FETCH_BY_ID && partition.error_code == KafkaError::UnknownTopicId.code() {
                partition.error_code = KafkaError::UnknownTopicOrPartition.code();
            }
        }
    })
}
