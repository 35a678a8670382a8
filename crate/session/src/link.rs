//! A run as the text of a link: `1.` and then, in URL-safe base64, a CRC-32 and the deflated scenario that it is of.
//! This is a stored format: see docs/storage.md.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use logarium_sim::ENGINE_VERSION;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};

use crate::digest::Digest;
use crate::language::without_conflicts;
use crate::plain_data::views;

const FORMAT: u32 = 1;
/// The engine that first wrote this format.
const FIRST_ENGINE: &str = "251dd91c";
const MAX_SCRIPT_BYTES: usize = 1 << 20;
const DAMAGED: &str = "This link is damaged or cut short. Ask for it again, and copy all of it.";
const TOO_LONG: &str = "A link holds a script of at most 1 MiB.";

views! {
    pub struct Linked {
        pub script: String,
        /// What the page was showing. Only the page reads it.
        pub view: String,
        /// What the script came to for the link's maker.
        pub digest: Option<String>,
        /// It has no digest to tell by, and another version made it.
        pub may_differ: bool,
    }
}

/// `view` is one line.
pub fn encode(script: &str, view: &str, digest: Option<&Digest>) -> Result<String, &'static str> {
    // To a reader that knows no digest, it is a comment in the script.
    let digest = digest.map(|digest| format!("# digest {}\n", digest.to_text())).unwrap_or_default();
    let text = format!("# engine {ENGINE_VERSION}\n# view {view}\n{digest}{script}");
    if text.len() > MAX_SCRIPT_BYTES {
        return Err(TOO_LONG);
    }
    let bytes =
        [&logarium_log::checksum::crc32(text.as_bytes()).to_be_bytes()[..], &compress_to_vec(text.as_bytes(), 9)]
            .concat();
    Ok(format!("{FORMAT}.{}", URL_SAFE_NO_PAD.encode(bytes)))
}

pub fn decode(code: &str) -> Result<Linked, &'static str> {
    // Mail wraps long lines, and a sentence may end right after a link.
    let code: String = code.replace("%20", "").split_whitespace().collect();
    let (format, rest) = code.split_once('.').ok_or(DAMAGED)?;
    if format.parse::<u32>().or(Err(DAMAGED))? > FORMAT {
        return Err("This link was made by a newer Logarium, and needs one to open.");
    }
    let digits = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next().unwrap_or_default();
    let bytes = URL_SAFE_NO_PAD.decode(digits).or(Err(DAMAGED))?;
    let (checksum, packed) = bytes.split_first_chunk().ok_or(DAMAGED)?;
    let text = decompress_to_vec_with_limit(packed, MAX_SCRIPT_BYTES)
        .map_err(|error| if error.status == TINFLStatus::HasMoreOutput { TOO_LONG } else { DAMAGED })?;
    let text = String::from_utf8(text)
        .ok()
        .filter(|text| logarium_log::checksum::crc32(text.as_bytes()).to_be_bytes() == *checksum)
        .ok_or(DAMAGED)?;
    let parts = text.strip_prefix("# engine ").and_then(|rest| rest.split_once("\n# view "));
    let (engine, (view, script)) =
        parts.and_then(|(engine, rest)| Some((engine, rest.split_once('\n')?))).ok_or(DAMAGED)?;
    let (digest, script) = match script.strip_prefix("# digest ").and_then(|rest| rest.split_once('\n')) {
        Some((digest, script)) => (Some(digest.to_string()), script),
        None => (None, script),
    };
    Ok(Linked {
        script: if engine == FIRST_ENGINE { without_conflicts(script) } else { script.into() },
        view: view.into(),
        may_differ: digest.is_none() && engine != ENGINE_VERSION,
        digest,
    })
}
