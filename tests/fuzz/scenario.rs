//! Any text as a script. What parses is also run for a few hundred events.

#![no_main]

use logarium_session::Session;

thread_local! {
    static BASE: Session = {
        let mut session = Session::new(None);
        session.run("cluster brokers=2 controllers=1\ntopic create t\nconsumer add c topic=t group=g\nproduce t").unwrap();
        session
    };
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    BASE.with(|base| logarium_session::simulation::exercise::script(base, &String::from_utf8_lossy(data)));
});
