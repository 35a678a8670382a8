//! The gzip framing around a deflate stream (RFC 1952).
//!
//! flate2 has its own, but that brings a second CRC-32, whose table adds 16 KB to what a figure downloads.

use std::io::{Read, Write};

use crate::checksum::crc32;
use crate::codec::Reader;

/// The magic number and the method, deflate. Then no flags, no time, no hint of the level, and an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];

/// The flags for the header's optional parts.
const HAS_CHECKSUM: u8 = 2;
const HAS_EXTRA: u8 = 4;
const HAS_NAME: u8 = 8;
const HAS_COMMENT: u8 = 16;

fn trailer(plain: &[u8]) -> Vec<u8> {
    [crc32(plain).to_le_bytes(), (plain.len() as u32).to_le_bytes()].concat()
}

pub(crate) fn pack(plain: &[u8], out: &mut Vec<u8>) -> std::io::Result<()> {
    out.extend(HEADER);
    let mut encoder = flate2::write::DeflateEncoder::new(out, flate2::Compression::default());
    encoder.write_all(plain)?;
    encoder.finish()?.write_all(&trailer(plain))
}

/// Unpacks one member after another. It stops as soon as it has more than `limit` bytes. `None` if they are damaged.
pub(crate) fn unpack(mut packed: &[u8], limit: usize) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    loop {
        packed = &packed[header_size(packed)?..];
        let start = plain.len();
        let decoder = flate2::bufread::DeflateDecoder::new(&mut packed);
        decoder.take((limit - start) as u64 + 1).read_to_end(&mut plain).ok()?;
        if plain.len() > limit {
            return Some(plain);
        }
        packed = packed.strip_prefix(&trailer(&plain[start..])[..])?;
        if packed.is_empty() {
            return Some(plain);
        }
    }
}

fn header_size(packed: &[u8]) -> Option<usize> {
    let mut reader = Reader::new(packed);
    let flags = reader.take(HEADER.len()).ok().filter(|fixed| fixed[..3] == HEADER[..3])?[3];
    if flags & HAS_EXTRA != 0 {
        let length = reader.take(2).ok()?;
        reader.take(u16::from_le_bytes([length[0], length[1]]).into()).ok()?;
    }
    for text in [HAS_NAME, HAS_COMMENT] {
        while flags & text != 0 && reader.take(1).ok()? != [0] {}
    }
    if flags & HAS_CHECKSUM != 0 {
        let expected = crc32(&packed[..reader.position()]).to_le_bytes();
        reader.take(2).ok().filter(|found| **found == expected[..2])?;
    }
    Some(reader.position())
}

#[test]
fn it_agrees_with_flate2() {
    let plain = b"an order, an order, an order".repeat(50);
    let packed_by = |builder: flate2::GzBuilder| {
        let mut encoder = builder.write(Vec::new(), flate2::Compression::default());
        encoder.write_all(&plain).unwrap();
        encoder.finish().unwrap()
    };
    let mut ours = Vec::new();
    pack(&plain, &mut ours).unwrap();
    assert_eq!(ours, packed_by(flate2::GzBuilder::new()));
    let named = packed_by(flate2::GzBuilder::new().extra([1, 2]).filename("a").comment("b"));
    assert_eq!(unpack(&[&named[..], &ours].concat(), 1 << 20), Some(plain.repeat(2)));
    assert!((0..named.len()).all(|length| unpack(&named[..length], 1 << 20).is_none()));
    assert_eq!(unpack(&ours, 10).unwrap().len(), 11);
}
