//! A session, with JavaScript's values going in and out.

use js_sys::{Map, Uint8Array};
use logarium_log::disk::Chunks;
use logarium_sim::view::{self, EventView};
use logarium_sim::{Session, language};
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::to_js;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"import type * as T from "../src/engine/types.js";"#;

#[wasm_bindgen]
pub struct Engine {
    pub(crate) session: Session,
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn new(seed: Option<f64>) -> Self {
        Self { session: Session::new(seed.map(|seed| seed as u64)) }
    }

    /// Queues a script, or throws a `Failure`. With `until_pause`, returns what follows its first `pause`.
    pub fn submit(&mut self, script: &str, until_pause: bool) -> Result<Option<String>, JsValue> {
        self.session.submit(script, until_pause).or_else(|failure| Err(to_js(&failure)?))
    }

    /// Works for at most `budget` events.
    #[wasm_bindgen(unchecked_return_type = "T.Progress")]
    pub fn resume(&mut self, budget: u32) -> Result<JsValue, JsValue> {
        to_js(&self.session.resume(budget.into()))
    }

    pub fn cancel(&mut self) {
        self.session.cancel();
    }

    /// Rises whenever there may be something to save.
    pub fn revision(&self) -> f64 {
        self.session.revision as f64
    }

    #[wasm_bindgen(js_name = hasCluster)]
    pub fn has_cluster(&self) -> bool {
        self.session.world().has_cluster()
    }

    /// The commands that led here.
    pub fn script(&self) -> String {
        self.session.world().script.join("\n")
    }

    #[wasm_bindgen(unchecked_return_type = "T.ClusterView")]
    pub fn view(
        &self,
        #[wasm_bindgen(unchecked_param_type = "T.ViewOptions")] options: JsValue,
    ) -> Result<JsValue, JsValue> {
        to_js(&view::cluster(&self.session.now, &from_value(options)?))
    }

    #[wasm_bindgen(js_name = keyRoutes, unchecked_return_type = "T.KeyRoute[]")]
    pub fn key_routes(&self, producer: &str, topic: &str, key: Option<Vec<u8>>) -> Result<JsValue, JsValue> {
        to_js(&view::key_routes(self.session.world(), producer, topic, key.as_deref()))
    }

    #[wasm_bindgen(js_name = nextEventId)]
    pub fn next_event_id(&self) -> f64 {
        self.session.world().next_entry_id as f64
    }

    #[wasm_bindgen(unchecked_return_type = "T.EventView[]")]
    pub fn events(&self, from: f64, with_routine: bool, limit: usize) -> Result<JsValue, JsValue> {
        let entries = self.session.now.history.since(from as u64, with_routine, limit);
        to_js(&entries.into_iter().map(EventView::from).collect::<Vec<_>>())
    }

    #[wasm_bindgen(js_name = metadataLog, unchecked_return_type = "T.MetadataEntry[]")]
    pub fn metadata_log(&self, count: i32) -> Result<JsValue, JsValue> {
        to_js(&view::metadata_log(self.session.world(), count.into()))
    }

    #[wasm_bindgen(js_name = fileNote)]
    pub fn file_note(&self, node: &str, path: &str) -> Option<String> {
        let world = self.session.world();
        Some(view::segment_note(world, &world.processes[world.pid_named(node)?], path))
    }

    pub fn import(&mut self, topic: &str, batches: &[u8]) -> Result<(), JsError> {
        self.session.import(topic, batches).map_err(|why| JsError::new(&why))
    }

    /// A copy of each file whose path starts with `prefix`, by paths such as `broker-1/meta.properties`.
    #[wasm_bindgen(unchecked_return_type = "Map<string, Uint8Array<ArrayBuffer>>")]
    pub fn files(&self, prefix: &str) -> Map {
        let files = Map::new();
        for process in &self.session.world().processes {
            for (path, file) in process.disk.files() {
                let path = format!("{}/{path}", process.name);
                if path.starts_with(prefix) {
                    files.set(&path.into(), &copy(&file.bytes));
                }
            }
        }
        files
    }
}

fn copy(bytes: &Chunks) -> Uint8Array {
    let array = Uint8Array::new_with_length(bytes.size() as u32);
    bytes.chunks().iter().fold(0, |at, chunk| {
        array.subarray(at, at + chunk.len() as u32).copy_from(chunk);
        at + chunk.len() as u32
    });
    array
}

/// Whether a script would start a cluster of its own.
#[wasm_bindgen(js_name = startsCluster)]
pub fn starts_cluster(script: &str) -> bool {
    language::parse(script)
        .is_ok_and(|lines| lines.iter().any(|line| matches!(line.command, language::Command::Cluster(_))))
}
