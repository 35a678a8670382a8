//! Bad input gets a message that names it, and changes nothing.

use logarium_sim::language::VERBS;
use logarium_sim::{FailureKind, Session};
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
        ("producer add p transactional.id=x", 16, "needs transactions"),
        ("produce orders value=\"open", 16, "never closed"),
        ("produce orders count=999999999999", 16, "from 0 to 1000000000"),
        ("step 9999999d", 6, "at most 36500d"),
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
            logarium_sim::simulation::exercise::script(&base, &line);
            Ok(())
        },
    );
    outcome.unwrap();
}
