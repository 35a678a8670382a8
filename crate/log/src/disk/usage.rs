//! How many bytes a disk holds. It is kept up as files change, because the metrics ask for it every second.

use crate::internal_topics::is_internal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub total: u64,
    /// The part that is in the segments of users' topics. Under `scale`, each of these bytes stands for many.
    in_users_segments: u64,
}

impl Usage {
    pub fn add(&mut self, path: &str, bytes: u64) {
        self.total += bytes;
        if is_users_segment(path) {
            self.in_users_segments += bytes;
        }
    }

    pub(super) fn subtract(&mut self, path: &str, bytes: u64) {
        self.total -= bytes;
        if is_users_segment(path) {
            self.in_users_segments -= bytes;
        }
    }

    /// In production units.
    pub fn scaled(&self, scale: u64) -> u64 {
        self.total - self.in_users_segments + self.in_users_segments * scale
    }
}

/// A segment that has been renamed, as to `.log.deleted`, still counts.
fn is_users_segment(path: &str) -> bool {
    let Some((folder, file)) = path.split_once('/') else { return false };
    file.contains(".log") && folder.rsplit_once('-').is_some_and(|(topic, _)| !is_internal(topic))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::{Disk, MemoryDisk};

    /// Each has what one of its bytes stands for, at a scale of 1,000.
    const FILES: [(&str, u64); 6] = [
        ("my-orders-0/0.log", 1000),
        ("my-orders-0/0.log.deleted", 1000),
        ("my-orders-0/0.index", 1),
        ("__consumer_offsets-7/0.log", 1),
        ("__cluster_metadata-0/0.log", 1),
        ("meta.properties", 1),
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn usage_equals_the_sum_of_the_files(changes in prop::collection::vec((0..7, 0..6usize, 0..6usize), 0..40)) {
            let mut disk = MemoryDisk::default();
            for (change, file, number) in changes {
                let path = FILES[file].0;
                match change {
                    0 => disk.append(path, &vec![1; number]).unwrap(),
                    1 => disk.replace(path, &vec![1; number]).unwrap(),
                    2 => disk.truncate(path, number as u64),
                    3 => disk.rename(path, FILES[number].0),
                    4 => disk.delete(path),
                    5 => disk.restore(path, disk.file(FILES[number].0).cloned().unwrap_or_default(), 1),
                    _ => _ = disk.lose_power(|length| length / 2),
                }
                let sizes = FILES.map(|(path, factor)| (disk.size(path).unwrap_or(0), factor));
                prop_assert_eq!(disk.used(), sizes.iter().map(|(size, _)| size).sum::<u64>());
                prop_assert_eq!(disk.usage().scaled(1000), sizes.iter().map(|(size, factor)| size * factor).sum::<u64>());
            }
        }
    }
}
