//! The engine as JavaScript sees it. This is the only crate that knows a browser.

#[cfg(feature = "node")]
mod bench;
mod engine;
#[cfg(feature = "whole")]
mod image;
#[cfg(feature = "whole")]
mod inspector;
mod memory;
mod options;
mod scripts;
#[cfg(feature = "node")]
mod server;
#[cfg(feature = "whole")]
mod store;
#[cfg(test)]
mod tests;

pub use engine::Engine;
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// The light engine does without, to be lighter. The page offers the script that led to a crash.
#[cfg(feature = "whole")]
#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

/// As plain objects and numbers, with `null` for `None`.
fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}
