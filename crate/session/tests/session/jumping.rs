//! The idle jump, held to exact time.

use logarium_session::Session;

const SETUP: &str = "
    topic create t partitions=2 replicas=3 segment.ms=5m retention.ms=12m min.insync.replicas=2
    consumer add a topic=t group=g auto.offset.reset=earliest
    consumer add b topic=t group=g auto.offset.reset=earliest
    step 10s
    produce t count=12 every=137s keys=4 wait=false
    step 3s";

/// A disk's size is not among them, since commits that change nothing are written only in exact time.
const QUESTIONS: &str = "
    show partition t-0
    show partition t-1
    show partition t-0 on=broker-3
    show group g t-0
    show group g t-1
    show topic t
    metadata
    show consumer a
    show producer default
    show ledger";

/// The answers, and how many events the step took.
fn settle(faults: &str, step: &str) -> (Vec<String>, u64) {
    let mut session = crate::run(&format!("{SETUP}\n{faults}"));
    session.submit(step, false).unwrap();
    let mut events = 0;
    while !session.resume(100).done {
        events += 100;
    }
    (session.run(QUESTIONS).unwrap().into_iter().map(|outcome| outcome.text).collect(), events)
}

const FAULTS: [&str; 10] = [
    "",
    "kill broker-1",
    "power-off broker-1\npower-off broker-2",
    "freeze broker-1",
    "kill controller-1\nkill controller-2",
    "kill controller-1\nkill controller-2\nkill broker-1",
    "isolate leader:quorum",
    "cut broker-1 broker-3",
    "kill b",
    "freeze b\nslow broker-3 disk=2s",
];

#[test]
fn jumping_settles_where_exact_time_does() {
    for faults in FAULTS {
        assert_eq!(settle(faults, "step 33m").0, settle(faults, "step 33m exact").0, "after {faults:?}");
    }
}

/// The broker asks voters at random for the new leader, and two of the five let each request time out.
#[test]
fn a_broker_finds_the_controller_however_many_silent_voters_it_asks_first() {
    for seed in 0..20 {
        crate::run(&format!(
            "cluster seed={seed} brokers=3 controllers=5 controller.quorum.request.timeout.ms=30s
            freeze leader:quorum
            step 1h
            freeze leader:quorum
            step 1h
            expect node broker-1 fenced=false
            expect node broker-2 fenced=false
            expect node broker-3 fenced=false"
        ));
    }
}

#[test]
fn a_week_costs_no_more_than_its_first_day_even_in_a_broken_cluster() {
    for faults in FAULTS {
        let (day, week) = (settle(faults, "step 1d").1, settle(faults, "step 7d").1);
        assert!(week <= day + 1000, "{day} events for a day and {week} for a week, after {faults:?}");
    }
}

#[test]
fn commits_that_change_nothing_do_not_put_a_jump_off() {
    for setup in ["cluster replica.fetch.wait.max.ms=4s", "cluster\nslow broker-2 network=1s"] {
        let consumers = "consumer add a topic=t group=g auto.commit.interval.ms=0\nconsumer add b topic=t group=h";
        let mut session = crate::run(&format!("{setup}\ntopic create t\n{consumers}\nstep 20m"));
        session.submit("step 1d", false).unwrap();
        // In exact time, a day takes millions of events.
        assert!(session.resume(50_000).done, "{setup}");
    }
}

#[test]
fn an_idle_week_takes_few_events() {
    let mut session = Session::new(None);
    session.run("topic create t partitions=12 replicas=3\nconsumer add c topic=t group=g\nstep 2h").unwrap();
    session.submit("step 7d", false).unwrap();
    assert!(session.resume(200).done);
}
