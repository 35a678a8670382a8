use logarium_inspect::exercise::answered;
use logarium_inspect::{Inspector, Spot, TransactionExtent, Verdict, Wanted};
use logarium_log::*;

const LOG: &str = "t-0/00000000000000000000.log";

fn disk_after(topic_settings: &str, script: &str) -> MemoryDisk {
    let session = crate::run(&format!(
        "cluster brokers=1 controllers=1
        topic create t {topic_settings}
        producer add a transactional.id=alpha transaction.timeout.ms=15m
        producer add b transactional.id=beta
        {script}"
    ));
    let world = session.world();
    world.processes[world.pid_named("broker-1").unwrap()].disk.clone()
}

fn inspect(disk: &MemoryDisk) -> Inspector {
    let mut inspector = Inspector::default();
    inspector.follow(disk, "");
    inspector
}

fn batch_at(inspector: &mut Inspector, offset: i64) -> Spot {
    let segments = answered(|| inspector.segments(LOG));
    let found = segments.iter().find_map(|path| answered(|| inspector.seek(path, Wanted::Offset(offset))));
    let (record, _) = found.unwrap();
    Spot::at(&record.path, record.position - batch::HEADER_SIZE as u64)
}

fn transaction_at(inspector: &mut Inspector, offset: i64) -> Option<TransactionExtent> {
    let spot = batch_at(inspector, offset);
    answered(|| inspector.transaction(&spot))
}

#[test]
fn records_markers_and_index_entries_lead_to_their_whole_transaction() {
    // In one stretch between signposts, across signposts, and across segments.
    for (settings, size) in [("", 10), ("", 40_000), ("segment.bytes=200", 10), ("segment.bytes=100", 10)] {
        let [a, b, plain] = ["by=a", "by=b", ""].map(|by| format!("produce t {by} size={size}"));
        let script = [
            "begin a", &a, "commit a", // 0 and 1
            "begin a", "begin b", &a, &b, &plain, &a, "abort a", // 2 to 6
            "commit b", "begin a", &a, &plain, // 7 to 9
        ];
        let disk = disk_after(settings, &script.join("\n"));
        let inspector = &mut inspect(&disk);
        let cases = [
            (&[0, 1][..], 0, Some(1), "id 0, with 1 record from offset 0 on. The marker at offset 1 commits it."),
            (&[2, 5, 6], 2, Some(6), "id 0, with 2 records from offset 2 on. The marker at offset 6 aborts it."),
            (&[3, 7], 3, Some(7), "id 1, with 1 record from offset 3 on. The marker at offset 7 commits it."),
            (&[8], 8, None, "id 0, with 1 record from offset 8 on. It is open: these files have no marker for it."),
        ];
        for (offsets, first, marker, words) in cases {
            let expected = TransactionExtent {
                text: format!("A transaction of producer {words}"),
                first_batch: Some(batch_at(inspector, first)),
                marker: marker.map(|offset| batch_at(inspector, offset)),
            };
            for offset in offsets {
                assert_eq!(transaction_at(inspector, *offset).as_ref(), Some(&expected), "{offset} {settings} {size}");
            }
        }
        assert_eq!(transaction_at(inspector, 4), None);
        let index = disk.list("t-0/").into_iter().find(|path| path.ends_with(".txnindex")).unwrap();
        assert_eq!(answered(|| inspector.transaction(&Spot::at(&index, 20))), transaction_at(inspector, 2));
    }
}

#[test]
fn the_coordinators_log_is_decoded() {
    let disk = disk_after("", "begin a\nproduce t by=a\nabort a");
    let mut inspector = inspect(&disk);
    let mut text = String::new();
    for path in disk.list("__transaction_state").iter().filter(|path| path.ends_with(".log")) {
        text += &String::from_utf8(answered(|| inspector.dump(path, 0, false)).output).unwrap();
    }
    for words in [
        r#"transactionalId="alpha" producerId=0 producerEpoch=0 transactionTimeout=900000 transactionState=0 (Empty)"#,
        r#"transactionState=1 (Ongoing) transactionPartitions=[{topic="t" partitions=[0]}]"#,
        "producerEpoch=1 transactionTimeout=900000 transactionState=3 (PrepareAbort)",
        "transactionState=5 (CompleteAbort) transactionPartitions=[]",
        "transactionVersion=2",
    ] {
        assert!(text.contains(words), "{words} in {text}");
    }
    assert!(!text.contains("unknown"), "{text}");
}

