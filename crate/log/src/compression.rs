//! The four codecs, in the framings that Kafka's Java client writes. Only a batch's records are compressed.

use std::io::{Read, Write};

use crate::codec::Reader;
use crate::{Error, Result, gzip};

/// What one batch may unpack to. Kafka has no limit, but a few crafted bytes could otherwise fill the memory.
pub const MAX_UNPACKED_BYTES: usize = 64 << 20;

/// Java's snappy library starts a stream with a magic word and two version numbers, then blocks with their lengths.
const SNAPPY_HEADER: &[u8; 16] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";
const SNAPPY_BLOCK: usize = 32 << 10;

const UNREADABLE: Error = Error::Corrupt("the records cannot be decompressed");
const TOO_LARGE: Error = Error::InvalidRecord("the batch unpacks to more than 64 MiB, which is the limit");

/// In the order of their numbers in a batch's attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    #[default]
    None,
    Gzip,
    Snappy,
    Lz4,
    Zstd,
}

impl Compression {
    pub const ALL: [Self; 5] = [Self::None, Self::Gzip, Self::Snappy, Self::Lz4, Self::Zstd];
    pub const NAMES: [&str; 5] = ["none", "gzip", "snappy", "lz4", "zstd"];

    pub fn numbered(number: i16) -> Result<Self> {
        Self::ALL.get(number as usize).copied().ok_or(Error::Corrupt("the batch names an unknown codec"))
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub(crate) fn pack(self, plain: &[u8], out: &mut Vec<u8>) {
        let written = match self {
            Self::None => out.write_all(plain),
            Self::Gzip => gzip::pack(plain, out),
            Self::Snappy => pack_snappy(plain, out),
            Self::Lz4 => {
                let frame = lz4_flex::frame::FrameInfo::new().block_size(lz4_flex::frame::BlockSize::Max64KB);
                let mut encoder = lz4_flex::frame::FrameEncoder::with_frame_info(frame, out);
                encoder.write_all(plain).and_then(|()| Ok(encoder.try_finish()?))
            }
            Self::Zstd => {
                out.write_all(&ruzstd::encoding::compress_to_vec(plain, ruzstd::encoding::CompressionLevel::Fastest))
            }
        };
        assert!(written.is_ok(), "writing to memory cannot fail");
    }

    pub fn unpack(self, packed: &[u8]) -> Result<Vec<u8>> {
        match self {
            Self::None => Ok(packed.into()),
            Self::Gzip => within_limit(gzip::unpack(packed, MAX_UNPACKED_BYTES).ok_or(UNREADABLE)?),
            Self::Snappy => unpack_snappy(packed),
            Self::Lz4 => read_within_limit(&mut lz4_flex::frame::FrameDecoder::new(packed)),
            Self::Zstd => unpack_zstd(packed),
        }
    }
}

fn read_within_limit(decoder: &mut dyn Read) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    decoder.take(MAX_UNPACKED_BYTES as u64 + 1).read_to_end(&mut plain).or(Err(UNREADABLE))?;
    within_limit(plain)
}

fn within_limit(plain: Vec<u8>) -> Result<Vec<u8>> {
    if plain.len() > MAX_UNPACKED_BYTES { Err(TOO_LARGE) } else { Ok(plain) }
}

/// The crate's `Read` would do too, but it brings the text of every error into the page's engine.
fn unpack_zstd(mut packed: &[u8]) -> Result<Vec<u8>> {
    use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
    let (mut decoder, mut plain) = (FrameDecoder::new(), Vec::new());
    decoder.init(&mut packed).or(Err(UNREADABLE))?;
    while !decoder.is_finished() && plain.len() <= MAX_UNPACKED_BYTES {
        decoder.decode_blocks(&mut packed, BlockDecodingStrategy::UptoBlocks(1)).or(Err(UNREADABLE))?;
        decoder.collect_to_writer(&mut plain).or(Err(UNREADABLE))?;
    }
    within_limit(plain)
}

fn pack_snappy(plain: &[u8], out: &mut Vec<u8>) -> std::io::Result<()> {
    out.extend(SNAPPY_HEADER);
    let mut encoder = snap::raw::Encoder::new();
    for block in plain.chunks(SNAPPY_BLOCK) {
        let packed = encoder.compress_vec(block)?;
        out.extend((packed.len() as u32).to_be_bytes());
        out.extend(packed);
    }
    Ok(())
}

fn unpack_snappy(packed: &[u8]) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    let mut unpack_block = |block: &[u8]| {
        let (start, length) = (plain.len(), snap::raw::decompress_len(block).or(Err(UNREADABLE))?);
        // No element of the format stands for more than 32 times its own size.
        if length > block.len().saturating_mul(32) {
            return Err(UNREADABLE);
        }
        if length > MAX_UNPACKED_BYTES - start {
            return Err(TOO_LARGE);
        }
        plain.resize(start + length, 0);
        snap::raw::Decoder::new().decompress(block, &mut plain[start..]).map(drop).or(Err(UNREADABLE))
    };
    if packed.starts_with(&SNAPPY_HEADER[..8]) {
        let mut reader = Reader::new(packed);
        reader.take(SNAPPY_HEADER.len())?;
        while reader.remaining() > 0 {
            let length = reader.u32()?;
            unpack_block(reader.take(length as usize)?)?;
        }
    } else {
        // librdkafka writes one bare block.
        unpack_block(packed)?;
    }
    Ok(plain)
}
