use logarium_session::Session;
use logarium_session::session::{Position, timeline};

use crate::{run, state};

const SCRIPT: &str = "
    topic create t partitions=2 replicas=3 segment.bytes=600 retention.ms=5m
    consumer add a topic=t group=g auto.offset.reset=earliest process=7ms
    produce t count=60 every=7s keys=5
    kill controller-1
    kill controller-2
    topic create late
    start controller-1
    power-off leader:t-0
    step 20s
    step next
    restart all
    within 3s produce t count=100 every=1s
    stop a
    step 20m";

fn seek(session: &mut Session, at: i64, acts: usize) {
    session.seek(Position { at, acts });
    while !session.resume(500).done {}
}

#[test]
fn seeking_gives_exactly_the_state_of_the_first_pass() {
    let (mut session, mut passed) = (Session::new(None), Vec::new());
    session.submit(SCRIPT, false).unwrap();
    while !session.resume(151).done {
        passed.push((session.world().now.calendar, state(&session), session.world().next_entry_id));
    }
    // Where a command ends, the millisecond is not over yet.
    passed.retain(|(at, ..)| session.world().script.iter().all(|act| act.until != *at) && *at > session.earliest().at);
    let (present, revision, saved) = (state(&session), session.revision, session.save());
    assert!(passed.len() > 40);
    for index in (0..passed.len()).map(|turn| turn * 31 % passed.len()).take(40) {
        let (at, first_pass, events) = &passed[index];
        seek(&mut session, *at, usize::MAX);
        assert!(state(&session) == *first_pass && session.world().next_entry_id == *events, "at {at}");
    }
    assert!(session.revision == revision && session.save() == saved);
    seek(&mut session, i64::MAX, usize::MAX);
    assert!(!session.is_in_past() && state(&session) == present);
}

#[test]
fn acting_at_any_stop_starts_a_future_whose_script_leads_there() {
    let mut session = run(SCRIPT);
    let (present, stops) = (state(&session), timeline(&session).stops);
    for stop in stops.iter().rev().skip(1).step_by(4) {
        seek(&mut session, stop.at, stop.acts);
        let view = timeline(&session);
        assert!(view.is_at_stop && view.stops[view.index].text == stop.text, "{}", stop.text);
        session.run("show quorum").unwrap();
        assert!(session.run("fetch nothing-0 offset=0").is_err() && session.is_in_past());
        session.run("freeze broker-3\nstep 12s").unwrap();
        assert!(state(&session) == state(&run(&session.script())), "{}", session.script());
        session.return_to_future(session.futures().last().unwrap().id);
        while !session.resume(500).done {}
        assert!(state(&session) == present);
    }
}

#[test]
fn a_cancelled_or_reloaded_run_still_has_its_script() {
    let mut session = Session::new(None);
    session.submit("topic create t\nproduce t count=5000", false).unwrap();
    session.resume(3000);
    let mut reloaded = Session::restore(&session.save()).unwrap();
    reloaded.resume(u64::MAX);
    session.cancel();
    for session in [&mut session, &mut reloaded] {
        session.run("step 1s").unwrap();
        assert!(
            session.script().contains("within") && state(session) == state(&run(&session.script())),
            "{}",
            session.script()
        );
    }
    assert!(session.run("expect topic t records>100 records<1000\nexpect producer default pending=0").is_ok());
    let start = reloaded.earliest();
    seek(&mut reloaded, start.at, start.acts);
    assert!(reloaded.world().has_cluster() && reloaded.world().metadata.topics.is_empty());
}

#[test]
fn a_fault_is_a_fault_however_it_is_written() {
    let stops = timeline(&run("KILL broker-1\nstep 1s\nwithin 1s stop broker-2\nstep 1s\nheal")).stops;
    assert_eq!(stops.iter().filter(|stop| stop.kind == "fault").count(), 2);
}

#[test]
fn a_mark_needs_no_cluster() {
    let session = run("mark blank\ncluster brokers=1\nrewind blank\ncluster brokers=2");
    assert_eq!(session.script(), "cluster brokers=2");
}
