//! The engine as JavaScript sees it. This is the only crate that knows a browser.

#[cfg(feature = "node")]
mod bench;
mod engine;
mod image;
mod inspector;
mod memory;
mod options;
mod scripts;
#[cfg(feature = "node")]
mod server;
mod store;
#[cfg(test)]
mod tests;

pub use engine::Engine;
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
    memory::start_metering();
}

/// As plain objects and numbers, with `null` for `None`.
fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}
