//! ApiVersions. The broker gives the cluster's features, and `wire` adds the versions that it can decode.

use kafka_protocol::messages::ApiVersionsResponse;
use kafka_protocol::messages::api_versions_response::{FinalizedFeatureKey, SupportedFeatureKey};

use super::Broker;
use crate::message::text;
use crate::transaction::TransactionVersion;

impl Broker {
    /// A producer speaks transaction version 2 only if it finds that level here, and `group.version` 1 is the consumer
    /// protocol. Kafka reads those from the metadata log. Here they are fixed, so that a cluster that was saved without
    /// them needs no upgrade.
    pub(super) fn api_versions(&self) -> ApiVersionsResponse {
        let recorded = self.image.features.iter().map(|(name, level)| (name.as_str(), *level));
        let mut response = ApiVersionsResponse::default().with_finalized_features_epoch(self.raft.store.applied - 1);
        let fixed = [("group.version", 1), ("transaction.version", TransactionVersion::Two as i16)];
        for (name, level) in recorded.chain(fixed) {
            let supported = SupportedFeatureKey::default().with_name(text(name));
            response.supported_features.push(supported.with_min_version(level).with_max_version(level));
            let finalized = FinalizedFeatureKey::default().with_name(text(name));
            response.finalized_features.push(finalized.with_min_version_level(level).with_max_version_level(level));
        }
        response
    }
}
