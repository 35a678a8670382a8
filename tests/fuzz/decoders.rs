//! The first byte chooses the file's name, and the rest is the file.

#![no_main]

use logarium_inspect::exercise::{FILE_NAMES, file};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [name, bytes @ ..] = data {
        file(FILE_NAMES[usize::from(*name) % FILE_NAMES.len()], bytes);
    }
});
