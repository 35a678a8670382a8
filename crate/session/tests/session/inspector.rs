use logarium_inspect::exercise::{self, answered, assert_tiles};
use logarium_inspect::{Inspector, Spot, Verdict, Wanted};
use logarium_log::*;
use logarium_node::Random;

const LOG: &str = "t-0/00000000000000000000.log";

fn disk() -> MemoryDisk {
    let session = crate::run(
        "
        cluster brokers=1 controllers=1 metadata.log.max.snapshot.interval.ms=10s
        topic create t segment.bytes=1KiB index.interval.bytes=100
        consumer add a topic=t group=classic
        consumer add b topic=t group=new group.protocol=consumer
        produce t count=30 every=1s key=k header.h=null
        topic create packed
        producer add p compression.type=lz4
        produce packed by=p count=90 burst=45
        step 10s
        stop broker-1",
    );
    let world = session.world();
    world.processes[world.pid_named("broker-1").unwrap()].disk.clone()
}

fn inspect(disk: &MemoryDisk) -> Inspector {
    let mut inspector = Inspector::default();
    inspector.follow(disk, "");
    inspector
}

fn verdict(disk: &MemoryDisk) -> Verdict {
    let mut inspector = inspect(disk);
    answered(|| inspector.verdict(Some("t-0/")))
}

#[test]
fn every_byte_of_a_log_directory_is_named_and_none_is_unknown() {
    let (disk, mut names) = (disk(), String::new());
    let mut inspector = inspect(&disk);
    for (path, file) in disk.files() {
        for position in (0..file.bytes.size()).step_by(23) {
            let spot = Spot { depth: 99, inner: Some(position), ..Spot::at(path, position) };
            let fields = answered(|| inspector.fields(&spot));
            assert_tiles(&fields, 0..file.bytes.size());
            assert!(!fields.iter().any(|field| field.has_damage() || field.name == "bytes"), "{path}");
        }
        names += &String::from_utf8(answered(|| inspector.dump(path, 0, false)).output).unwrap();
    }
    assert!(!names.contains("unknown"), "{names}");
    for words in [
        "TopicRecord name=\"t\"",
        "SnapshotFooter",
        "assignment={assignedPartitions=[{topic=\"t\"",
        "ConsumerGroupCurrentMemberAssignment",
        "brokerEpoch",
    ] {
        assert!(names.contains(words), "{words}");
    }
}

#[test]
fn a_page_gives_the_offset_of_the_open_record_unless_that_is_impossible() {
    let offset_at = |disk: &MemoryDisk, position| {
        let (mut inspector, spot) = (inspect(disk), Spot { depth: 99, ..Spot::at(LOG, position) });
        answered(|| inspector.page(&spot)).unwrap().record_offset
    };
    let mut disk = disk();
    let second = AnyBatch::claimed_size(&disk.read_all(LOG)).unwrap();
    // Byte 60 ends a batch's header, and byte 64 is its first record's offset delta.
    assert_eq!([60, 64, second + 64].map(|position| offset_at(&disk, position)), [None, Some(0), Some(1)]);
    *disk.byte_mut(LOG, 64).unwrap() = 1; // -1, in zigzag
    assert_eq!(offset_at(&disk, 64), None);
}

#[test]
fn a_lookup_arrives_where_the_log_itself_does() {
    let mut disk = disk();
    let (mut inspector, log) = (
        inspect(&disk),
        Log::open(
            &mut disk,
            "t-0",
            LogConfig::default(),
            Checkpointed { clean_shutdown: true, ..Default::default() },
            0,
        )
        .unwrap(),
    );
    for offset in 0..30 {
        let segment = log.segment_for(offset);
        let (position, header) = segment.find_offset(&disk, offset).unwrap().unwrap();
        for wanted in [Wanted::Offset(offset), Wanted::Time(header.max_timestamp)] {
            let steps = answered(|| inspector.lookup(LOG, wanted)).steps;
            let seek = steps.iter().find(|step| step.text.starts_with("Seek")).unwrap();
            assert_eq!(seek.spot.position, segment.indexed_position(&disk, offset));
            assert_eq!(steps.last().unwrap().spot, Spot { depth: 1, ..Spot::at(&segment.path, position + 61) });
        }
    }
}

