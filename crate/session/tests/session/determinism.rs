use logarium_session::Session;
use logarium_session::session::Position;

use crate::{run, state};

const BUSY: &str = "
    topic create t partitions=3 replicas=3 segment.bytes=600 retention.ms=20m
    consumer add a topic=t group=g auto.offset.reset=earliest process=7ms
    consumer add b topic=t group=g auto.offset.reset=earliest
    produce t count=200 every=13s keys=5 wait=false
    step 1m
    power-off leader:t-0";

#[test]
fn a_cloned_world_replays_identically() {
    let mut first = run(BUSY);
    let mut second = Session::new(None);
    second.now = first.now.clone();
    for session in [&mut first, &mut second] {
        session.run("step 20s\nkill leader:quorum\nstart broker-1\nkill a\nstep 1h").unwrap();
    }
    assert!(state(&first) == state(&second));
    assert_eq!(first.now.history.since(0, true, usize::MAX), second.now.history.since(0, true, usize::MAX));
}

#[test]
fn two_steps_equal_one_step_of_their_sum() {
    let whole = run(&format!("{BUSY}\nstep 3600000ms"));
    for first in [1, 4999, 9013, 52_001, 600_000, 3_599_999] {
        let parts = run(&format!("{BUSY}\nstep {first}ms\nstep {}ms", 3_600_000 - first));
        assert!(state(&whole) == state(&parts), "parted at {first}");
    }
}

#[test]
fn the_size_of_a_slice_of_work_changes_nothing() {
    let (whole, mut past) = (run(BUSY), run(BUSY));
    let earlier = Position { at: whole.world().now.calendar - 30_000, acts: usize::MAX };
    past.seek(earlier);
    assert!(past.resume(u64::MAX).done);
    for budget in [1, 2, 7] {
        let mut sliced = Session::new(None);
        sliced.submit(BUSY, false).unwrap();
        assert!((0..100_000).any(|_| sliced.resume(budget).done), "slices of {budget} get nowhere");
        assert!(state(&sliced) == state(&whole));
        sliced.seek(earlier);
        assert!((0..100_000).any(|_| sliced.resume(budget).done), "a replay in slices of {budget} gets nowhere");
        assert!(state(&sliced) == state(&past));
    }
}

#[test]
fn the_recorded_script_leads_to_the_same_world() {
    let first = run(&format!("{BUSY}\nstep 1s\nmark m\nkill b\nrewind m\nstep 2s\nshow ledger\nstep 3m"));
    assert!(state(&first) == state(&run(&first.script())));
}

#[test]
fn another_seed_gives_other_bytes() {
    let mut other = Session::new(Some(2));
    other.run(BUSY).unwrap();
    assert!(other.world().save().files != run(BUSY).world().save().files);
}

#[test]
fn a_saved_world_comes_back_working() {
    let before = run(&format!("{BUSY}\nstep 1m"));
    let mut after = Session::restore(&before.world().save()).unwrap();
    assert!(after.resume(u64::MAX).done);
    after.run("expect node broker-1 state=down\nstep 1h\nexpect group g state=Stable lag=0").unwrap();
    after.run("expect ledger lost=0 duplicated=0 redelivered=0 skipped=0 acked>=199").unwrap();
}

#[test]
fn a_seed_from_outside_becomes_part_of_the_script() {
    for script in [BUSY, "cluster seed=9 brokers=2\ntopic create t"] {
        let mut first = Session::new(Some(5));
        first.run(script).unwrap();
        assert!(first.script().starts_with("cluster seed=5"));
        assert!(state(&first) == state(&run(&first.script())));
    }
}
