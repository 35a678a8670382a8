//! A saved world as a map of files, which is what a workspace zip holds. See docs/storage.md.

use std::collections::BTreeMap;

use js_sys::{Map, Uint8Array};
use logarium_log::disk::Chunks;
use logarium_sim::{Saved, Session};
use wasm_bindgen::prelude::*;

use crate::Engine;
use crate::engine::copy;

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(unchecked_return_type = "Map<string, Uint8Array<ArrayBuffer>>")]
    pub fn image(&self) -> Map {
        to_image(self.session.save())
    }

    /// The engine has yet to settle: call `resume` until it is done.
    #[wasm_bindgen(js_name = fromImage)]
    pub fn from_image(
        #[wasm_bindgen(unchecked_param_type = "Map<string, Uint8Array>")] image: &Map,
    ) -> Result<Engine, JsError> {
        let mut session = Session::restore(&from_image(image)).map_err(|why| JsError::new(&why))?;
        // Anyone may have changed the files on their way here.
        session.now.world.is_replayable = false;
        Ok(Self { session })
    }
}

pub fn from_image(image: &Map) -> Saved {
    let mut files = BTreeMap::<String, Chunks>::new();
    image.for_each(&mut |bytes, path| {
        crate::memory::make_room();
        files
            .entry(path.as_string().unwrap_or_default())
            .or_default()
            .append(&bytes.unchecked_into::<Uint8Array>().to_vec());
    });
    Saved::from_files(files)
}

pub fn to_image(saved: Saved) -> Map {
    saved.into_files().iter().fold(Map::new(), |image, (path, file)| image.set(&path.into(), &copy(file)))
}
