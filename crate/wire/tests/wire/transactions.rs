//! What no simulated producer does: the older protocol, retries by hand, and running out of epochs.

use kafka_protocol::messages::add_partitions_to_txn_request::AddPartitionsToTxnTopic;
use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use kafka_protocol::messages::*;
use kafka_protocol::protocol::Request;
use logarium_log::{BatchBuilder, ProducerStamp, Record};
use logarium_node::KafkaError::{self, *};
use logarium_node::message::{check, text};
use logarium_session::Session;
use logarium_wire::Server;

use crate::clients::{ask, run};

struct Client {
    server: Server,
    id: i64,
    epoch: i16,
}

impl Client {
    fn new() -> Self {
        Self::after("cluster brokers=1 controllers=1\ntopic create t\nproducer add first transactional.id=x")
    }

    /// Broker 1 must lead `t` and coordinate `x`.
    fn after(script: &str) -> Self {
        let mut session = Session::new(None);
        session.run(script).unwrap();
        let mut server = Server::new(session, 0, None);
        server.advertise("host".into(), vec![1]);
        let mut client = Self { server, id: -1, epoch: -1 };
        client.init().unwrap();
        client
    }

    fn ask<R: Request>(&mut self, version: i16, request: R) -> R::Response {
        ask(&mut self.server, "me", 1, version, &request).unwrap()
    }

    fn init(&mut self) -> Result<(), KafkaError> {
        let request = InitProducerIdRequest::default().with_transactional_id(Some(text("x")));
        let response = self.ask(4, request.with_transaction_timeout_ms(60_000));
        check(response.error_code).map(|()| (self.id, self.epoch) = (response.producer_id.0, response.producer_epoch))
    }

    fn add_partition(&mut self) -> Result<(), KafkaError> {
        self.add_partition_of("t")
    }

    fn add_partition_of(&mut self, topic: &str) -> Result<(), KafkaError> {
        let topic = AddPartitionsToTxnTopic::default().with_name(text(topic)).with_partitions(vec![0]);
        let request = AddPartitionsToTxnRequest::default()
            .with_v3_and_below_transactional_id(text("x"))
            .with_v3_and_below_producer_id(self.id.into())
            .with_v3_and_below_producer_epoch(self.epoch)
            .with_v3_and_below_topics(vec![topic]);
        check(self.ask(3, request).results_by_topic_v3_and_below[0].results_by_partition[0].partition_error_code)
    }

    fn add_offsets(&mut self) -> Result<(), KafkaError> {
        let request = AddOffsetsToTxnRequest::default()
            .with_transactional_id(text("x"))
            .with_producer_id(self.id.into())
            .with_producer_epoch(self.epoch);
        check(self.ask(3, request.with_group_id(text("g"))).error_code)
    }

    fn produce(&mut self, version: i16, base_sequence: i32) -> Result<(), KafkaError> {
        let mut batch = BatchBuilder::default();
        batch.push(&Record::default());
        let bytes = batch.build_transactional(ProducerStamp { id: self.id, epoch: self.epoch, base_sequence });
        let data = PartitionProduceData::default().with_records(Some(bytes.into()));
        let topic = TopicProduceData::default().with_name(text("t")).with_partition_data(vec![data]);
        let request = ProduceRequest::default().with_acks(-1).with_timeout_ms(1000).with_topic_data(vec![topic]);
        let response = self.ask(version, request.with_transactional_id(Some(text("x"))));
        check(response.responses[0].partition_responses[0].error_code)
    }

    /// The id and epoch in the answer.
    fn end(&mut self, version: i16, commits: bool) -> Result<(i64, i16), KafkaError> {
        let request = EndTxnRequest::default()
            .with_transactional_id(text("x"))
            .with_producer_id(self.id.into())
            .with_producer_epoch(self.epoch);
        let response = self.ask(version, request.with_committed(commits));
        run(&mut self.server, "step 20ms");
        check(response.error_code).map(|()| (response.producer_id.0, response.producer_epoch))
    }
}