#[test]
fn the_verdict_says_what_recovery_then_does_wherever_a_byte_is_changed() {
    let mut whole = disk();
    assert_eq!(verdict(&whole).health, "healthy");
    // The log is opened below as after a crash, with its recovery point at 0.
    whole.replace("recovery-point-offset-checkpoint", b"0\n1\nt 0 0\n").unwrap();
    // Each batch is 81 bytes. No checksum covers its offset, its leader epoch or its magic byte.
    for at in (170..174).chain(179..243) {
        let mut disk = whole.clone();
        *disk.byte_mut(LOG, at).unwrap() ^= 0x41;
        let lines = verdict(&disk).findings.remove(0).lines;
        let mut log = Log::open(&mut disk, "t-0", LogConfig::default(), Checkpointed::default(), 0).unwrap();
        let [LogEvent::TailCut { offset: 2, bytes, .. }] = log.take_events()[..] else { panic!("at {at}") };
        assert!(
            lines[0].contains("at byte 162") && lines[3].contains(&format!("2 later segments, dropping {bytes} bytes")),
            "{at}: {lines:?}"
        );
        assert_eq!(lines[1..3], ["At risk: offset 2.", "Readable beyond it: 27 records, from offset 3 on."], "{at}");
    }
}

#[test]
fn no_cut_is_foretold_where_kafkas_recovery_does_not_look() {
    let whole = disk();
    for (at, byte) in [(162, 0x7f), (169, 0), (178, 0x43)] {
        let mut disk = whole.clone();
        *disk.byte_mut(LOG, at).unwrap() = byte;
        let lines = verdict(&disk).findings.remove(0).lines;
        assert!(lines.len() == 4 && lines[3].contains("do not count on it"), "{at}: {lines:?}");
    }
}

#[test]
fn a_segment_whose_last_batch_runs_into_the_next_is_damaged() {
    let mut disk = disk();
    disk.delete(&LOG.replace(".log", ".timeindex"));
    let bytes = disk.read_all(LOG);
    let last_batch = (0..11).fold(0, |at, _| at + AnyBatch::claimed_size(&bytes[at as usize..]).unwrap());
    *disk.byte_mut(LOG, last_batch + 7).unwrap() += 5;
    assert!(verdict(&disk).findings[0].lines[0].contains("do not fit"), "{:?}", verdict(&disk));
}

#[test]
fn a_changed_index_is_damaged_whenever_it_would_mislead_a_lookup() {
    let whole = disk();
    let first_time = BatchHeader::read(&whole.read_all(LOG)).unwrap().max_timestamp;
    let mut misleading = 0;
    for index in [".index", ".timeindex"].map(|extension| LOG.replace(".log", extension)) {
        for (at, bits) in (0..whole.size(&index).unwrap()).flat_map(|at| [(at, 1), (at, 8), (at, 0x80)]) {
            let mut disk = whole.clone();
            *disk.byte_mut(&index, at).unwrap() ^= bits;
            let mut inspector = inspect(&disk);
            let mut wanted =
                (0..12).flat_map(|offset| [Wanted::Offset(offset), Wanted::Time(first_time + 1000 * offset)]);
            if wanted.any(|wanted| {
                !answered(|| inspector.lookup(LOG, wanted)).steps.pop().unwrap().text.starts_with("Arrive")
            }) {
                misleading += 1;
                let Verdict { findings, .. } = verdict(&disk);
                assert!(findings.len() == 1 && findings[0].spot.path == index, "{index} {at} {bits}: {findings:?}");
                assert!(findings[0].lines[2].contains("delete t-0/00000000000000000000.index,"));
            }
        }
    }
    assert!(misleading > 50, "{misleading}");
}

#[test]
fn a_lookup_does_not_arrive_where_a_fetch_would_not() {
    let whole = disk();
    let index = LOG.replace(".log", ".index");
    let ending = |path: &str, at, byte| {
        let mut disk = whole.clone();
        *disk.byte_mut(path, at).unwrap() = byte;
        let mut inspector = inspect(&disk);
        answered(|| inspector.lookup(LOG, Wanted::Offset(2))).steps.pop().unwrap().text
    };
    // The first entry says that offset 2 is at byte 162.
    assert!(ending(&index, 7, 162).starts_with("Arrive at offset 2"));
    assert!(ending(&index, 7, 163).contains("no batch starts where it points"));
    assert!(ending(&index, 7, 243).contains("points past the record"));
    assert!(ending(LOG, 240, 0xff).contains("runs into damage"));
}

