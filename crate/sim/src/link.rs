//! A run as the text of a link: `1.` and then, in URL-safe base64, a CRC-32 and the deflated scenario that it is of.
//! This is a stored format: see docs/storage.md.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use logarium_log::light::{IS_LIGHT, crc32};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};

use crate::ENGINE_VERSION;
use crate::view::views;

const FORMAT: u32 = 1;
const MAX_SCRIPT_BYTES: usize = 1 << 20;
const DAMAGED: &str = "This link is damaged or cut short. Ask for it again, and copy all of it.";
const TOO_LONG: &str = "A link holds a script of at most 1 MiB.";

views! {
    pub struct Linked {
        pub script: String,
        /// What the page was showing. Only the page reads it.
        pub view: String,
        pub is_from_other_engine: bool,
    }
}

/// `view` is one line.
pub fn encode(script: &str, view: &str) -> Result<String, &'static str> {
    let text = format!("# engine {ENGINE_VERSION}\n# view {view}\n{script}");
    if text.len() > MAX_SCRIPT_BYTES {
        return Err(TOO_LONG);
    }
    let deflate = if IS_LIGHT { stored_blocks } else { |bytes: &[u8]| compress_to_vec(bytes, 9) };
    let bytes = [&crc32(text.as_bytes()).to_be_bytes()[..], &deflate(text.as_bytes())].concat();
    Ok(format!("{FORMAT}.{}", URL_SAFE_NO_PAD.encode(bytes)))
}

/// Deflate's form for bytes that are not compressed. A figure's script is short, and a compressor is heavy.
fn stored_blocks(bytes: &[u8]) -> Vec<u8> {
    let mut blocks = Vec::new();
    for block in bytes.chunks(u16::MAX.into()).chain([&[][..]]) {
        let (is_last, length) = (block.is_empty(), block.len() as u16);
        blocks.extend([&[is_last.into()][..], &length.to_le_bytes(), &(!length).to_le_bytes(), block].concat());
    }
    blocks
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
    let text =
        String::from_utf8(text).ok().filter(|text| crc32(text.as_bytes()).to_be_bytes() == *checksum).ok_or(DAMAGED)?;
    let parts = text.strip_prefix("# engine ").and_then(|rest| rest.split_once("\n# view "));
    let (engine, (view, script)) =
        parts.and_then(|(engine, rest)| Some((engine, rest.split_once('\n')?))).ok_or(DAMAGED)?;
    Ok(Linked { script: script.into(), view: view.into(), is_from_other_engine: engine != ENGINE_VERSION })
}

#[cfg(test)]
mod tests {
    #[test]
    fn stored_blocks_are_deflate() {
        for length in [0, 1, 65_535, 65_536, 200_000] {
            let bytes: Vec<u8> = (0..length).map(|at| (at % 251) as u8).collect();
            assert_eq!(miniz_oxide::inflate::decompress_to_vec(&super::stored_blocks(&bytes)).unwrap(), bytes);
        }
    }
}
