//! `logarium-bindgen WASM FOLDER` does what `wasm-bindgen WASM --target web --out-name logarium --out-dir FOLDER` does.
//!
//! That command takes minutes to compile, since it brings a web server and TLS for its test runner. This is only its library.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [wasm, folder] = &arguments[..] else { return Err("Usage: logarium-bindgen WASM FOLDER".into()) };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(wasm).out_name("logarium").typescript(true).omit_default_module_path(false);
    Ok(bindgen.web(true)?.generate(folder)?)
}
