//! One test binary, so that the engine is linked once.

mod determinism;
mod input;
mod inspector;
mod jumping;
mod ledger;
mod messages;
mod scenarios;
mod simulation;

use logarium_sim::Session;

fn run(script: &str) -> Session {
    let mut session = Session::new(None);
    session.run(script).unwrap();
    session
}

/// Every file of every node, and the ledger.
fn state(session: &Session) -> impl PartialEq + use<> {
    (session.world().save().files, session.world().ledger.totals(), session.world().now)
}

/// The name and text of each file in tests/scenarios.
fn scenario_files() -> Vec<(String, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/scenarios")).unwrap();
    let files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() > 20);
    files.iter().map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}
