//! Messages are passed as values. This shows that each would survive Kafka's wire format.

use std::cell::RefCell;
use std::collections::BTreeSet;

use bytes::BytesMut;
use kafka_protocol::messages::*;
use kafka_protocol::protocol::{Decodable, Encodable};
use logarium_node::{Request, Response, each_api};
use logarium_session::Session;
use logarium_sim::world::{Message, Recorder};

thread_local! {
    static ANSWERED: RefCell<BTreeSet<&'static str>> = RefCell::default();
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
}

/// No simulated client asks these. The tests of `wire` do, in every version.
const OF_REAL_CLIENTS: [&str; 9] = [
    "DescribeCluster",
    "OffsetForLeaderEpoch",
    "ListGroups",
    "DescribeGroups",
    "ConsumerGroupDescribe",
    "DeleteGroups",
    "DescribeConfigs",
    "AlterConfigs",
    "ListPartitionReassignments",
];

#[test]
fn every_message_of_every_scenario_goes_through_the_codec() {
    for (_, script) in crate::scenario_files() {
        let mut session = Session::new(None);
        session.now.world.tap.hears_everything = true;
        session.now.world.recorder = Some(Recorder { on_message: Some(on_message), ..Recorder::default() });
        session.run(&script).unwrap();
    }
    assert_eq!(ANSWERED.take(), APIS.iter().copied().filter(|api| !OF_REAL_CLIENTS.contains(api)).collect());
}
