use std::cell::Cell;

use logarium_session::{Session, memory};
use logarium_sim::MAX_STORED_BYTES;
use logarium_sim::world::Replayability;

use crate::{run, state};

fn refusal(session: &mut Session, script: &str) -> String {
    session.run(script).unwrap_err().message
}

#[test]
fn at_the_limit_of_the_disks_records_are_refused_and_room_can_be_made() {
    let mut session = run("cluster brokers=8\ntopic create t replicas=8 retention.ms=1h\ntopic create other
        produce t count=forever size=900KiB every=1s");
    // A lone step is not undone, so it ends just past the limit.
    assert!(refusal(&mut session, "step 10m").contains("1 GiB"));
    assert!(session.world().stored_bytes() > MAX_STORED_BYTES);
    session.run("cancel default all\nmark full").unwrap();
    assert!(refusal(&mut session, "produce other").contains("1 GiB"));

    let mut reloaded = Session::restore(&session.save()).unwrap();
    assert!(reloaded.resume(u64::MAX).failure.is_none());
    reloaded.run("fetch t-0 offset=0\ntopic delete t\nstep 1s\nproduce other").unwrap();
    session.run("step 2h\nproduce other\nexpect topic t records=0").unwrap();
}

#[test]
fn a_cluster_with_all_its_partitions_still_gets_coordinators() {
    let mut session = run("cluster brokers=1\ntopic create t partitions=1999
        consumer add c topic=t group=g
        step 10s
        topic create last
        producer add p transactional.id=x
        begin p\nproduce last by=p\ncommit p
        expect last error=NONE
        expect consumer c partitions=1999");
    for script in ["topic create more", "topic alter last partitions=2"] {
        let answer = session.run(script).unwrap().remove(0).text;
        assert_eq!(answer, "POLICY_VIOLATION: A cluster holds at most 2000 partitions.");
    }
}

#[test]
fn an_internal_topic_that_is_set_past_the_limit_is_named() {
    let mut session =
        run("cluster brokers=1 offsets.topic.num.partitions=2001 transaction.state.log.num.partitions=2001
        topic create t
        consumer add c topic=t group=g
        producer add p transactional.id=x
        step 10s");
    for (question, topic) in [("why consumer c", "__consumer_offsets"), ("why transaction x", "__transaction_state")] {
        let answer = session.run(question).unwrap().remove(0).text;
        assert!(answer.contains(&format!("{topic} cannot be created with 2001 partitions")), "{answer}");
    }
}

thread_local! {
    static IN_USE: Cell<u64> = const { Cell::new(0) };
}

#[test]
fn a_script_that_would_fill_the_memory_is_refused_and_undone() {
    let mut session = run("topic create t\nproduce t count=3");
    let before = state(&session);
    // Each look finds a little more, as when clients' buffers fill.
    IN_USE.set(2900 << 20);
    memory::set_meter(|| IN_USE.replace(IN_USE.get() + (1 << 20)));
    assert!(refusal(&mut session, "produce t count=5000 every=1s").contains("3 GiB of memory"));
    assert!(state(&session) == before && session.world().replayability == Replayability::Exact);
}
