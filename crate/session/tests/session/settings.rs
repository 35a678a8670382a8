//! Settings that Kafka refuses together, and the links that were made before they were refused here.

use logarium_session::Session;
use logarium_session::language::without_conflicts;

const REFUSED: [(&str, &str); 11] = [
    ("cluster replica.lag.time.max.ms=400", "replica.fetch.wait.max.ms must be at most replica.lag.time.max.ms"),
    (
        "cluster replica.fetch.wait.max.ms=5s\ncluster alter replica.socket.timeout.ms=1s",
        "at most replica.socket.timeout.ms",
    ),
    ("cluster group.consumer.session.timeout.ms=4s", "group.consumer.min.session.timeout.ms must be at most"),
    ("cluster group.consumer.session.timeout.ms=2m", "at most group.consumer.max.session.timeout.ms"),
    ("cluster group.consumer.heartbeat.interval.ms=1s", "group.consumer.min.heartbeat.interval.ms must be at most"),
    ("cluster min.compaction.lag.ms=2h log.cleaner.max.compaction.lag.ms=1h", "min.compaction.lag.ms must be at most"),
    ("cluster log.retention.hours=0", "log.retention.ms must be -1 or at least 1"),
    ("cluster\ncluster alter retention.ms=0", "log.retention.ms must be -1 or at least 1"),
    ("producer add p buffer.memory=1KiB", "batch.size must be at most buffer.memory"),
    ("producer add p buffer.memory=1MiB\nproducer alter p batch.size=2MiB", "batch.size must be at most buffer.memory"),
    ("topic create t max.compaction.lag.ms=1h min.compaction.lag.ms=2h\nproduce t", "no topic"),
];

#[test]
fn what_kafka_refuses_is_refused_by_name() {
    for (script, cause) in REFUSED {
        let failure = Session::new(None).run(script).expect_err(script);
        assert!(failure.message.contains(cause), "{script}\n{}", failure.message);
    }
}

#[test]
fn a_link_of_the_first_release_runs_with_the_nearest_valid_values() {
    for (script, _) in REFUSED {
        let migrated = without_conflicts(script);
        Session::new(None).run(&migrated).unwrap_or_else(|failure| panic!("{migrated}\n{}", failure.message));
    }
    assert_eq!(
        without_conflicts("producer add p batch.size=4KiB buffer.memory=1KiB"),
        "producer add p buffer.memory=1KiB batch.size=1024"
    );
    for (_, script) in crate::files_in("web/lessons/course") {
        assert_eq!(without_conflicts(&script), script);
    }
}

#[test]
fn by_duration_takes_what_java_does() {
    let add = |value: &str| {
        Session::new(None).run(&format!("topic create t\nconsumer add c topic=t auto.offset.reset={value}"))
    };
    for value in ["by_duration:P2DT3H4M5.5S", "by_duration:pt30m", "by_duration:P7D"] {
        add(value).unwrap();
    }
    for value in
        ["by_duration", "by_duration:1h", "by_duration:P", "by_duration:PT", "by_duration:P1M", "by_duration:-PT1H"]
    {
        assert!(add(value).unwrap_err().message.contains("by_duration:PT1H"), "{value}");
    }
}
