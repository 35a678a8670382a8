//! A saved world as a set of files, which is what a workspace's zip and a server's folder hold. See docs/storage.md.

use std::collections::BTreeMap;

use js_sys::Map;
use logarium_log::disk::Chunks;
use logarium_session::Session;
use logarium_sim::Saved;
use logarium_sim::world::Replayability;
use wasm_bindgen::prelude::*;

use crate::Engine;
use crate::engine::copy;

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(unchecked_return_type = "Map<string, Uint8Array<ArrayBuffer>>")]
    pub fn image(&self) -> Map {
        to_image(self.session.save())
    }
}

/// The files of a zip or a folder. They come in a piece at a time, so that JavaScript never holds them all.
#[wasm_bindgen]
#[derive(Default)]
pub struct StoredFiles(BTreeMap<String, Chunks>);

#[wasm_bindgen]
impl StoredFiles {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn append(&mut self, path: String, bytes: &[u8]) {
        crate::memory::make_room();
        self.0.entry(path).or_default().append(bytes);
    }

    /// The engine shares these files' bytes. It has yet to settle: call `resume` until it is done.
    pub fn start(&self) -> Result<Engine, JsError> {
        let mut session = Session::restore(&self.saved()).map_err(|why| JsError::new(&why))?;
        // Anyone may have changed the files on their way here.
        session.now.world.replayability = Replayability::None;
        Ok(Engine { session })
    }
}

impl StoredFiles {
    pub fn saved(&self) -> Saved {
        Saved::from_files(self.0.clone())
    }
}

pub fn to_image(saved: Saved) -> Map {
    saved.into_files().iter().fold(Map::new(), |image, (path, file)| image.set(&path.into(), &copy(file)))
}
