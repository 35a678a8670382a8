//! The two checksums: CRC-32C, which a batch carries, and CRC-32, which older messages and our own formats do.
//!
//! Their lookup tables are worked out on first use. They do not compress, so as constants they would add 32 KB to what a
//! figure downloads.

use std::sync::LazyLock;

use crc::{CRC_32_ISCSI, CRC_32_ISO_HDLC, Crc, Table};

type Algorithm = Crc<u32, Table<16>>;

/// Takes its bytes a piece at a time.
pub type Hasher = crc::Digest<'static, u32, Table<16>>;

static CRC32C: LazyLock<Box<Algorithm>> = LazyLock::new(|| Box::new(Algorithm::new(&CRC_32_ISCSI)));
static CRC32: LazyLock<Box<Algorithm>> = LazyLock::new(|| Box::new(Algorithm::new(&CRC_32_ISO_HDLC)));

pub fn crc32c(bytes: &[u8]) -> u32 {
    CRC32C.checksum(bytes)
}

pub fn crc32(bytes: &[u8]) -> u32 {
    CRC32.checksum(bytes)
}

pub fn crc32_hasher() -> Hasher {
    CRC32.digest()
}

/// The checksum of some earlier bytes and these, from that of the earlier ones.
pub fn crc32_continued(earlier: u32, bytes: &[u8]) -> u32 {
    // This undoes the algorithm's last steps, which invert the bits and reverse them.
    let mut hasher = CRC32.digest_with_initial((!earlier).reverse_bits());
    hasher.update(bytes);
    hasher.finalize()
}

#[test]
fn each_gives_its_published_check_value() {
    assert_eq!((crc32c(b"123456789"), crc32(b"123456789")), (0xe306_9283, 0xcbf4_3926));
    assert_eq!(crc32_continued(crc32_continued(0, b"1234"), b"56789"), 0xcbf4_3926);
}
