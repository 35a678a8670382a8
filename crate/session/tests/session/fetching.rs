//! Fetch sessions and resting fetches make work follow what has changed. Neither may change what happens.

use logarium_node::{Request, Response};
use logarium_session::Session;
use logarium_sim::world::Message;

use crate::run;

/// The messages of a short script, keep-alives included.
fn messages_of(session: &mut Session, script: &str) -> Vec<Message> {
    session.now.world.tap.hears_everything = true;
    let first = session.now.history.traffic.next_serial;
    session.run(script).unwrap();
    let traffic = &session.now.history.traffic;
    let messages: Vec<_> = traffic.since(first).iter().map(|heard| heard.message.clone()).collect();
    assert_eq!(messages.len() as u64, traffic.next_serial - first, "some have been forgotten");
    messages
}

/// How many partitions the fetches from brokers and their answers name.
fn partitions_named(session: &Session, messages: &[Message]) -> usize {
    let is_broker = |pid: usize| session.world().processes[pid].broker().is_some();
    let named = |message: &Message| match (&*message.envelope.request, &message.response) {
        (_, Some(Response::Fetch(fetch))) if is_broker(message.from) => {
            fetch.responses.iter().map(|topic| topic.partitions.len()).sum()
        }
        (Request::Fetch(fetch), None) if is_broker(message.to) => {
            fetch.topics.iter().map(|topic| topic.partitions.len()).sum()
        }
        _ => 0,
    };
    messages.iter().map(named).sum()
}

fn cluster(partitions: usize, consumers: usize) -> Session {
    let consumers: String =
        (0..consumers).map(|n| format!("consumer add c{n} topic=t group=g enable.auto.commit=false\n")).collect();
    run(&format!("topic create t partitions={partitions} replicas=3\n{consumers}produce t key=k\nstep 2m"))
}

#[test]
fn an_idle_fetch_names_no_partition() {
    let mut session = cluster(30, 2);
    let messages = messages_of(&mut session, "step 2s exact");
    let is_incremental = |message: &&Message| matches!((&*message.envelope.request, &message.response), (Request::Fetch(fetch), None) if fetch.session_epoch > 0);
    // Each of the three brokers and two consumers fetches from each other broker, every half second.
    assert!(messages.iter().filter(is_incremental).count() >= 3 * (3 * 2 + 2 * 3));
    assert_eq!(partitions_named(&session, &messages), 0);
}

#[test]
fn a_lone_record_takes_as_many_messages_among_ten_times_the_partitions_and_consumers() {
    let cost = |partitions, consumers| {
        let mut session = cluster(partitions, consumers);
        session.run("produce t key=k count=forever every=1s\nstep 2m").unwrap();
        let messages = messages_of(&mut session, "step 5s");
        (messages.len(), partitions_named(&session, &messages))
    };
    let (small, large) = (cost(12, 2), cost(120, 20));
    assert!(small.1 > 0 && large.0 < small.0 * 5 / 4 && large.1 < small.1 * 5 / 4, "{small:?} and {large:?}");
}

/// Records to `busy` keep the liveness clock going, so the fetches of `quiet` have rested for longer than any timeout.
fn after_a_long_rest() -> Session {
    run("cluster brokers=5
        topic create busy assignment=4:5
        topic create quiet assignment=1:2:3
        consumer add c topic=quiet auto.offset.reset=earliest
        produce quiet count=3
        produce busy count=forever every=20ms
        step 3m")
}

#[test]
fn a_follower_whose_fetch_has_rested_still_has_the_whole_of_replica_lag_time() {
    for fault in ["freeze broker-2", "stall broker-2 quiet-0", "cut broker-1 broker-2"] {
        let mut session = after_a_long_rest();
        // Otherwise the frozen one would be fenced first.
        let script = format!(
            "cluster alter broker.session.timeout.ms=5m
            step 8m
            {fault}
            produce quiet wait=false
            step 29s
            expect partition quiet-0 isr=1,2,3
            step 17s
            expect partition quiet-0 isr=1,3"
        );
        session.run(&script).unwrap_or_else(|failure| panic!("{fault}: {}", failure.message));
    }
}

#[test]
fn a_fetch_that_has_rested_times_out_as_long_after_a_fault_as_any_other() {
    let mut session = after_a_long_rest();
    session.run("freeze broker-1").unwrap();
    let mut error_after = |step| {
        session.run(step).unwrap();
        let consumer = session.world().processes.iter().find_map(|process| process.consumer()).unwrap();
        consumer.client.poll_error().is_some()
    };
    assert_eq!([error_after("step 29400ms"), error_after("step 620ms")].map(usize::from), [0, 1]);
}

#[test]
fn a_seek_does_not_wait_for_a_resting_fetch() {
    for mut session in [
        after_a_long_rest(),
        run(
            "topic create quiet\nconsumer add c topic=quiet auto.offset.reset=earliest\nproduce quiet count=3\nstep 1h",
        ),
    ] {
        session.run("seek c quiet-0 0\nstep 600ms\nexpect consumer c received=6").unwrap();
    }
}

#[test]
fn a_follower_learns_the_high_watermark_when_its_fetch_has_waited_even_in_a_jump() {
    run("topic create t assignment=1:2
        produce t
        step 1h
        produce t
        step 450ms
        expect partition t-0 on=broker-2 high-watermark=1
        step 100ms
        expect partition t-0 on=broker-2 high-watermark=2");
}
