use bytes::{Bytes, BytesMut};
use kafka_protocol::messages::{RequestKind, ResponseKind};
use logarium_node::Random;
use logarium_wire::{APIS, Reply};

use crate::{exchange, request, server};

/// The guard is sound only if it reads each request exactly as the decoder does.
#[test]
fn every_layout_agrees_with_the_decoder() {
    let mut random = Random::new(1, "outlines");
    for (api, version) in APIS.iter().flat_map(|api| api.versions.clone().map(move |version| (api, version))) {
        for _ in 0..30 {
            let (_, body) = request(api, version, &mut random);
            let (mut rest, mut again) = (Bytes::from(body.clone()), BytesMut::new());
            RequestKind::decode(api.key, &mut rest, version).unwrap().encode(&mut again, version).unwrap();
            assert!(rest.is_empty() && again == body, "{:?} {version}", api.key);
        }
    }
}

#[test]
fn every_version_that_is_advertised_is_answered_in_that_version() {
    let (mut server, mut random) = (server(), Random::new(1, "versions"));
    for (api, version) in APIS.iter().flat_map(|api| api.versions.clone().map(move |version| (api, version))) {
        let mut answered = 0;
        for turn in 0..9 {
            let (header, body) = request(api, version, &mut random);
            match exchange(&mut server, 1 + turn % 3, [header, body].concat()) {
                Some(Reply::Frame(frame)) if !frame.is_empty() => {
                    assert_eq!(frame[..8], [(frame.len() as u32 - 4).to_be_bytes(), 7u32.to_be_bytes()].concat());
                    let mut body = Bytes::from(frame).split_off(8 + api.key.response_header_version(version) as usize);
                    ResponseKind::decode(api.key, &mut body, version).unwrap();
                    assert!(body.is_empty());
                    answered += 1;
                }
                // Only `acks=0` may be answered so.
                Some(_) => assert_eq!(api.key as i16, 0, "version {version}"),
                None => {}
            }
        }
        assert!(answered > 0, "{:?} {version}", api.key);
    }
}
