//! What an explanation asserts, in the words of `expect`, so that the simulation can hold it to that.
//! The builds that ship gather none.

use super::Explanation;

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "simulation"), allow(dead_code))]
pub(crate) struct Claim {
    /// What follows `expect`.
    pub expectation: String,
    pub when: When,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Now,
    /// After exactly so many milliseconds and not before, if the log gets no record and its leader stays.
    InCalm(i64),
    /// After so many milliseconds at the latest.
    Within(i64),
}

impl Explanation<'_> {
    pub(super) fn claim(&mut self, when: When, expectation: impl FnOnce() -> String) {
        if cfg!(feature = "simulation") {
            self.claims.push(Claim { expectation: expectation(), when });
        }
    }
}
