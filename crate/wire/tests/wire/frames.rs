use logarium_log::{BatchBuilder, Compression, ProducerStamp, Record};
use logarium_node::Random;
use logarium_wire::{APIS, Reply, Server};

use crate::{exchange, request, server};

/// Produce 3, with acks=all, to t-0.
fn produce(batch: &[u8]) -> Vec<u8> {
    let head = b"\0\0\0\x03\0\0\0\x07\0\x02me\xff\xff\xff\xff\0\0\x10\0\0\0\0\x01\0\x01t\0\0\0\x01\0\0\0\0";
    [&head[..], &(batch.len() as u32).to_be_bytes(), batch].concat()
}

fn batch(codec: Compression, value: &[u8]) -> Vec<u8> {
    let mut batch = BatchBuilder::default().compressed(codec);
    batch.push(&Record { value: Some(value), ..Record::default() });
    batch.build(ProducerStamp::NONE)
}

fn error_of_produce(server: &mut Server, batch: &[u8]) -> i16 {
    let Some(Reply::Frame(frame)) = exchange(server, 1, produce(batch)) else { panic!("no answer") };
    i16::from_be_bytes([frame[23], frame[24]])
}

#[test]
fn mutated_frames_cost_only_their_connection() {
    let mut random = Random::new(1, "mutations");
    for _ in 0..10 {
        let mut server = server();
        for turn in 0..1500 {
            let api = &APIS[random.below(APIS.len() as u64) as usize];
            let version = api.versions.start() + random.below(api.versions.len() as u64) as i16;
            let (header, body) = request(api, version, &mut random);
            let mut frame = if turn % 10 == 0 {
                produce(&batch(Compression::ALL[turn / 10 % 5], b"value"))
            } else {
                [header, body].concat()
            };
            for _ in 0..random.below(3) {
                let at = random.below(frame.len() as u64) as usize;
                match random.below(5) {
                    0 => frame.truncate(at + 1),
                    1 => frame[at] = 0x7f,
                    2 => frame.iter_mut().skip(at).take(4).for_each(|byte| *byte = 0xff),
                    _ => frame[at] ^= 1 << random.below(8),
                }
            }
            exchange(&mut server, 1 + turn as i32 % 3, frame);
        }
        server.session.submit("topic create fresh replicas=3\nproduce fresh\nexpect last error=NONE", false).unwrap();
        let end = std::iter::repeat_with(|| server.tick(5, Default::default())).find(|progress| progress.done);
        assert!(end.is_some_and(|progress| progress.failure.is_none()));
    }
}

#[test]
fn an_absurd_length_is_refused_before_anything_is_reserved() {
    let mut server = server();
    let metadata = b"\0\x03\0\x01\0\0\0\x07\0\x02me\x7f\xff\xff\xff";
    assert_eq!(exchange(&mut server, 1, metadata.to_vec()), Some(Reply::HangUp));
    // The same claim, in a subscription inside a JoinGroup that is valid.
    let join = b"\0\x0b\0\0\0\0\0\x07\0\x02me\0\x01t\0\0\x27\x10\0\0\0\x08consumer\0\0\0\x01\0\x05range\0\0\0\x06\0\0\x7f\xff\xff\xff";
    (1..=3).for_each(|broker| drop(exchange(&mut server, broker, join.to_vec())));
    assert_eq!(server.session.world().group("t").unwrap().members().count(), 1);
}

#[test]
fn a_batch_that_unpacks_without_end_is_refused() {
    let mut server = server();
    assert_eq!(error_of_produce(&mut server, &batch(Compression::Lz4, &vec![0; 65 << 20])), 87);
    assert_eq!(error_of_produce(&mut server, &batch(Compression::Lz4, b"fine")), 0);
}
