use logarium_node::Random;
use logarium_session::session::{Position, SNAPSHOT_BUDGET_BYTES, timeline};
use logarium_session::{Session, memory};
use logarium_sim::world::Replayability;

use crate::{run, state};

fn finish(session: &mut Session) {
    while !session.resume(300).done {}
}

/// No snapshot fits, so whatever is gone back to has to be replayed.
fn leave_no_room() {
    memory::set_meter(|| 4 * SNAPSHOT_BUDGET_BYTES);
}

fn texts(session: &Session) -> Vec<&str> {
    session.futures().iter().map(|future| future.summary.text.as_str()).collect()
}

#[test]
fn a_future_in_which_only_time_passed_is_kept_like_any_other() {
    let mut session = run("topic create t\nmark here\ntopic create mine");
    for minutes in 1..6 {
        session.run(&format!("rewind here\nstep {minutes}m")).unwrap();
    }
    let idle = (1..5).map(|minutes| format!("topic create t, then {minutes}m passed"));
    assert_eq!(texts(&session), ["topic create mine".to_string()].into_iter().chain(idle).collect::<Vec<_>>());
}

#[test]
fn a_rewind_says_when_the_next_will_cost_a_future() {
    let mut session = run("cluster brokers=1 controllers=1\nmark here");
    let mut rewind = |ms: u32| session.run(&format!("step {ms}ms\nrewind here")).unwrap().remove(1).text;
    assert!((1..200).all(|ms| !rewind(ms).contains("oldest")));
    assert!(rewind(200).contains("takes the place of the oldest"));
    rewind(201);
    assert!(session.futures().len() == 200 && texts(&session)[0].ends_with("2ms passed"));
}

#[test]
fn a_script_of_its_own_cluster_leaves_a_future_unless_it_is_refused() {
    let mut session = run("topic create old\nproduce old count=3");
    let before = state(&session);
    session.submit_afresh("cluster brokers=1\ntopic create t\nkill broker-1\nstep 1m\nkill leader:t-0", false).unwrap();
    let failure = std::iter::repeat_with(|| session.resume(300)).find(|progress| progress.done).unwrap().failure;
    assert_eq!(failure.map(|failure| failure.line), Some(5));
    assert!(state(&session) == before && session.futures().is_empty());

    assert!(session.submit_afresh("cluster\nproduce old", false).is_err(), "the new cluster has no such topic");
    session.submit_afresh("cluster brokers=1", false).unwrap();
    finish(&mut session);
    assert_eq!((session.script().as_str(), texts(&session)), ("cluster brokers=1", vec!["produce old count=3"]));
    let mut future = session.open_future(session.futures()[0].id).unwrap();
    finish(&mut future);
    assert!(state(&future) == before);
}

/// Everything that a person sees after each of a seed's random moves.
fn wander(seed: u64) -> Vec<impl PartialEq> {
    const SCRIPTS: [&str; 9] = [
        "produce t count=20 every=3s keys=4",
        "within 2s produce t count=9 every=1s",
        "step 4m",
        "kill broker-2\nstep 15s\nstart broker-2",
        "restart all",
        "mark a",
        "rewind a",
        "step 1s\nmark a\nrewind b\nstep 1s\nfetch t-7 offset=0",
        "rewind b\nproduce t",
    ];
    let mut random = Random::new(seed, "wander");
    let mut session = run("topic create t partitions=2 replicas=3 segment.bytes=600 retention.ms=5m
        consumer add c topic=t group=g\nmark a\nmark b");
    let mut seen = Vec::new();
    for _ in 0..25 {
        let mut failure = None;
        match random.below(5) {
            0 => {
                let stop = random.pick(&timeline(&session).stops).unwrap().clone();
                session.seek(Position { at: stop.at, acts: stop.acts });
            }
            1 => session.return_to_future(random.pick(session.futures()).map_or(0, |future| future.id)),
            _ => failure = session.run(random.pick(&SCRIPTS).unwrap()).err().map(|failure| failure.message),
        }
        finish(&mut session);
        let futures = texts(&session).join("\n");
        seen.push((state(&session), session.script(), session.position(), futures, failure));
    }
    seen
}

#[test]
fn marks_futures_and_undoing_come_out_the_same_without_any_snapshot() {
    let with_snapshots: Vec<_> = (0..8).map(wander).collect();
    leave_no_room();
    for (seed, expected) in (0..).zip(with_snapshots) {
        assert!(wander(seed) == expected, "seed {seed}");
    }
}

#[test]
fn cancelling_a_rewind_that_has_to_replay_changes_nothing() {
    leave_no_room();
    let mut session = run("topic create t\nproduce t count=200 every=1s\nmark here\nproduce t");
    let before = state(&session);
    session.submit("rewind here", false).unwrap();
    assert!(!session.resume(100).done);
    session.cancel();
    assert!(state(&session) == before && session.futures().is_empty());
}

#[test]
fn a_run_that_no_script_leads_to_keeps_its_marks_however_short_memory_is() {
    leave_no_room();
    let mut session = run("topic create t\nproduce t count=2");
    session.now.world.replayability = Replayability::None;
    session.now.world.script.clear();
    session.run("mark here\nproduce t\nrewind here\nexpect topic t records=2").unwrap();
}
