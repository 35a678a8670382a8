//! Messages are passed as values. This shows that each would survive Kafka's wire format.

use std::cell::RefCell;
use std::collections::BTreeSet;

use bytes::BytesMut;
use kafka_protocol::messages::*;
use kafka_protocol::protocol::{Decodable, Encodable};
use logarium_node::metadata::Image;
use logarium_node::{Request, Response, each_api};
use logarium_session::{Session, view};
use logarium_sim::world::{Message, Recorder};

thread_local! {
    static ANSWERED: RefCell<BTreeSet<&'static str>> = RefCell::default();
    /// The requests and responses that the page would list with fields.
    static SHOWN: RefCell<BTreeSet<(&'static str, bool)>> = RefCell::default();
}

fn round_trip<M: Encodable + Decodable + PartialEq + std::fmt::Debug>(message: &M, version: i16) {
    let mut bytes = BytesMut::new();
    message.encode(&mut bytes, version).unwrap_or_else(|error| panic!("{error}: {message:?}"));
    assert_eq!(M::decode(&mut bytes.freeze(), version).unwrap(), *message);
}

macro_rules! checkers {
    ($($api:ident $request:ident $response:ident $version:literal,)*) => {
        const APIS: &[&str] = &[$(stringify!($api)),*];

        fn on_request(request: &Request) {
            match request { $(Request::$api(request) => round_trip::<$request>(request, $version),)* }
        }

        fn on_response(response: &Response) {
            match response {
                $(Response::$api(response) => {
                    round_trip::<$response>(response, $version);
                    ANSWERED.with_borrow_mut(|seen| seen.insert(stringify!($api)));
                })*
            }
        }
    };
}
each_api!(checkers);

fn on_message(message: &Message) {
    match &message.response {
        Some(response) => on_response(response),
        None => on_request(&message.envelope.request),
    }
    // Every request has its client's id, which tells nothing of what it asks.
    let fields = view::message_fields(&Image::default(), message);
    if fields.iter().any(|(name, _)| *name != "client_id") {
        SHOWN.with_borrow_mut(|shown| shown.insert((message.envelope.request.api(), message.response.is_some())));
    }
}

/// No simulated client asks these. The tests of `wire` do, in every version.
const OF_REAL_CLIENTS: [&str; 18] = [
    "DescribeCluster",
    "OffsetForLeaderEpoch",
    "ListGroups",
    "DescribeGroups",
    "ConsumerGroupDescribe",
    "DescribeConfigs",
    "AlterConfigs",
    "ListPartitionReassignments",
    "AddOffsetsToTxn",
    "DescribeProducers",
    "DescribeTransactions",
    "ListTransactions",
    "OffsetDelete",
    "DescribeLogDirs",
    "DescribeQuorum",
    "DescribeAcls",
    "CreateAcls",
    "DeleteAcls",
];

#[test]
fn every_message_of_every_scenario_goes_through_the_codec_and_shows_fields() {
    for (_, script) in crate::scenario_files() {
        let mut session = Session::new(None);
        session.now.world.tap.hears_everything = true;
        session.now.world.recorder = Some(Recorder { on_message: Some(on_message), ..Recorder::default() });
        session.run(&script).unwrap();
    }
    let simulated = || APIS.iter().copied().filter(|api| !OF_REAL_CLIENTS.contains(api));
    assert_eq!(ANSWERED.take(), simulated().collect());
    assert_eq!(SHOWN.take(), simulated().flat_map(|api| [(api, false), (api, true)]).collect());
}
