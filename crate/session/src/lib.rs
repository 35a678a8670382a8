//! Drives a world with the scenario language, and shows it.
//!
//! Each module uses only those above it in this list.
//!
//! | Module | Job |
//! |---|---|
//! | `language`, `outcome` | A script's lines, and what each gives back |
//! | `history`, `moment` | A world, and what is remembered of its past |
//! | `names`, `subjects` | What a name in a script stands for, and its fields |
//! | `view` | The world as the page draws it |
//! | `why` | The reasons for what is there |
//! | `commands` | Carrying out one command |
//! | `session` | Running scripts in slices, the timeline, marks and futures |
//! | `link`, `simulation` | A run as a link; random runs that are held to invariants |

mod commands;
pub mod digest;
pub mod history;
pub mod language;
pub mod link;
pub mod memory;
mod moment;
mod names;
pub mod outcome;
mod plain_data;
pub mod session;
#[cfg(feature = "simulation")]
pub mod simulation;
mod subjects;
mod transaction_status;
#[cfg(test)]
mod typescript;
pub mod view;
pub mod why;

pub use commands::expect::would_hold;
pub use moment::Moment;
pub use outcome::{Failure, FailureKind, Outcome};
pub use session::Session;
