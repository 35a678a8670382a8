//! The inspector, with JavaScript's values going in and out. Each question throws a `Wait` until it has its answer.

use js_sys::{Array, Uint8Array};
use logarium_inspect::{Dumped, Step, Wanted};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::options::ChosenSpot;
use crate::{Engine, to_js};

type Answer = Result<JsValue, JsValue>;

fn answer(step: Step<impl Serialize>) -> Answer {
    to_js(&waited(step)?)
}

fn waited<T>(step: Step<T>) -> Result<T, JsValue> {
    step.or_else(|wait| Err(to_js(&wait)?))
}

fn bytes_and_next(step: Step<Dumped>) -> Answer {
    let Dumped { output, next } = waited(step)?;
    Ok(Array::of2(&Uint8Array::from(&output[..]), &to_js(&next)?).into())
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Inspector(logarium_inspect::Inspector);

#[wasm_bindgen]
impl Inspector {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, path: String, size: f64, why_unread: Option<String>) {
        self.0.add(path, size as u64, why_unread);
    }

    pub fn supply(&mut self, path: String, from: f64, bytes: Vec<u8>, zeros_from: Option<f64>) {
        self.0.supply(path, from as u64, bytes, zeros_from.map(|position| position as u64));
    }

    /// Takes a node's files as they are now. Returns whether any in `folder` has changed.
    pub fn follow(&mut self, engine: &Engine, node: &str, folder: &str) -> bool {
        let world = engine.session.world();
        self.0.follow(world.pid_named(node).map_or(&Default::default(), |pid| &world.processes[pid].disk), folder)
    }

    pub fn paths(&self) -> Vec<String> {
        self.0.paths()
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        let (read, total) = self.0.progress();
        read as f64 / total.max(1) as f64
    }

    #[wasm_bindgen(unchecked_return_type = "T.FileView | null")]
    pub fn page(&mut self, spot: &ChosenSpot) -> Answer {
        answer(self.0.page(&spot.into()))
    }

    #[wasm_bindgen(unchecked_return_type = "T.TransactionExtent | null")]
    pub fn transaction(&mut self, spot: &ChosenSpot) -> Answer {
        answer(self.0.transaction(&spot.into()))
    }

    #[wasm_bindgen(unchecked_return_type = "T.Verdict")]
    pub fn verdict(&mut self, folder: Option<String>) -> Answer {
        answer(self.0.verdict(folder.as_deref()))
    }

    #[wasm_bindgen(unchecked_return_type = "[T.Spot, number] | null")]
    pub fn seek(&mut self, path: &str, offset: f64) -> Answer {
        answer(self.0.seek(path, Wanted::Offset(offset as i64)))
    }

    #[wasm_bindgen(unchecked_return_type = "T.Lookup")]
    pub fn lookup(&mut self, path: &str, wanted: f64, is_time: bool) -> Answer {
        answer(self.0.lookup(path, if is_time { Wanted::Time } else { Wanted::Offset }(wanted as i64)))
    }

    #[wasm_bindgen(unchecked_return_type = "T.Searched")]
    pub fn search(&mut self, path: &str, position: f64, after: f64, needle: &[u8]) -> Answer {
        answer(self.0.search(path, position as u64, after as i64, needle))
    }

    pub fn segments(&mut self, path: &str) -> Result<Vec<String>, JsValue> {
        waited(self.0.segments(path))
    }

    #[wasm_bindgen(js_name = segmentOf)]
    pub fn segment_of(&mut self, index: &str) -> Result<Option<String>, JsValue> {
        waited(self.0.segment_of(index))
    }

    #[wasm_bindgen(js_name = isLog)]
    pub fn is_log(&mut self, path: &str) -> Result<bool, JsValue> {
        waited(self.0.is_log(path))
    }

    #[wasm_bindgen(unchecked_return_type = "[Uint8Array, number | null]")]
    pub fn adopt(&mut self, path: &str, position: f64) -> Answer {
        bytes_and_next(self.0.adopt(path, position as u64))
    }
}

/// For `logarium dump`.
#[cfg(feature = "node")]
#[wasm_bindgen]
impl Inspector {
    #[wasm_bindgen(unchecked_return_type = "[Uint8Array, number | null]")]
    pub fn dump(&mut self, path: &str, position: f64, json: bool) -> Answer {
        bytes_and_next(self.0.dump(path, position as u64, json))
    }
}
