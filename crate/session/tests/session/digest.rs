//! A link or a save is replayed and compared.

use logarium_session::digest::Digest;
use logarium_session::{Session, link};
use logarium_sim::world::Replayability;

const RUN: &str = "topic create t partitions=2 replicas=3\nproduce t count=3 keys=2\nconsumer add c topic=t group=g auto.offset.reset=earliest\nstep 1m";

fn after(script: &str) -> Session {
    let mut session = Session::new(None);
    session.run(script).unwrap();
    session
}

/// As another build would have saved it, with `change` made to its script.
fn reopened(session: &Session, change: (&str, &str)) -> Session {
    let mut saved = session.save();
    saved.manifest = saved.manifest.replace(r#""build":""#, r#""build":"other "#).replace(change.0, change.1);
    let mut session = Session::restore(&saved).unwrap();
    while !session.resume(1000).done {}
    session
}

#[test]
fn a_digest_ignores_timing_and_names_what_differs() {
    let digest = after(RUN).digest();
    let differences = |script: String| digest.differences(&after(&script).digest());
    assert_eq!(differences(format!("step 7ms\n{RUN}")), [""; 0]);
    let other_offsets = "The group g has committed other offsets.";
    assert_eq!(
        differences(RUN.replace("count=3", "count=4")),
        ["The topic t has 4 records, and had 3.", other_offsets]
    );
    assert_eq!(
        differences(RUN.replace("keys=2", "keys=2 value=x")),
        ["The topic t has other records, or has them at other offsets."]
    );
    assert_eq!(differences(format!("{RUN}\nstop broker-1\nstep 1m")), ["The topic t has other leaders."]);
    assert_eq!(
        differences("topic create u".into()),
        ["The topic t does not exist.", "The topic u did not exist.", other_offsets]
    );
}

#[test]
fn topics_past_the_named_ones_still_count() {
    let topics: String = (10..30).map(|number| format!("topic create t{number}\n")).collect();
    let differences = after(&topics).digest().differences(&after(&format!("{topics}produce t29")).digest());
    assert_eq!(differences, ["Another topic has 1 record, and had 0."]);
}

#[test]
fn every_scenarios_link_comes_to_its_digest() {
    for (name, script) in crate::scenario_files() {
        let session = after(&script);
        let linked = link::decode(&link::encode(&session.script(), "{}", Some(&session.digest())).unwrap()).unwrap();
        assert_eq!(Digest::from_text(&linked.digest.unwrap()), Some(after(&linked.script).digest()), "{name:?}");
    }
}

#[test]
fn a_save_of_another_build_gets_its_past_back_only_if_its_replay_agrees() {
    let original = after(RUN);
    for (change, expected) in
        [(("", ""), Replayability::SameDigest), (("count=3", "count=2"), Replayability::OtherDigest)]
    {
        let mut session = reopened(&original, change);
        let files = session.save().files;
        assert_eq!((session.world().replayability, session.earliest().acts > 1), (Replayability::Unknown, true));
        while session.compare_with_replay(100) {}
        assert_eq!(
            (session.world().replayability, session.earliest().acts == 1),
            (expected, expected.stands_for_run())
        );
        assert!(session.save().files == files);
        session.run("expect topic t records=3").unwrap();
        // This build need not find out again.
        assert_eq!(Session::restore(&session.save()).unwrap().world().replayability, expected);
    }
    assert_eq!(Session::restore(&original.save()).unwrap().world().replayability, Replayability::Exact);
}

#[test]
fn a_command_that_another_build_took_longer_for_is_replayed_once() {
    use logarium_sim::world::Replayability;
    let mut session = crate::run("topic create t\nproduce t\nstep 1s");
    let world = &mut session.now.world;
    let produce = world.script.iter().position(|act| act.to_string() == "produce t").unwrap();
    world.script[produce].until += 50;
    world.script[produce + 1].at += 50;
    world.replayability = Replayability::Unknown;
    while session.compare_with_replay(1000) {}
    assert_eq!(session.world().replayability, Replayability::SameDigest);
}
