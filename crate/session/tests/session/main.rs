//! One test binary, so that the engine is linked once.

mod determinism;
mod digest;
mod fetching;
mod futures;
mod input;
mod inspector;
mod inspector_transactions;
mod jumping;
mod ledger;
mod lesson_language;
mod limits;
mod messages;
mod pasting;
mod picture;
mod placement;
mod scenarios;
mod settings;
mod simulation;
mod teaching;
mod timeline;
mod why;

use logarium_session::Session;

fn run(script: &str) -> Session {
    let mut session = Session::new(None);
    session.run(script).unwrap();
    session
}

/// Every file of every node, and the ledger.
fn state(session: &Session) -> impl PartialEq + use<> {
    (session.world().save().files, session.world().ledger.totals(), session.world().now)
}

fn scenario_files() -> Vec<(String, String)> {
    files_in("tests/scenarios")
}

/// The name and text of each.
fn files_in(folder: &str) -> Vec<(String, String)> {
    let folder = std::fs::read_dir(format!("{}/../../{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() > 5);
    files.iter().map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}
