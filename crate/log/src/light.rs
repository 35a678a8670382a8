//! What differs in the *light engine*, the small module that a figure starts with. It gives the same bytes as the whole
//! one. Before a figure does what it has left out, the page loads the whole engine and replays the run there.

pub const IS_LIGHT: bool = cfg!(all(feature = "light", target_arch = "wasm32"));

/// Marks code that the light engine is never asked to run. There it is a trap, so the compiler drops all that follows.
#[inline(always)]
pub fn left_out() {
    if IS_LIGHT {
        std::process::abort();
    }
}

const CASTAGNOLI: u32 = 0x82f6_3b78;
const IEEE: u32 = 0xedb8_8320;

/// The checksum of a batch.
pub fn crc32c(bytes: &[u8]) -> u32 {
    if IS_LIGHT { small_crc::<CASTAGNOLI>(bytes) } else { crc32c::crc32c(bytes) }
}

/// The checksum of zip, of old messages and of librdkafka's partitioner.
pub fn crc32(bytes: &[u8]) -> u32 {
    if IS_LIGHT { small_crc::<IEEE>(bytes) } else { crc32fast::hash(bytes) }
}

/// Half a byte at a time. The libraries are quicker, but their tables are 24 KiB that do not compress.
fn small_crc<const POLYNOMIAL: u32>(bytes: &[u8]) -> u32 {
    let table = &const { crc_table(POLYNOMIAL) };
    let shift = |crc: u32| (crc >> 4) ^ table[crc as usize & 15];
    !bytes.iter().fold(!0, |crc, byte| shift(shift(crc ^ u32::from(*byte))))
}

const fn crc_table(polynomial: u32) -> [u32; 16] {
    let (mut table, mut step) = ([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], 0);
    while step < 4 * 16 {
        let entry = &mut table[step / 4];
        *entry = (*entry >> 1) ^ ((*entry & 1) * polynomial);
        step += 1;
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_small_checksums_are_those_of_the_libraries() {
        let all: Vec<u8> = (0..=255).rev().collect();
        for bytes in (0..=all.len()).map(|length| &all[..length]) {
            assert_eq!([small_crc::<CASTAGNOLI>(bytes), small_crc::<IEEE>(bytes)], [crc32c(bytes), crc32(bytes)]);
        }
    }
}
