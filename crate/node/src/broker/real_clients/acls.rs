//! The three requests about ACLs, answered as by a Kafka that has no `authorizer.class.name`.

use kafka_protocol::messages::create_acls_response::AclCreationResult;
use kafka_protocol::messages::delete_acls_response::DeleteAclsFilterResult;
use kafka_protocol::messages::*;

use crate::KafkaError::SecurityDisabled;
use crate::message::text;

const WHY: &str = "Logarium has no authorizer, so every client may do everything.";

pub(super) fn refuse_describing() -> DescribeAclsResponse {
    DescribeAclsResponse::default().with_error_code(SecurityDisabled.code()).with_error_message(Some(text(WHY)))
}

pub(super) fn refuse_creating(request: &CreateAclsRequest) -> CreateAclsResponse {
    let refusal =
        AclCreationResult::default().with_error_code(SecurityDisabled.code()).with_error_message(Some(text(WHY)));
    CreateAclsResponse::default().with_results(vec![refusal; request.creations.len()])
}

pub(super) fn refuse_deleting(request: &DeleteAclsRequest) -> DeleteAclsResponse {
    let refusal =
        DeleteAclsFilterResult::default().with_error_code(SecurityDisabled.code()).with_error_message(Some(text(WHY)));
    DeleteAclsResponse::default().with_filter_results(vec![refusal; request.filters.len()])
}
