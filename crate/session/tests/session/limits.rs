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
