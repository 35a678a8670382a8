//! "Why?" names the cause, and the setting that governs it.

use logarium_session::language::parse;
use logarium_session::outcome::Detail;

use crate::run;

/// Each case is a script, a question, words of the cause, and a setting with its value.
fn check(cases: &[(&str, &str, &str, &str)]) {
    for (setup, question, cause, setting) in cases {
        let outcome = run(setup).run(question).unwrap().pop().unwrap();
        assert!(outcome.text.contains(cause) && outcome.text.contains(setting), "{question}\n{}", outcome.text);
        // Each setting comes with a command that takes its value back.
        let Detail::Reasons { reasons } = outcome.detail else { panic!("{question}") };
        for lever in reasons.iter().flat_map(|reason| &reason.settings) {
            parse(&format!("{} {}={}", lever.command, lever.name, lever.value)).unwrap();
        }
    }
}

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
            "1 partition for 3 members",
            "",
        ),
        (
            pair,
            "consumer add x topic=t group=g partition.assignment.strategy=roundrobin\nstep 5s\nwhy consumer x",
            "has nothing in common",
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
            "goes to offset 1, the latest in t-0",
            "[auto.offset.reset=latest]",
        ),
    ];
    check(&cases);
}

#[test]
fn each_error_of_a_client_has_its_cause() {
    let one = "cluster brokers=1 controllers=1\ntopic create t max.message.bytes=300\nproducer add p";
    let reading = "topic create t assignment=1:2\nproduce t count=3 size=32";
    check(&[
        (one, "produce t by=p size=400\nwhy producer p", "a batch of 470 bytes", "[max.message.bytes=300]"),
        (
            one,
            "produce t by=p size=2MiB\nwhy last",
            "more than the producer's max.request.size",
            "[max.request.size=1MiB]",
        ),
        (one, "produce t by=p timestamp=+2h\nwhy last", "further from the broker's clock", "after.max.ms=1h]"),
        (
            one,
            "topic alter t cleanup.policy=compact\nproduce t by=p\nwhy last",
            "has no key",
            "[cleanup.policy=compact]",
        ),
        (
            one,
            "produce t by=p\nkill broker-1\nproduce t by=p\nwhy last",
            "could not connect",
            "[delivery.timeout.ms=2m]",
        ),
        (one, "kill broker-1\nproducer add q\nproduce t by=q\nwhy last", "No broker answered", "[max.block.ms=1m]"),
        (
            "topic create t\nkill controller-1\nkill controller-2",
            "produce t\nwhy producer default",
            "until the producer has a producer id",
            "[enable.idempotence=true]",
        ),
        (
            "topic create t assignment=1:2 min.insync.replicas=2\nstop broker-2",
            "produce t\nwhy last",
            "retried after NOT_ENOUGH_REPLICAS",
            "[min.insync.replicas=2]",
        ),
        (
            reading,
            "consumer add c topic=t group=g auto.offset.reset=none\nstep 9s\nwhy consumer c",
            "no committed offset",
            "[auto.offset.reset=none]",
        ),
        (
            reading,
            "consumer add c topic=t group=g session.timeout.ms=5s\nstep 5s\nwhy consumer c",
            "outside the brokers'",
            "[group.min.session.timeout.ms=6s]",
        ),
        (
            reading,
            "consumer add c topic=t auto.offset.reset=earliest fetch.min.bytes=1KiB fetch.max.wait.ms=40s\nstep 2m\nwhy consumer c",
            "each fetch times out",
            "[request.timeout.ms=30s]",
        ),
        (
            "cluster brokers=1 offsets.topic.replication.factor=2\ntopic create t",
            "consumer add c topic=t group=g\nstep 5s\nwhy consumer c",
            "needs 2 replicas, and cannot be created on 1 broker",
            "[offsets.topic.replication.factor=2]",
        ),
    ]);
}

#[test]
fn a_loss_names_its_first_cause() {
    let solo = "cluster brokers=1 controllers=1\ntopic create t\nproduce t count=4 size=32";
    let pair = "topic create t assignment=1:2\nproducer add p acks=1\nproduce t by=p\nstep 1s";
    let back = "start broker-1\nstep 20s\nwhy ledger";
    check(&[
        (solo, &format!("power-off broker-1\n{back}"), "they were never synced", "[flush.messages="),
        (solo, &format!("power-off broker-1\nrestart all\n{back}"), "they were never synced", ""),
        (solo, &format!("kill broker-1\nstart broker-1\npower-off broker-1\n{back}"), "they were never synced", ""),
        (solo, &format!("wipe broker-1\n{back}"), "its disk was wiped", ""),
        (
            solo,
            &format!("corrupt broker-1 t-0/00000000000000000000.log at=280\nkill broker-1\n{back}"),
            "lost 2 acknowledged records from offset 2. broker-1 had them, but its file was damaged",
            "",
        ),
        (
            pair,
            "cut broker-1 broker-2\nproduce t by=p\nkill broker-1\nstep 20s\nwhy record t-0 1",
            "With acks=1 the leader alone acknowledged them, and broker-2 had not",
            "",
        ),
        (
            pair,
            "stop broker-2\nproduce t\nstop broker-1\nstart broker-2\nstep 9s\nelect t-0 unclean\nwhy ledger",
            "acks=all waits only for the ISR",
            "[min.insync.replicas=1]",
        ),
    ]);
}

