//! Puts any text through the language. The fuzzer and the seeded tests both call this.

use crate::Session;

/// Runs the start of a script on a copy of `base`.
pub fn script(base: &Session, text: &str) {
    let mut session = Session::new(None);
    session.now = base.now.clone();
    match session.submit(text, false) {
        Ok(_) => drop(session.resume(300)),
        Err(failure) => assert!(!failure.message.contains(char::is_control), "{:?}", failure.message),
    }
}
