//! What can be done with a script's text alone.

use logarium_session::{language, link};
use wasm_bindgen::prelude::*;

use crate::to_js;

#[wasm_bindgen(js_name = scriptContents, unchecked_return_type = "T.ScriptContents")]
pub fn script_contents(script: &str) -> Result<JsValue, JsValue> {
    to_js(&language::contents(script))
}

#[wasm_bindgen(js_name = whatIf)]
pub fn what_if(script: &str, change: &str) -> Result<String, JsError> {
    language::what_if(script, change).map_err(|why| JsError::new(&why))
}

#[wasm_bindgen(js_name = withControl)]
pub fn with_control(script: &str, name: &str, value: &str) -> Result<String, JsError> {
    language::with_control(script, name, value).map_err(|why| JsError::new(&why))
}

/// For a script that has not been run. It has no digest.
#[wasm_bindgen(js_name = encodeLink)]
pub fn encode_link(script: &str, view: &str) -> Result<String, JsError> {
    link::encode(script, view, None).map_err(JsError::new)
}

#[wasm_bindgen(js_name = decodeLink, unchecked_return_type = "T.Linked")]
pub fn decode_link(code: &str) -> Result<JsValue, JsValue> {
    to_js(&link::decode(code).map_err(JsError::new)?)
}
