use crate::run;

#[test]
fn it_stays_small_under_a_million_records() {
    let mut session = run("
        cluster brokers=1 controllers=1
        topic create t partitions=2
        consumer add c topic=t group=g auto.offset.reset=earliest
        produce t count=1000000 burst=5000 keys=8 size=1
        step 20s");
    session
        .run("expect ledger acked=1000000 lost=0 duplicated=0 skipped=0\nexpect consumer c received=1000000")
        .unwrap();
    let manifest: serde_json::Value = serde_json::from_str(&session.save().manifest).unwrap();
    assert!((100..4000).contains(&manifest["ledger"].to_string().len()));
}

#[test]
fn a_loss_names_the_election_that_caused_it() {
    let session = run("
        topic create t assignment=1:2
        producer add p acks=1
        cut broker-1 broker-2
        produce t by=p count=2
        kill broker-1
        step 15s");
    let [loss] = &logarium_session::view::losses(session.world())[..] else { panic!("one loss") };
    assert_eq!(loss.text, "t-0 lost 2 acknowledged records from offset 0.");
    let event = session.now.history.since(loss.event.unwrap(), false, usize::MAX)[0].to_string();
    assert!(event.contains("made broker-2 leader of t-0") && loss.cause.ends_with(&event), "{event}");
    assert!(loss.cause.starts_with("With acks=1 the leader alone acknowledged them"), "{}", loss.cause);
}

#[test]
fn a_controllers_decision_is_told_if_and_only_if_it_is_committed() {
    let told = |script: &str, words: &str| {
        let session = run(script);
        session.now.history.since(0, false, usize::MAX).iter().filter(|entry| entry.to_string().contains(words)).count()
    };
    let late = include_str!("../../../../tests/counterexamples/election-committed-by-the-next-leader.scenario");
    assert_eq!(told(late, "made broker-1 leader of t-0 in epoch 4"), 1);
    let overwritten = "
        cluster broker.session.timeout.ms=1s broker.heartbeat.interval.ms=200
        expect quorum leader=controller-3
        isolate controller-3
        step 20s
        topic create t partitions=9
        topic create u
        heal
        step 20s";
    assert_eq!(told(overwritten, "controller-3 fenced"), 0);
}

#[test]
fn an_election_that_waits_to_be_committed_outlasts_a_reload() {
    let mut before = run("topic create t assignment=1\nkill broker-1\nstep 15s\nstart broker-1");
    let stored = r#""partition":"t-0","leader":[1,"last-known"],"leader_epoch":2,"cause":{"unfenced":1}}"#;
    let mut saves = (0..500).map(|_| {
        before.run("step 1ms").unwrap();
        before.save()
    });
    let saved = saves.find(|saved| saved.manifest.contains(stored)).expect("a moment at which the election waits");
    assert!(
        saved
            .manifest
            .contains(r#""pending_elections":[{"controller":"controller-3","quorum_epoch":1,"until_offset":"#)
    );
    let mut session = logarium_session::Session::restore(&saved).unwrap();
    session.run("step 1s").unwrap();
    let told = session.now.history.since(0, false, usize::MAX);
    assert_eq!(told.iter().filter(|entry| entry.to_string().contains("made broker-1 leader of t-0")).count(), 1);
}

#[test]
fn a_save_does_not_grow_with_the_batches_of_producers_that_take_turns() {
    let sending =
        |name| format!("producer add {name} linger.ms=0\nproduce t by={name} count=2500 every=10ms wait=false");
    let mut session = crate::run(&format!(
        "cluster brokers=2 controllers=1\ntopic create t assignment=1:2 segment.bytes=4KiB\n{}\n{}\nstep 1m",
        sending("a"),
        sending("b")
    ));
    let ledger_files = |session: &logarium_session::Session| {
        session.save().files.into_iter().filter(|(path, _)| path.starts_with("logarium-ledger/")).collect::<Vec<_>>()
    };
    let before = ledger_files(&session);
    assert!(before.len() >= 3 && session.save().manifest.len() < 50_000);

    session.run("produce t by=a\ndelete-records t-0 before=2000").unwrap();
    let after = ledger_files(&session);
    let is_shared = |(path, file): &&(String, logarium_log::disk::Chunks)| {
        before
            .iter()
            .any(|(old_path, old)| old_path == path && std::rc::Rc::ptr_eq(&old.chunks()[0], &file.chunks()[0]))
    };
    assert!(after.len() < before.len());
    assert_eq!(after.iter().filter(is_shared).count(), after.len() - 1);

    let mut damaged = session.save();
    session.run("restart all\nexpect ledger acked=5001 lost=0 duplicated=0 reordered=0").unwrap();
    damaged.files.remove(&after[0].0);
    assert!(logarium_session::Session::restore(&damaged).err().unwrap().contains(&after[0].0));
}
