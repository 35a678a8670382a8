//! Putting a leader's proposals for the ISR to the controller. Kafka's counterpart is `AlterPartitionManager`.

use kafka_protocol::messages::{AlterPartitionRequest, alter_partition_request, alter_partition_response};

use super::isr::IsrMember;
use super::{Broker, Leadership, Replica, ReplicaRole};
use crate::message::{by_topic, check};
use crate::{Context, KafkaError, Lane, Response};

const RETRY_BACKOFF_MS: i64 = 50;

impl Broker {
    pub(super) fn send_isr_proposals(&mut self, ctx: &mut Context) {
        use alter_partition_request::{BrokerState, PartitionData, TopicData};
        let (Some(controller), Some(broker_epoch)) = (self.raft.leader(), self.lifecycle.epoch) else { return };
        let partitions = self.replicas.awake().filter_map(|replica| {
            let leadership = replica.leadership()?;
            let members = replica.proposal()?.members.iter();
            let member = |member: &IsrMember| {
                BrokerState::default().with_broker_id(member.id.into()).with_broker_epoch(member.broker_epoch)
            };
            let partition = PartitionData::default()
                .with_partition_index(replica.name.partition)
                .with_leader_epoch(replica.leader_epoch)
                .with_partition_epoch(leadership.partition_epoch)
                .with_new_isr_with_epochs(members.map(member).collect());
            Some((replica.topic_id, partition))
        });
        let topics: Vec<_> = by_topic(partitions)
            .map(|(id, list)| TopicData::default().with_topic_id(id).with_partitions(list))
            .collect();
        if !topics.is_empty() && self.alter_partition_gate.enter(ctx) {
            let request =
                AlterPartitionRequest::default().with_broker_id(self.id.into()).with_broker_epoch(broker_epoch);
            ctx.send(
                controller,
                Lane::AlterPartition,
                request.with_topics(topics),
                self.settings.broker.session_timeout_ms,
            );
        }
    }

    pub(super) fn on_alter_partition_response(
        &mut self,
        ctx: &mut Context,
        request: &AlterPartitionRequest,
        response: Option<Response>,
    ) {
        let topics = if let Some(Response::AlterPartition(response)) = response { response.topics } else { Vec::new() };
        self.alter_partition_gate.leave(ctx, RETRY_BACKOFF_MS);
        for (topic, answers) in request.topics.iter().zip(topics) {
            for (asked, answer) in topic.partitions.iter().zip(answers.partitions) {
                let name = self.image.name(topic.topic_id, asked.partition_index);
                if let Some(Replica { role: ReplicaRole::Leader(leadership), .. }) =
                    name.and_then(|name| self.replicas.get_mut(&name))
                    && leadership.partition_epoch == asked.partition_epoch
                {
                    leadership.on_answer(answer);
                }
            }
        }
    }
}

impl Leadership {
    fn on_answer(&mut self, answer: alter_partition_response::PartitionData) {
        match check(answer.error_code) {
            Ok(()) => {
                self.proposal = None;
                self.commit(answer.partition_epoch, answer.isr.into_iter().map(Into::into).collect());
            }
            // Only this error proves that no earlier attempt was committed, so the old ISR can be trusted again.
            Err(KafkaError::IneligibleReplica) => self.proposal = None,
            // The proposal stays, and is sent again.
            Err(KafkaError::NotController) => {}
            // An earlier attempt may have been committed. Keep the maximal ISR until the metadata log tells.
            Err(_) => {
                if let Some(proposal) = &mut self.proposal {
                    proposal.superseded = true;
                }
            }
        }
    }
}
