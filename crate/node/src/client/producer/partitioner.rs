//! Which partition a record goes to. Client libraries disagree, so the same key can land in different places.
//! Kafka's counterpart is `BuiltInPartitioner`.

use crate::ids::java_hash;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Partitioner {
    /// The Java client's and kafkajs's.
    #[default]
    Murmur2,
    /// librdkafka's, and so that of kcat and of Confluent's clients for Python, .NET and Go.
    Crc32,
    /// Ignores keys.
    RoundRobin,
    /// Java's `String.hashCode`, as Kafka's first producer used it.
    Hashcode,
}

impl Partitioner {
    pub const NAMES: [(&str, Self); 4] = [
        ("murmur2", Self::Murmur2),
        ("crc32", Self::Crc32),
        ("round-robin", Self::RoundRobin),
        ("hashcode", Self::Hashcode),
    ];

    /// The number that is divided by the partition count. `None` if the key does not decide.
    pub fn hash(self, key: Option<&[u8]>) -> Option<u32> {
        match (self, key?) {
            (Self::RoundRobin, _) | (Self::Crc32, []) => None,
            (Self::Murmur2, key) => Some(murmur2(key) & 0x7fff_ffff),
            (Self::Crc32, key) => Some(logarium_log::checksum::crc32(key)),
            (Self::Hashcode, key) => Some(java_hash(&String::from_utf8_lossy(key)) as u32 & 0x7fff_ffff),
        }
    }

    pub fn partition(self, key: Option<&[u8]>, partitions: usize) -> Option<i32> {
        self.hash(key).map(|hash| (hash % partitions as u32) as i32)
    }
}

/// MurmurHash2, with Kafka's seed.
fn murmur2(key: &[u8]) -> u32 {
    const MULTIPLIER: u32 = 0x5bd1_e995;
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, byte| word << 8 | u32::from(*byte));
    let mut hash = 0x9747_b28c ^ key.len() as u32;
    for bytes in key.chunks(4) {
        hash = if bytes.len() == 4 {
            let mixed = word(bytes).wrapping_mul(MULTIPLIER);
            hash.wrapping_mul(MULTIPLIER) ^ (mixed ^ (mixed >> 24)).wrapping_mul(MULTIPLIER)
        } else {
            (hash ^ word(bytes)).wrapping_mul(MULTIPLIER)
        };
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(MULTIPLIER);
    hash ^ (hash >> 15)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn murmur2_gives_the_java_clients_values() {
        let keys = ["21", "foobar", "a-little-bit-long-string", "a-little-bit-longer-string", "abc"];
        let hashes = keys.map(|key| murmur2(key.as_bytes()) as i32);
        assert_eq!(hashes, [-973_932_308, -790_332_482, -985_981_536, -1_486_304_829, 479_470_107]);
    }

    #[test]
    fn libraries_disagree_about_a_key() {
        let partition = |partitioner: Partitioner| partitioner.partition(Some(b"TT0124"), 15);
        assert_eq!((partition(Partitioner::Murmur2), partition(Partitioner::Crc32)), (Some(10), Some(9)));
    }
}
