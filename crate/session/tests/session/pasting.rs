//! Text as people really paste it.

use crate::{run, state};

#[test]
fn untidy_scripts_mean_the_same_as_the_clean_one() {
    let clean = "topic create t retention.ms=604800000 segment.bytes=10000000\nproduce t key=null value=\"a b\" header.h=hex:ff\nkill leader:t-0\nstep 1h\nexpect node broker-1 state=down";
    let untidy = [
        format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n\t  ")),
        clean.replace(" value", "\u{a0}value").replace(" t ", "\u{200b}\tt\u{2003}"),
        clean.replace("\"a b\"", "“a b”"),
        clean.replace('=', " = "),
        clean.replace("=6", "= 6").replace("bytes=", "bytes ="),
        clean.replace("1h", "1 h").replace("604800000", "7 days"),
        clean.replace("604800000", "604_800_000").replace("10000000", "10 MB"),
        [
            "topic create",
            "retention.ms",
            "produce",
            "null",
            "header.",
            "hex:",
            "kill leader",
            "step 1h",
            "expect node broker",
        ]
        .iter()
        .fold(clean.into(), |script: String, word| script.replace(word, &word.to_uppercase())),
    ];
    for script in untidy {
        assert!(state(&run(&script)) == state(&run(clean)), "{script}");
    }
}

#[test]
fn what_is_ambiguous_is_said() {
    let mut session = run("topic create t");
    assert!(
        session.run("topic alter t retention.bytes=10MB").unwrap()[0]
            .text
            .contains("10MB was read as 10000000 bytes. For powers of 1024, write 10MiB.")
    );
    assert!(session.run("produce t value=1 h").unwrap_err().message.contains("double quotes"));
    session.run("produce t key= value=x\nexpect record t-0 0 key=\"\" value=x").unwrap();
}