#[test]
fn under_the_older_protocol_the_producer_adds_its_partitions_and_keeps_its_epoch() {
    let mut client = Client::new();
    assert_eq!(client.produce(9, 0), Err(InvalidTxnState));
    assert_eq!(client.produce(11, 0), Err(TransactionAbortable));
    for (sequence, commits) in [(0, true), (1, false)] {
        client.add_partition().unwrap();
        client.produce(9, sequence).unwrap();
        client.end(3, commits).unwrap();
        assert!(client.end(3, commits).is_ok());
        assert_eq!(client.end(3, !commits), Err(InvalidTxnState));
    }
    let checks = "expect transaction x state=CompleteAbort epoch=1
        expect record t-0 1 control=commit
        expect record t-0 2 aborted=true
        expect partition t-0 last-stable=4";
    run(&mut client.server, checks);
}

#[test]
fn a_fenced_producer_is_told_so_in_the_words_of_its_version() {
    let mut client = Client::new();
    client.add_partition().unwrap();
    assert_eq!(client.init(), Err(ConcurrentTransactions));
    assert_eq!(client.end(3, true), Err(ProducerFenced));
    assert_eq!(client.end(1, true), Err(InvalidProducerEpoch));
    assert_eq!(client.produce(9, 0), Err(InvalidProducerEpoch));
}

#[test]
fn without_verification_a_stray_batch_hangs_its_partition() {
    let mut client = Client::new();
    run(&mut client.server, "cluster alter transaction.partition.verification.enable=false\nstep 1s");
    client.produce(9, 0).unwrap();
    run(&mut client.server, "step 20m\nexpect partition t-0 last-stable=0 high-watermark=1");
}

#[test]
fn a_producer_whose_epochs_run_out_goes_on_under_a_new_id() {
    let mut client = Client::new();
    while client.epoch < i16::MAX - 1 {
        client.init().unwrap();
    }
    client.produce(12, 0).unwrap();
    let next = client.end(5, true).unwrap();
    assert_eq!(next, (client.id + 1, 0));
    assert_eq!(client.end(5, true), Ok(next));
    (client.id, client.epoch) = next;
    client.produce(12, 0).unwrap();
    client.end(5, true).unwrap();
    run(&mut client.server, "expect partition t-0 last-stable=4 records=2");
}

#[test]
fn while_a_marker_waits_every_request_is_told_to_come_again() {
    let mut client = Client::after(
        "cluster brokers=2 controllers=1 transaction.state.log.min.isr=1
        topic create t assignment=1:2 min.insync.replicas=2
        producer add first transactional.id=x
        stop broker-2
        start broker-2
        step 20s",
    );
    client.produce(12, 0).unwrap();
    run(&mut client.server, "stop broker-2");
    let next = client.end(5, true).unwrap();
    run(&mut client.server, "expect transaction x state=PrepareCommit");
    assert_eq!(client.end(5, false), Err(ConcurrentTransactions));
    assert_eq!(client.add_partition(), Err(ConcurrentTransactions));
    // The producer gives up its next transaction. To call it fenced would be the end of it.
    (client.id, client.epoch) = next;
    assert_eq!(client.end(5, false), Err(ConcurrentTransactions));
    run(&mut client.server, "start broker-2\nstep 20s exact");
    assert_eq!(client.end(5, false), Ok((client.id, client.epoch + 1)));
}

#[test]
fn offsets_can_be_added_before_any_group_has_a_coordinator() {
    let mut client = Client::new();
    client.add_offsets().unwrap();
    run(&mut client.server, "expect transaction x state=Ongoing partitions=1");
    client.end(3, false).unwrap();
    run(&mut client.server, "expect transaction x state=CompleteAbort");
}

#[test]
fn a_client_cannot_add_an_internal_partition_or_leave_out_its_sequence() {
    let mut client = Client::new();
    assert_eq!(client.add_partition_of("__transaction_state"), Err(TopicAuthorizationFailed));
    assert_eq!(client.add_partition_of("unknown"), Err(UnknownTopicOrPartition));
    run(&mut client.server, "expect transaction x state=Empty");
    assert_eq!(client.produce(12, -1), Err(InvalidRecord));
}