fn verdict(disk: &MemoryDisk, folder: Option<&str>) -> Verdict {
    let mut inspector = inspect(disk);
    answered(|| inspector.verdict(folder))
}

/// A batch that no coordinator has heard of, as a broker without KIP-890 may take.
fn append(disk: &mut MemoryDisk, timestamp: i64, producer: Option<ProducerStamp>) {
    let mut log = Log::open(disk, "t-0", LogConfig::default(), Checkpointed::default(), 0).unwrap();
    let mut batch = BatchBuilder::default();
    batch.push(&Record { timestamp, ..Record::default() });
    let bytes = producer.map_or(batch.build(ProducerStamp::NONE), |producer| batch.build_transactional(producer));
    log.append_as_leader(disk, &bytes, 0, timestamp).unwrap();
}

#[test]
fn an_open_transaction_is_noted_and_one_that_its_coordinator_has_ended_hangs() {
    let open = verdict(&disk_after("", "begin a\nproduce t by=a count=2"), None);
    assert_eq!((open.health, open.findings.len()), ("healthy", 0));
    assert!(open.notes[0].contains("producer id 0, with 2 records from offset 0 on, has no marker"), "{open:?}");

    let mut disk = disk_after("", "begin a\nproduce t by=a\ncommit a");
    let ended = verdict(&disk, None);
    assert_eq!((ended.findings.len(), ended.notes.len()), (0, 0), "{ended:?}");
    let position = disk.size(LOG).unwrap();
    append(&mut disk, 0, Some(ProducerStamp { id: 0, epoch: 1, base_sequence: 0 }));
    let hanging = verdict(&disk, None);
    assert!(hanging.summary.ends_with("A transaction seems to hang."), "{hanging:?}");
    let finding = &hanging.findings[0];
    assert_eq!(finding.spot, Spot::at(LOG, position));
    assert!(finding.lines[1].contains("has alpha as CompleteCommit, with no marker due to t-0"), "{finding:?}");
    assert!(finding.lines[3].ends_with("abort --topic t --partition 0 --start-offset 2."), "{finding:?}");
}

#[test]
fn without_the_coordinators_log_a_transaction_hangs_once_the_log_has_outlasted_the_greatest_timeout() {
    let mut disk = MemoryDisk::default();
    append(&mut disk, 1000, Some(ProducerStamp { id: 7, epoch: 0, base_sequence: 0 }));
    append(&mut disk, 901_000, None);
    assert!(verdict(&disk, None).findings.is_empty());
    append(&mut disk, 901_001, None);
    assert!(verdict(&disk, None).findings[0].lines[1].starts_with("It probably hangs"));
    // The damaged batch might have been its marker.
    let last = disk.size(LOG).unwrap() - 1;
    append(&mut disk, 901_002, None);
    *disk.byte_mut(LOG, last).unwrap() ^= 1;
    assert!(!verdict(&disk, None).summary.contains("hang"));
}

#[test]
fn a_partition_that_is_loaded_as_a_topic_keeps_its_transactions() {
    let script = "begin a\nproduce t by=a\nabort a\nbegin a\nproduce t by=a\ncommit a\nbegin b\nproduce t by=b";
    let mut inspector = inspect(&disk_after("", script));
    let mut session = crate::run("topic create copy replicas=3");
    session.import("copy", &answered(|| inspector.adopt(LOG, 0)).output).unwrap();
    let checks = "step 2s
        expect record copy-0 0 aborted=true
        expect record copy-0 3 control=commit
        expect partition copy-0 last-stable=4 high-watermark=5
        producer add own transactional.id=own
        begin own
        produce copy by=own
        commit own
        expect partition copy-0 last-stable=4 high-watermark=7
        fetch copy-0 offset=0 isolation.level=read_committed
        expect last records=1
        why partition copy-0";
    session.run(checks).unwrap();
}
