//! Names every byte of Kafka's files, for the inspector. Damage is described, never fatal.
//!
//! The result is a tree of [`Field`]s. At every depth they follow one another without gap or overlap. Only the part
//! around a [`Focus`] is spelled out, so a batch of a million records costs no more than a small one.

mod batch;
mod internal;
mod layouts;
mod legacy;
mod meanings;
mod schema;
mod schema_registry;
mod tables;
mod text;
mod walk;

use std::ops::Range;

pub use batch::{batch, find_record};
pub use internal::{Topic, describe};
pub use schema_registry::schema_id;
pub use tables::{Table, producer_snapshot};
pub use text::{TextKind, text_file};

/// As a focus, it lists every item and opens none.
pub const EVERYWHERE: u64 = u64::MAX;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub value: String,
    pub meaning: &'static str,
    /// How the value follows from the bytes, where that is not plain.
    pub working: String,
    /// Positions in the file, or in the unpacked bytes of a field above.
    pub range: Range<u64>,
    pub damaged: bool,
    /// It stands for several neighbours that are far from the focus.
    pub folded: bool,
    /// For a checksum, the bytes that it covers.
    pub covers: Option<Range<u64>>,
    /// For a record, its offset.
    pub offset: Option<i64>,
    /// For an index entry, where it leads in the log.
    pub leads_to: Option<Place>,
    /// For compressed bytes, what they unpack to. The children then lie in these.
    pub unpacked: Option<Vec<u8>>,
    pub children: Vec<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Position(u64),
    Offset(i64),
}

/// A byte of the file and, if that is compressed, a byte of what it unpacks to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    pub position: u64,
    pub inner: Option<u64>,
}

impl Field {
    pub fn plain(name: &'static str, value: String, meaning: &'static str, range: Range<u64>) -> Self {
        Self { name, value, meaning, range, ..Self::default() }
    }

    pub fn has_damage(&self) -> bool {
        self.damaged || self.children.iter().any(Self::has_damage)
    }
}
