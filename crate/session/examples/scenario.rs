//! Runs scenario files natively, with every event: `cargo run --example scenario FILE…`. Handy under a debugger.

use logarium_log::units::Date;
use logarium_session::Session;

fn main() {
    let mut session = Session::new(None);
    for path in std::env::args().skip(1) {
        for line in std::fs::read_to_string(path).expect("a scenario file").lines() {
            let first = session.world().next_entry_id;
            println!("> {line}");
            let result = session.run(line);
            for entry in session.now.history.since(first, std::env::var_os("ROUTINE").is_some(), usize::MAX) {
                println!("    {} {entry}", Date(entry.at));
            }
            match result {
                Ok(outcomes) => outcomes.iter().for_each(|outcome| println!("{}", outcome.text)),
                Err(failure) => println!("FAILED: {}", failure.message),
            }
        }
    }
}
