//! What if, links, traces and completion.

use logarium_node::TopicPartition;
use logarium_session::language::{complete, what_if};
use logarium_session::{link, view};

use crate::run;

#[test]
fn what_if_acks_were_all() {
    let first = run("
        topic create t assignment=1:2:3
        producer alter default acks=1
        produce t
        slow broker-2 network=200ms
        slow broker-3 network=200ms
        produce t count=10 wait=false
        step 100ms
        kill broker-1
        step 2m");
    let other = run(&what_if(&first.script(), "acks=all").unwrap());
    let [first, other] = [first, other].map(|session| session.world().ledger.totals());
    assert!(first.lost > 0 && (first.acked, other.acked, other.lost) == (11, 11, 0), "{first:?} {other:?}");
    assert_eq!(
        what_if("topic create t\nproduce t", "acks=1").unwrap(),
        "topic create t\nproducer alter default acks=1\nproduce t"
    );
    assert!(what_if("topic create t", "session.timeout.ms=9s").is_err() && what_if("cluster", "nonsense=1").is_err());
}

#[test]
fn a_link_comes_back_whole_or_says_that_it_is_damaged() {
    let code = link::encode("topic create t\nproduce t value=é", "{}", None).unwrap();
    for pasted in [code.clone(), format!("{code})."), format!("{}\n {}", &code[..20], &code[20..])] {
        assert_eq!(link::decode(&pasted).unwrap().script, "topic create t\nproduce t value=é");
    }
    for at in 2..code.len() - 2 {
        let changed = format!("{}{}{}", &code[..at], if &code[at..=at] == "A" { 'g' } else { 'A' }, &code[at + 1..]);
        assert!(
            [&code[..at], &changed].iter().all(|code| link::decode(code).is_err_and(|why| why.contains("damaged"))),
            "{at}"
        );
    }
    assert!(link::decode("2.AAAA").unwrap_err().contains("newer"));
}

#[test]
fn a_record_is_followed_from_its_producer_to_its_commit() {
    let session = run(
        "topic create t assignment=1:2\nconsumer add c topic=t group=g\nstep 5s\nproduce t count=3 every=10s\nstep 10s",
    );
    let arrows = view::trace(&session.now, &TopicPartition::new("t", 0), 1);
    let mut told: Vec<_> = arrows.iter().map(|arrow| format!("{} {} {}", arrow.from, arrow.label, arrow.to)).collect();
    told[3..5].sort();
    let coordinator = &session.world().coordinator("g").unwrap().name;
    let expected = format!(
        "default Produce broker-1, broker-1 Fetch answer broker-2, broker-2 Fetch from 2 broker-1, broker-1 Fetch answer c, broker-1 acknowledged default, c OffsetCommit 2 {coordinator}, {coordinator} committed c"
    );
    assert_eq!(told.join(", "), expected);
}

#[test]
fn the_console_completes_each_kind_of_word() {
    let session = run("topic create orders\nproducer add p");
    let cases = [
        ("pro", "processor produce producer"),
        ("produce o", "orders"),
        ("produce orders ke", "key= keys="),
        ("topic alter orders retention.", "retention.bytes= retention.ms="),
        ("producer alter p acks=a", "acks=all"),
        ("kill broker-", "broker-1 broker-2 broker-3"),
        ("why partition ", "orders-0"),
        ("expect ledger lo", "lost="),
        ("elect orders-0 ", "preferred unclean"),
    ];
    for (line, expected) in cases {
        assert_eq!(complete(line, &|kind| view::names(session.world(), kind)).join(" "), expected, "{line}");
    }
}
