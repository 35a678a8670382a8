//! Seeded random numbers (SplitMix64). Written out here because a seed must give the same run in every version.

use uuid::Uuid;

#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// Streams of one seed with different names have nothing to do with each other.
    pub fn new(seed: u64, name: &str) -> Self {
        name.bytes().fold(Self(seed), |mut random, byte| Self(random.bits() ^ u64::from(byte)))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.bits() % bound.max(1)
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u64) as usize)
    }

    /// Fisher and Yates's.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }

    pub fn uuid(&mut self) -> Uuid {
        // With the top bit clear, its base64 form never starts with a dash, which Kafka avoids too.
        uuid::Builder::from_random_bytes((u128::from(self.bits() >> 1) << 64 | u128::from(self.bits())).to_be_bytes())
            .into_uuid()
    }
}

/// Each purpose has its own stream, so that one more election does not move a keyless record to another partition.
#[derive(Clone, Copy)]
pub enum Purpose {
    Timers,
    Ids,
    Placement,
    Network,
    Faults,
}

#[derive(Clone, Debug)]
pub struct Streams([Random; 5]);

impl Streams {
    pub fn new(seed: u64, owner: &str) -> Self {
        let mut source = Random::new(seed, owner);
        Self(std::array::from_fn(|_| Random(source.bits())))
    }

    pub fn of(&mut self, purpose: Purpose) -> &mut Random {
        &mut self.0[purpose as usize]
    }
}
