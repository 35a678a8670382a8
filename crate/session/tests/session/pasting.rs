//! Text as people really paste it.

use crate::{run, state};

#[test]
fn untidy_scripts_mean_the_same_as_the_clean_one() {
    let clean = "topic create t retention.ms=604800000 segment.bytes=10000000\nproduce t key=null value=\"a b\" header.h=hex:ff\nkill leader:t-0\nstep 1h\nexpect node broker-1 state=down";
    let untidy = [
        format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n\t  ")),
        clean.replace(" value", "\u{a0}value").replace(" t ", "\u{200b}\tt\u{2003}"),
        clean.replace("\"a b\"", "“a b”"),
        clean.replace('=', " = "),
        clean.replace("=6", "= 6").replace("bytes=", "bytes ="),
        clean.replace("1h", "1 h").replace("604800000", "7 days"),
        clean.replace("604800000", "604_800_000").replace("10000000", "10 MB"),
        [
            "topic create",
            "retention.ms",
            "produce",
            "null",
            "header.",
            "hex:",
            "kill leader",
            "step 1h",
            "expect node broker",
        ]
        .iter()
        .fold(clean.into(), |script: String, word| script.replace(word, &word.to_uppercase())),
    ];
    for script in untidy {
        assert!(state(&run(&script)) == state(&run(clean)), "{script}");
    }
}

#[test]
fn what_is_ambiguous_is_said() {
    let mut session = run("topic create t");
    assert!(
        session.run("topic alter t retention.bytes=10MB").unwrap()[0]
            .text
            .contains("10MB was read as 10000000 bytes. For powers of 1024, write 10MiB.")
    );
    assert!(session.run("produce t value=1 h").unwrap_err().message.contains("double quotes"));
    session.run("produce t key= value=x\nexpect record t-0 0 key=\"\" value=x").unwrap();
}

#[test]
fn settings_can_be_pasted_and_what_is_left_out_is_listed() {
    let cases = [
        (
            "# server.properties\nlog.retention.hours = 48\nlisteners=PLAINTEXT://:9092\nnum.partitions:4\nssl.key.password=secret\n",
            "cluster alter log.retention.hours=48 num.partitions=4",
            "listeners, ssl.key.password.",
        ),
        (
            "Dynamic configs for topic t are:\n  retention.ms=1000 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=1000}\n  preallocate=true sensitive=false synonyms={}",
            "topic alter t retention.ms=1000",
            "preallocate.",
        ),
        (
            "Topic: u\tTopicId: x\tPartitionCount: 2\tReplicationFactor: 3\tConfigs: cleanup.policy=compact,delete,segment.jitter.ms=5,min.insync.replicas=2\r\n\tTopic: u\tPartition: 0\tLeader: 1\tReplicas: 1,2,3\tIsr: 1,2,3",
            "topic create u partitions=2 replicas=3 cleanup.policy=compact,delete min.insync.replicas=2",
            "segment.jitter.ms.",
        ),
        (
            "num.partitions=\"4\"\nlog.segment.bytes=big",
            "cluster alter num.partitions=4",
            "the value \"big\" of log.segment.bytes.",
        ),
        (
            "bootstrap.servers=x:9092\nacks=1\ncompression.type=lz4",
            "producer alter default acks=1 compression.type=lz4",
            "bootstrap.servers.",
        ),
        (
            "acks=1\ngroup.id=billing\nbootstrap.servers=x:9092",
            "producer alter default acks=1",
            "bootstrap.servers, and these, which belong on a consumer add line: group=\"billing\".",
        ),
    ];
    for (pasted, command, left_out) in cases {
        let outcomes = run("topic create t").run(pasted).unwrap();
        assert_eq!(
            (outcomes[0].command.as_str(), &outcomes[1].text),
            (command, &format!("Not modelled, so left out: {left_out}"))
        );
    }
}
