//! How large a world may grow, and which names its clients may have. Kafka has none of these limits.

/// Over all disks. A WebAssembly instance has 4 GiB at most, and often less.
pub const MAX_STORED_BYTES: u64 = 1 << 30;
pub const MAX_CLIENTS: usize = 128;
/// Of one step. It keeps every sum of times far from overflowing.
pub const MAX_DURATION_MS: i64 = 36_500 * logarium_log::units::DAY;

/// The producer that sends a record unless another is named.
pub const DEFAULT_PRODUCER: &str = "default";

/// Whether no client may have this name.
pub fn is_reserved(name: &str) -> bool {
    name == "console" || ["broker-", "controller-"].iter().any(|kind| name.to_ascii_lowercase().starts_with(kind))
}
