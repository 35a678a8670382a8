//! Why, what if, links, traces and completion.

use logarium_node::TopicPartition;
use logarium_session::language::{complete, what_if};
use logarium_session::{link, view};

use crate::run;

#[test]
fn each_why_names_the_cause_and_the_setting() {
    let trickle = "topic create t retention.ms=1h\nproduce t count=9 every=30m";
    let three = "topic create t assignment=1:2:3 min.insync.replicas=2\nproducer add p acks=1";
    let pair = "topic create t\nconsumer add a topic=t group=g\nconsumer add b topic=t group=g\nstep 10s";
    let cases = [
        (trickle, "why segment t-0 0", "Its oldest record is 4h", "[segment.ms=7d]"),
        (trickle, "why segment t-0 0", "passes retention.ms in 59m", "[retention.ms=1h]"),
        (
            trickle,
            "topic alter t segment.ms=1m\nstep 5m\nwhy segment t-0 0",
            "rolls only at the next append",
            "[segment.ms=1m]",
        ),
        (trickle, "step 2h\nwhy record t-0 3", "deleted segment 0", "[retention.ms=1h]"),
        (trickle, "why node broker-1", "is in an active segment", "[segment.bytes=1GiB]"),
        (
            three,
            "cut broker-1 broker-3\nproduce t by=p\nstep 1s\nwhy record t-0 0",
            "broker-3 is in the ISR",
            "[replica.lag.time.max.ms=30s]",
        ),
        (
            three,
            "stop broker-2\nstop broker-3\nproduce t by=p\nwhy record t-0 0",
            "ISR of t-0 has only 1 replica",
            "[min.insync.replicas=2]",
        ),
        (
            three,
            "kill broker-1\nstep 15s\nwhy partition t-0",
            "made broker-2 leader of t-0",
            "[broker.session.timeout.ms=9s]",
        ),
        (
            three,
            "cut broker-1 broker-3\nproduce t by=p\nstep 1m\nwhy partition t-0 on=broker-3",
            "has not caught up",
            "[replica.lag.time.max.ms=30s]",
        ),
        (
            three,
            "producer alter p linger.ms=1m\nproduce t by=p wait=false\nstep 1s\nwhy producer p",
            "waits for more",
            "[linger.ms=1m]",
        ),
        (
            three,
            "kill controller-1\nkill controller-2\nstep 9s\nwhy quorum",
            "1 of 3 are running",
            "election.timeout.ms=1s]",
        ),
        (pair, "why consumer b", "1 partition for 2 members", ""),
        (
            pair,
            "consumer add x topic=t group=g group.protocol=consumer\nstep 5s\nwhy consumer x",
            "uses the classic protocol",
            "[group.protocol=consumer]",
        ),
        (
            pair,
            "consumer add x topic=t group=g partition.assignment.strategy=roundrobin\nstep 5s\nwhy consumer x",
            "shares no protocol",
            "[partition.assignment.strategy=",
        ),
        (
            three,
            "kill broker-3\nstep 15s\nkill controller-1\nkill controller-2\nstep 9s\nwhy partition t-0",
            "quorum has no leader",
            "",
        ),
        (pair, "kill a\nstart a\nstep 5s\nwhy group g", "waits for a to rejoin", "[session.timeout.ms=45s]"),
        (
            pair,
            "produce t\nconsumer add late topic=t\nstep 1s\nwhy consumer late",
            "goes to the latest offset",
            "[auto.offset.reset=latest]",
        ),
    ];
    for (setup, question, cause, setting) in cases {
        let outcome = run(setup).run(question).unwrap().pop().unwrap();
        assert!(outcome.text.contains(cause) && outcome.text.contains(setting), "{question}\n{}", outcome.text);
        // Each setting comes with a command that takes its value back.
        let logarium_session::outcome::Detail::Reasons { reasons } = outcome.detail else { panic!("{question}") };
        for lever in reasons.iter().flat_map(|reason| &reason.settings) {
            logarium_session::language::parse(&format!("{} {}={}", lever.command, lever.name, lever.value)).unwrap();
        }
    }
}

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
        ("pro", "produce producer"),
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
