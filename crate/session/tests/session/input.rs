//! Bad input gets a message that names it, and changes nothing.

use logarium_session::language::{Scope, VERBS};
use logarium_session::{FailureKind, Session};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::{run, state};

#[test]
fn a_mistake_is_named_with_its_place_and_nothing_runs() {
    let cases = [
        ("prodce orders", 1, r#"Did you mean "produce"?"#),
        ("produce ordrs", 9, r#"There is no topic "ordrs". Did you mean "orders"?"#),
        ("topic alter orders retension.ms=1h", 20, r#"Did you mean "retention.ms"?"#),
        ("topic alter orders preallocate=true", 20, "a Kafka setting that Logarium does not model"),
        ("topic alter orders segment.bytes=big", 20, r#"segment.bytes must be a whole number"#),
        ("producer add p transactional.id=x acks=1", 14, "acks"),
        ("produce orders value=\"open", 16, "never closed"),
        ("produce orders count=999999999999", 16, "from 0 to 1000000000"),
        ("step 9999999d", 6, "at most 36500d"),
        ("consumer add c topic=orders group=a group.id=b", 37, "not both"),
        ("cluster alter scale=10", 1, "cannot change later"),
        ("step 10", 6, "a duration such as"),
        ("kill brokr-1", 6, r#"Did you mean "broker-1"?"#),
        ("fetch orders-7 offset=0", 7, "There is no partition orders-7"),
        ("expect partition orders-0 leder=1", 27, r#"Did you mean "leader"?"#),
        ("corrupt broker-1 nothing.log at=0", 9, r#"has no file "nothing.log""#),
    ];
    for (line, column, words) in cases {
        let mut session = run("topic create orders");
        let before = state(&session);
        let failure = session.run(&format!("produce orders\n{line}")).unwrap_err();
        assert_eq!((failure.kind, failure.line, failure.column), (FailureKind::Input, 2, column), "{line}");
        assert!(failure.message.contains(words), "{line}: {}", failure.message);
        assert!(state(&session) == before, "{line}");
    }
}

#[test]
fn a_failed_expectation_gives_the_actual_value() {
    let failure = Session::new(None).run("topic create t\nexpect partition t-0 log-end>3").unwrap_err();
    assert_eq!((failure.kind, failure.message.as_str()), (FailureKind::Expect, "Expected log-end>3, but it is 0."));
}

#[test]
fn no_line_panics_and_no_message_holds_a_control_character() {
    let mut words: Vec<String> = VERBS
        .iter()
        .flat_map(|(verb, forms, _)| forms.split([' ', '[', ']', '|']).chain([*verb]))
        .map(String::from)
        .collect();
    words.extend(
        ["t", "t-0", "broker-1", "leader:t-0", "\"", "=", "-1", "1h", "9223372036854775807", "hex:0", "\u{1b}", "é"]
            .map(String::from),
    );
    let word = prop_oneof![4 => prop::sample::select(words), 1 => "\\PC{0,6}"];
    let line = (prop::sample::select(VERBS), prop::collection::vec((word, any::<bool>()), 0..5));
    let config = Config { cases: 4000, failure_persistence: None, ..Config::default() };
    let base = run("topic create t\nproduce t");
    let outcome = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha)).run(
        &line,
        |((verb, ..), words)| {
            let line = words
                .iter()
                .fold(format!("{verb} "), |line, (word, space)| line + word + if *space { " " } else { "" });
            logarium_session::simulation::exercise::script(&base, &line);
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn every_setting_works_at_its_greatest_value() {
    let owners = [
        (Scope::Cluster, "cluster alter"),
        (Scope::Topic, "topic alter t"),
        (Scope::Producer, "producer alter default"),
        (Scope::Consumer, "consumer alter c"),
    ];
    let base = run("topic create t replicas=2 segment.bytes=200\nconsumer add c topic=t group=g\nproduce t\nstep 10s");
    for (scope, alter) in owners {
        for (name, setting, _) in scope.names() {
            let values = [i64::MAX, i32::MAX.into()].map(|value| value.to_string());
            let Some(value) = values.iter().find(|value| setting.parse(value).is_ok()) else { continue };
            // Tests are built to panic on overflow.
            let script = format!(
                "{alter} {name}={value}\nwithin 1s produce t count=5 key=k\nstep 6s\nwithin 1s stop c\nstep 5s"
            );
            let mut session = Session::new(None);
            session.now = base.now.clone();
            if session.submit(&script, false).is_ok() {
                assert!(session.resume(50_000).done, "{script}");
            }
        }
    }
}

#[test]
fn offsets_that_are_never_checked_never_expire() {
    run("cluster offsets.retention.check.interval.ms=9223372036854775807
        topic create t\nconsumer add c topic=t group=g\nstep 5s\nproduce t\nstep 10s\nstop c\nstep 30d
        expect group g t-0 committed=1");
}

#[test]
fn cancelling_a_produce_spares_the_one_in_the_background() {
    let mut session = run("topic create t\nproduce t count=forever every=1s\nfreeze leader:t-0");
    session.submit("produce t", false).unwrap();
    assert!(!session.resume(20).done);
    session.cancel();
    session.run("thaw broker-1\nstep 1m\nexpect topic t records>50").unwrap();
}

#[test]
fn on_the_real_clock_producers_stop_at_the_limit_of_the_disks() {
    let mut session = run("topic create t replicas=3\nproduce t count=forever size=900KiB");
    session.go_live(0);
    (0..100).for_each(|_| drop(session.keep_up(100, 2000)));
    let over = session.world().stored_bytes() - logarium_sim::MAX_STORED_BYTES;
    assert!(over < 8 << 20, "{over}");
}

#[test]
fn a_fetch_out_of_range_says_on_which_side() {
    let mut session = run("cluster\ntopic create t\nproduce t count=3\ndelete-records t-0 before=2");
    for (offset, words) in [(-1, "no record has offset -1"), (1, "offset 1 is gone"), (9, "offset 9 is past the end")] {
        let text = session.run(&format!("fetch t-0 offset={offset}")).unwrap().remove(0).text;
        assert!(text.contains(words), "{text}");
    }
}