#[test]
fn a_group_explains_its_lag_and_its_idle_members() {
    let two = "topic create a\ntopic create b\nconsumer add c1 topic=a,b group=g\nconsumer add c2 topic=a,b group=g\nstep 10s";
    let one = "topic create t retention.ms=1h\nconsumer add c topic=t group=g\nstep 15s";
    check(&[
        (
            two,
            "why group g",
            "No partition is assigned to c2: the range assignor divides each topic by itself",
            "[partition.assignment.strategy=",
        ),
        (two, "why consumer c2", "The roundrobin assignor would share out all 2", ""),
        (
            one,
            "stop c\nproduce t count=7\nstep 2h\nproduce t count=2\nwhy group g",
            "For 7 of those, the records have been deleted",
            "[retention.ms=1h]",
        ),
        (one, "stop c\nproduce t count=2\nwhy group g", "For 2 of those, no member is assigned", ""),
        (
            one,
            "kill c\nproduce t count=2\nwhy group g",
            "For 2 of those, their member, c, is down",
            "[session.timeout.ms=45s]",
        ),
        (
            one,
            "produce t count=2\nstep 100ms\nwhy group g",
            "For 2 of those, c is past them",
            "[auto.commit.interval.ms=5s]",
        ),
        (
            one,
            "consumer alter c process=1m\nproduce t count=3 burst=3\nstep 1s\nwhy group g",
            "c is still at work",
            "[max.poll.records=500]",
        ),
    ]);
}

#[test]
fn partitions_brokers_and_producers_tell_what_is_going_on() {
    let three = "topic create t assignment=1:2 retention.ms=2h\nproduce t count=3";
    let compacted = "topic create t cleanup.policy=compact delete.retention.ms=1s\nproduce t key=k\nproduce t key=k value=null\nstep 8d";
    let flap = "freeze broker-2\nstep 15s\nthaw broker-2\nstep 15s\n".repeat(3);
    check(&[
        (
            three,
            "kill broker-3\nreassign t-0 1:3\nwhy partition t-0",
            "reassigned to broker-1, broker-3. That ends when the ISR has broker-3",
            "",
        ),
        (
            three,
            &format!("{flap}why partition t-0"),
            "broker-2 has left the ISR 3 times",
            "[replica.lag.time.max.ms=30s]",
        ),
        (three, "why partition t-0", "its oldest segment is 0", "[retention.ms=2h]"),
        (
            three,
            "stop broker-2\nstop broker-1\nwhy partition t-0",
            "a member of the ELR, which is known to have every committed record: broker-1",
            "",
        ),
        (three, "broker add\nwhy node broker-4", "never moves one by itself. To move one here: reassign t-0 2:4.", ""),
        (
            three,
            "slow broker-2 network=1s\nproduce t wait=false\nstep 200ms\nwhy topic t",
            "77 bytes in 1 record is above the high watermark",
            "",
        ),
        (
            "topic create t partitions=3\nproduce t count=20",
            "why producer default",
            "stick to one partition",
            "[batch.size=16KiB]",
        ),
        (compacted, "why record t-0 0", "Offset 1 has the same key, but is in the active segment", "[segment.ms=7d]"),
        (
            compacted,
            "produce t key=x\nstep 1h\nwhy record t-0 1",
            "waits for a second cleaning, which needs more dirty data",
            "[min.cleanable.dirty.ratio=0.5]",
        ),
    ]);
}

#[test]
fn the_way_past_a_corrupt_batch_works() {
    let mut session =
        run("topic create t\nproduce t count=4 size=32\ncorrupt broker-1 t-0/00000000000000000000.log at=180
        consumer add c topic=t auto.offset.reset=earliest\nstep 1s\nexpect consumer c received=1");
    let answer = session.run("why consumer c").unwrap().pop().unwrap().text;
    let advice = answer.split("go on: ").nth(1).and_then(|rest| rest.split('.').next()).expect(&answer);
    session.run(&format!("{advice}\nstep 1s\nexpect consumer c received=3")).unwrap();
}
