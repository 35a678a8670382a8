use logarium_session::Session;

#[test]
fn every_scenario_file_passes_with_several_seeds() {
    let mut failures = Vec::new();
    for (path, script) in crate::scenario_files() {
        // One that names its seed depends on it.
        for seed in [None, Some(2), Some(3)].into_iter().take(if script.contains("seed=") { 1 } else { 3 }) {
            if let Err(failure) = Session::new(seed).run(&script) {
                failures.push(format!("{path}:{} with seed {seed:?}: {}", failure.line, failure.message));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_figure_of_the_example_post_does_what_it_says() {
    for (path, script) in crate::files_in("web/site/post") {
        Session::new(None)
            .run(&script)
            .unwrap_or_else(|failure| panic!("{path}:{}: {}", failure.line, failure.message));
    }
}

#[test]
fn every_lesson_does_what_it_says() {
    for (path, script) in ["web/lessons/course", "web/lessons/incidents"].into_iter().flat_map(crate::files_in) {
        assert!(script.starts_with("# "), "{path} has no title");
        for command in ["expect ", "pause\n", "play ", "ask ", "goal ", "hint "] {
            assert!(script.contains(&format!("\n{command}")), "{path} has no {command}");
        }
        Session::new(None)
            .run(&script)
            .unwrap_or_else(|failure| panic!("{path}:{}: {}", failure.line, failure.message));
    }
}