#[test]
fn the_indexes_of_a_growing_log_are_checked_as_it_grows() {
    let mut disk = MemoryDisk::default();
    let config = LogConfig { segment_bytes: 1000, index_interval_bytes: 100, ..LogConfig::default() };
    let mut log = Log::open(&mut disk, "t-0", config, Checkpointed::default(), 0).unwrap();
    let mut inspector = Inspector::default();
    for offset in 0..40 {
        let mut builder = BatchBuilder::default();
        builder.push(&Record { timestamp: 1 + offset * 7 % 23, ..Record::default() });
        let mut batch = builder.build(ProducerStamp::NONE);
        batch[7] = offset as u8;
        log.append_as_follower(&mut disk, &batch, 0).unwrap();
        inspector.follow(&disk, "t-0/");
        assert_eq!(answered(|| inspector.verdict(Some("t-0/"))).health, "healthy", "{offset}");
    }
    *disk.byte_mut(&LOG.replace(".log", ".index"), 7).unwrap() ^= 1;
    assert!(inspector.follow(&disk, "t-0/"));
    assert_eq!(answered(|| inspector.verdict(Some("t-0/"))).health, "damaged");
}

#[test]
fn padding_is_healthy_and_a_cut_tail_is_told_apart() {
    let (mut disk, last) = (disk(), "t-0/00000000000000000024");
    disk.append(&format!("{last}.index"), &vec![0; 10 << 20]).unwrap();
    disk.append(&format!("{last}.log"), &vec![0; 300_000]).unwrap();
    let padded = verdict(&disk);
    assert!(padded.health == "healthy" && padded.notes[0].starts_with("Zeros pad 2 files"), "{padded:?}");
    disk.truncate(&format!("{last}.log"), 100);
    assert!(verdict(&disk).findings[0].lines[2].contains("being written"));
}

#[test]
fn a_record_of_an_unknown_type_is_shown_raw() {
    let (mut disk, mut batch, path) = (MemoryDisk::default(), BatchBuilder::default(), "__cluster_metadata-0/0.log");
    batch.push(&Record { value: Some(&[1, 99, 0, 7]), ..Record::default() });
    batch.push(&Record { value: Some(&[1, 20, 9, 0]), ..Record::default() });
    disk.append(path, &batch.build(ProducerStamp::NONE)).unwrap();
    let text = String::from_utf8(inspect(&disk).dump(path, 0, false).unwrap().output).unwrap();
    assert!(text.contains("unknown value hex:01630007") && text.contains("unknown value hex:01140900"), "{text}");
}

#[test]
fn a_value_in_schema_registrys_format_opens_to_its_schema_id() {
    let (mut disk, mut batch) = (MemoryDisk::default(), BatchBuilder::default());
    batch.push(&Record { value: Some(b"\0\0\0\x01\x02avro"), ..Record::default() });
    disk.append(LOG, &batch.build(ProducerStamp::NONE)).unwrap();
    let fields = inspect(&disk).fields(&Spot::at(LOG, 68)).unwrap();
    assert_tiles(&fields, 0..disk.size(LOG).unwrap());
    let value = fields[0].children.last().unwrap().children.iter().find(|field| field.name == "value").unwrap();
    let parts: Vec<_> = value.children.iter().map(|field| format!("{} {}", field.name, field.value)).collect();
    assert_eq!(parts, ["magic 0", "schemaId 258", "payload \"avro\""]);
}

#[test]
fn no_damage_makes_a_decoder_panic() {
    let (disk, mut random) = (disk(), Random::new(1, "damage"));
    let paths = disk.list("");
    for _ in 0..1500 {
        let path = random.pick(&paths).unwrap();
        let mut bytes = disk.read(path, 0, 1500);
        for _ in 0..=random.below(3) {
            let at = random.below(bytes.len() as u64) as usize;
            match bytes.get_mut(at) {
                Some(byte) if random.below(5) > 0 => *byte = *random.pick(&[0, 1, 2, 0x7f, 0x80, 0xff]).unwrap(),
                _ => bytes.truncate(at),
            }
        }
        exercise::file(if random.below(4) == 0 { random.pick(&exercise::FILE_NAMES).unwrap() } else { path }, &bytes);
    }
}
