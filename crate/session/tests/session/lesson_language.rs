//! The commands that are meant for a lesson's reader.

use logarium_session::language::{contents, with_control};
use logarium_session::outcome::{Control, Detail, Outcome};
use logarium_session::{Session, would_hold};

use crate::{run, state};

fn outcomes(script: &str) -> Vec<Outcome> {
    Session::new(None).run(script).unwrap()
}

fn last(script: &str) -> Outcome {
    outcomes(script).pop().unwrap()
}

fn control(line: &str) -> Control {
    let Detail::Control(control) = last(line).detail else { panic!("{line}") };
    control
}

#[test]
fn play_leaves_what_step_leaves() {
    let script = "topic create t segment.bytes=300\nproduce t count=forever every=1s\nplay 30s over=2s";
    let (played, stepped) = (run(script), run(&script.replace("play 30s over=2s", "step 30s")));
    assert!(state(&played) == state(&stepped));
    assert_eq!(played.script(), stepped.script());
    let Detail::Play { from, to, over_ms, .. } = last(script).detail else { panic!() };
    assert_eq!((to - from, over_ms), (30_000, Some(2000)));
}

#[test]
fn only_whole_declared_names_are_replaced_wherever_they_are_declared() {
    let script = "say \"$n, $n.b, $name, $5 and $n$n.\"\nslider n 1..9 value=3\nchoice n.b x|y";
    assert_eq!(outcomes(script)[0].text, "3, x, $name, $5 and 33.");
    let session =
        run("choice fault kill|stop\nslider n 1..9 value=3\ntopic create t\nproduce t count=$n\n$fault broker-3");
    assert_eq!(session.script(), "cluster\ntopic create t\nproduce t count=3\nkill broker-3");
}

#[test]
fn a_slider_counts_in_the_largest_unit_that_fits() {
    let cases = [
        ("slider n -2..10 value=4 step=2", (-2, 10, 2, 4, "")),
        ("slider n 1h..7d value=1d", (1, 168, 1, 24, "h")),
        ("slider n 0..2m value=30s step=10s", (0, 120, 10, 30, "s")),
        ("slider n 256..1KiB", (256, 1024, 1, 256, "")),
        ("SLIDER n 1KiB..1MiB value = 4 KiB “Size”", (1, 1024, 1, 4, "KiB")),
    ];
    for (line, expected) in cases {
        let range = control(line).range.unwrap();
        assert_eq!((range.min, range.max, range.step, range.at, range.unit), expected, "{line}");
    }
    assert_eq!(control("choice acks 0 | 1 |all value=ALL \"Wait for\"").value, "all");
}

#[test]
fn another_value_keeps_every_line_in_its_place_and_drops_the_expectations() {
    let script = "topic create t\r\nchoice n \"1|2 size=9\" value=1 # few\r\nproduce t count=$n\r\nexpect ledger acked=1\r\nshow ledger";
    let changed = last(&with_control(script, "n", "2 size=9").unwrap());
    assert!(changed.line == 5 && changed.text.starts_with("acked=2 "), "{changed:?}");

    let script = "slider d 1s..9s value = 5 s\ntopic create t\nproduce t count=forever every=1s\nstep $d\nhighlight record t-0 4";
    assert!(matches!(last(script).detail, Detail::Highlight { .. }));
    assert_eq!(last(&with_control(script, "d", "2s").unwrap()).detail, Detail::Done);
}

#[test]
fn a_later_page_knows_the_controls_of_an_earlier_one() {
    let mut session = Session::new(None);
    let rest = session.submit("choice a x|y\npause\ncompare a\nsay $a\npause", true).unwrap().unwrap();
    assert_eq!((contents(&rest).pages, outcomes(&rest)[2].text.as_str()), (1, "x"));
    let rest = session.submit("choice a x|y\nsay $a\npause", true).unwrap().unwrap();
    assert_eq!(contents(&rest).pages, 0);
}

#[test]
fn a_goal_never_stops_the_script_and_is_checked_again_later() {
    let mut session = Session::new(None);
    let set = session.run("goal \"Two orders\" topic orders records>=2").unwrap().pop().unwrap();
    let Detail::Goal { label, check, holds } = set.detail else { panic!() };
    assert_eq!((label.as_str(), holds), ("Two orders", false));
    session.run("topic create orders\nproduce orders").unwrap();
    assert!(!would_hold(&session.now, &check));
    session.run("produce orders").unwrap();
    assert!(would_hold(&session.now, &check));
}

#[test]
fn a_highlight_names_what_it_points_at() {
    let cases = [
        ("record t-0 1..2 on=leader:t-0 \"these\"", ("record", "t-0", Some((1, 2)), Some("broker-2"), "these")),
        ("node leader:t-0", ("node", "broker-2", None, None, "")),
        ("group \"my group\"", ("group", "my group", None, None, "")),
        ("group \"my group\" t-0 \"its lag\"", ("group", "my group", None, Some("t-0"), "its lag")),
        ("ledger \"none lost\"", ("ledger", "", None, None, "none lost")),
    ];
    let mut session =
        run("topic create t assignment=2:1\nproduce t count=3\nconsumer add c topic=t group=\"my group\"");
    for (subject, expected) in cases {
        let outcome = session.run(&format!("highlight {subject}")).unwrap().pop().unwrap();
        let Detail::Highlight { target: Some(it) } = outcome.detail else { panic!() };
        assert_eq!((it.kind, it.name.as_str(), it.offsets, it.other.as_deref(), it.label.as_str()), expected);
    }
}

#[test]
fn a_button_may_offer_several_commands() {
    let runs = |line: &str| match last(line).detail {
        Detail::Button { runs, .. } => runs,
        other => panic!("{other:?}"),
    };
    assert_eq!(runs("button Crash kill broker-1 then play 15s # and wait"), "kill broker-1\nplay 15s");
    assert_eq!(runs("button Send produce then value=then"), "produce then value=then");
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let cases = [
        ("slider n 5..1", "must rise"),
        ("slider n 1..5 value=9", "not on this slider"),
        ("slider n 1s..5KiB", "all be whole numbers"),
        ("slider n 5", "a range such as"),
        ("choice a x", "2 to 12 options"),
        ("choice a x|$a", "no $"),
        ("choice a x|y value=z", "one of x, y"),
        ("choice acks 1|all\ncompare ack", "Did you mean \"acks\""),
        ("slider n 1..3\ncompare n", "Only a choice"),
        ("slider n 1..3\nchoice n a|b", "already"),
        ("hint Try n=1", "no control"),
        ("ask Why? yes", "2 to 6 answers"),
        ("ask Why? yes no answer=maybe", "one of yes, no"),
        ("goal ledger lots=0", "Did you mean \"lost\""),
        ("layers logs folowers", "Did you mean \"followers\""),
        ("button Go step 1s then", "each side of then"),
        ("play 1s over=1h", "at most 5m"),
        ("highlight record t-0 3..1", "as 4..6"),
        ("highlight record t-0 0..1", "does not hold"),
        ("highlight segment t-0 7", "no segment 7"),
        ("produce t keys=ann,,bo", "a list such as"),
        ("produce t values=a size=3", "not both"),
    ];
    for (lines, expected) in cases {
        let failure = Session::new(None).run(&format!("topic create t\n{lines}")).unwrap_err();
        assert!(failure.message.contains(expected), "{lines}: {}", failure.message);
        assert_eq!(failure.line, 1 + lines.lines().count(), "{lines}");
    }
}
