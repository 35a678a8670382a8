//! What the page draws its picture and its motion from.

use logarium_node::TopicPartition;
use logarium_session::Session;
use logarium_session::view::{self, ClusterView, ViewOptions};

use crate::{run, state};

const ORDERS: &str = "topic create t assignment=1:2:3 segment.bytes=1KiB index.interval.bytes=150
    producer add p
    consumer add c topic=t auto.offset.reset=earliest
    produce t by=p count=10 size=10
    step 2s";

fn look(session: &Session, hops_since: Option<u64>) -> ClusterView {
    view::cluster(&session.now, &ViewOptions { window: 50, expands_all: true, hops_since, ..ViewOptions::default() })
}

fn t_0() -> TopicPartition {
    TopicPartition::parse("t-0").unwrap()
}

#[test]
fn a_record_goes_to_the_leader_then_to_the_followers_and_only_then_on() {
    let mut session = run(ORDERS);
    let serial = look(&session, None).next_serial;
    session.run("produce t by=p\nstep 10ms").unwrap();
    let hops = look(&session, Some(serial)).hops;
    let places = |kind: &str| Vec::from_iter((0..hops.len()).filter(|place| hops[*place].kind == kind));
    assert_eq!(["produce", "copy", "confirm", "ack", "deliver"].map(|kind| places(kind).len()), [1, 2, 2, 1, 1]);
    assert_eq!((&*hops[0].from, &*hops[0].to, hops[0].first, hops[0].end), ("p", "broker-1", 10, 11));
    assert!(places("confirm")[1] < places("ack")[0].min(places("deliver")[0]));
}

#[test]
fn links_are_the_open_connections_and_the_cuts() {
    let mut session = run(ORDERS);
    let link =
        |session: &Session, ends: [&str; 2]| look(session, None).links.into_iter().find(|link| link.ends == ends);
    assert_eq!(link(&session, ["broker-1", "p"]).unwrap().is_cut, [false, false]);
    assert!(link(&session, ["p", "c"]).is_none());
    session.run("cut broker-2 broker-1 one-way\nslow p network=1s\nkill c\nstep 2m").unwrap();
    assert_eq!(link(&session, ["broker-1", "broker-2"]).unwrap().is_cut, [false, true]);
    assert_eq!(link(&session, ["broker-1", "p"]).unwrap().delay_ms, 1000);
    assert!(link(&session, ["broker-1", "c"]).is_none());
}

#[test]
fn a_broker_that_is_starting_shows_the_records_on_its_disk() {
    let session = run(&format!("{ORDERS}\nkill broker-3\nstart broker-3"));
    let view = look(&session, None);
    let replica = view.topics[0].partitions[0].replicas.iter().find(|replica| replica.broker == "broker-3").unwrap();
    assert_eq!((replica.end, replica.cells.len()), (10, 10));
}

#[test]
fn the_index_leads_to_the_last_entry_that_is_not_above_the_offset() {
    let session = run(ORDERS);
    for offset in 0..10 {
        let lookup = view::index_lookup(session.world(), &t_0(), offset).unwrap();
        let entry = lookup.batches.iter().rfind(|batch| batch.is_indexed && batch.last <= offset);
        assert_eq!(lookup.scan_from, entry.map_or(0, |batch| batch.position));
        assert_eq!(lookup.found_at, lookup.batches[offset as usize].position);
        assert_eq!(lookup.batches.iter().filter(|batch| batch.is_indexed).count(), 4);
    }
    assert_eq!(view::index_lookup(session.world(), &t_0(), 99).unwrap().offset, 9);
}

#[test]
fn recovery_tells_what_was_cut_and_what_came_back() {
    let mut session = run(ORDERS);
    session
        .run("corrupt broker-2 t-0/00000000000000000000.log at=300\nkill broker-2\nstart broker-2\nstep 20s")
        .unwrap();
    let recovery = view::recovery(&session.now, "broker-2", &t_0()).unwrap();
    assert_eq!((recovery.cut_at, recovery.copied_to, recovery.leader_end), (3, 10, 10));
    assert!(view::recovery(&session.now, "broker-3", &t_0()).is_none());
}

#[test]
fn requests_are_listed_with_their_fields_and_listening_changes_no_byte() {
    let (mut quiet, mut heard) = (run(ORDERS), run(ORDERS));
    heard.now.world.tap.hears_everything = true;
    for session in [&mut quiet, &mut heard] {
        session.run("produce t by=p\nstep 5s exact").unwrap();
    }
    assert!(state(&quiet) == state(&heard));
    let messages = view::requests(&quiet.now, "p", "broker-1", false);
    assert_eq!((messages[0].api, messages[0].is_response), ("Produce", true));
    assert!(messages[0].fields.contains(&("base_offset", "10".into())));
    assert!(messages[1].fields.contains(&("acks", "-1".into())));
    let heartbeats = |session: &Session, with_keep_alives| {
        view::requests(&session.now, "broker-1", "", with_keep_alives)
            .iter()
            .filter(|each| each.api == "BrokerHeartbeat")
            .count()
    };
    assert_eq!((heartbeats(&quiet, true), heartbeats(&heard, false)), (0, 0));
    assert!(heartbeats(&heard, true) > 0);
}

#[test]
fn a_stretch_of_time_is_summed_up() {
    let mut session = run("topic create t replicas=3 segment.bytes=200 retention.ms=10m\nproduce t count=4 size=10");
    let (first_event, acked) = (session.world().next_entry_id, session.world().ledger.totals().acked);
    assert_eq!(view::changes(&session.now, first_event, acked), "No log, leader or group has changed.");
    session.run("produce t size=10\nstep 1h").unwrap();
    assert_eq!(
        view::changes(&session.now, first_event, acked),
        "1 record acknowledged, 2 segments rolled, 3 segments deleted."
    );
}

#[test]
fn only_a_client_can_be_removed_and_then_it_has_no_name() {
    let mut session = run(&format!("{ORDERS}\nremove c"));
    assert!(session.run("remove broker-1").is_err());
    assert!(session.run("start c").is_err());
    // The processes are numbered anew, and what was heard before is still told by name.
    session.run("restart all").unwrap();
    assert!(!view::requests(&session.now, "c", "", false).is_empty());
}
