//! The requests that only real clients and tools send. None can reach the page's engine, so that is built without these.

mod acls;
mod auto_creation;
mod describe;
mod describe_configs;
mod describe_producers;
mod log_dirs;

use std::rc::Rc;

use kafka_protocol::messages::{ConsumerGroupDescribeResponse, DescribeGroupsResponse, DescribeTransactionsResponse};

use super::Broker;
use crate::{Caller, Context, Request};

/// What a broker keeps for their sake.
#[derive(Clone, Default)]
pub(super) struct RealClients {
    parked_metadata: Vec<auto_creation::ParkedMetadata>,
    /// The latest that have not been created again.
    deleted_topics: Vec<Rc<str>>,
}

impl Broker {
    pub(super) fn on_real_clients_request(&mut self, ctx: &mut Context, caller: Caller, request: &Rc<Request>) {
        match &**request {
            Request::DescribeProducers(request) => ctx.reply(caller, self.describe_producers(request)),
            Request::ListTransactions(request) => ctx.reply(caller, self.transactions.list(request, ctx.now.calendar)),
            Request::DescribeTransactions(request) => {
                let states = request.transactional_ids.iter().map(|id| self.transactions.describe(&self.image, id));
                ctx.reply(caller, DescribeTransactionsResponse::default().with_transaction_states(states.collect()));
            }
            Request::DescribeCluster(_) => ctx.reply(caller, self.describe_cluster()),
            Request::OffsetForLeaderEpoch(request) => ctx.reply(caller, self.ends_of_epochs(request)),
            Request::ListPartitionReassignments(request) => ctx.reply(caller, self.list_reassignments(request)),
            Request::DescribeConfigs(request) => ctx.reply(caller, self.describe_configs(request)),
            Request::ListGroups(request) => ctx.reply(caller, self.groups.list(request)),
            Request::DescribeGroups(request) => {
                let groups = request.groups.iter().map(|id| self.groups.describe_classic(&self.image, id));
                ctx.reply(caller, DescribeGroupsResponse::default().with_groups(groups.collect()));
            }
            Request::ConsumerGroupDescribe(request) => {
                let groups = request.group_ids.iter().map(|id| self.groups.describe_consumer(&self.image, id));
                ctx.reply(caller, ConsumerGroupDescribeResponse::default().with_groups(groups.collect()));
            }
            Request::DescribeLogDirs(request) => ctx.reply(caller, self.describe_log_dirs(request)),
            Request::DescribeAcls(_) => ctx.reply(caller, acls::refuse_describing()),
            Request::CreateAcls(request) => ctx.reply(caller, acls::refuse_creating(request)),
            Request::DeleteAcls(request) => ctx.reply(caller, acls::refuse_deleting(request)),
            Request::AlterConfigs(_) | Request::DescribeQuorum(_) => {
                self.forwarding.push(ctx, Some(caller), request.clone())
            }
            other => self.on_group_request(ctx, caller, other),
        }
    }
}
