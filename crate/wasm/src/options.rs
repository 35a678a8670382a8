//! What the page wants a view of. It is read field by field, since a deserializer would add much to a figure's weight.

use js_sys::{Array, Object};
use logarium_inspect::Spot;
use logarium_session::view::ViewOptions;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "T.ViewOptions")]
    pub type Options;

    #[wasm_bindgen(method, getter)]
    fn window(this: &Options) -> f64;
    #[wasm_bindgen(method, getter)]
    fn focus(this: &Options) -> Option<String>;
    #[wasm_bindgen(method, getter = withInternalTopics)]
    fn with_internal_topics(this: &Options) -> bool;
    #[wasm_bindgen(method, getter = firstPartition)]
    fn first_partition(this: &Options) -> usize;
    #[wasm_bindgen(method, getter = withMessages)]
    fn with_messages(this: &Options) -> bool;
    #[wasm_bindgen(method, getter)]
    fn expanded(this: &Options) -> Vec<String>;
    #[wasm_bindgen(method, getter = expandsAll)]
    fn expands_all(this: &Options) -> bool;
    #[wasm_bindgen(method, getter)]
    fn search(this: &Options) -> String;
    #[wasm_bindgen(method, getter = hopsSince)]
    fn hops_since(this: &Options) -> Option<f64>;
    #[wasm_bindgen(method, getter = windowEnds)]
    fn window_ends(this: &Options) -> Object;

    #[wasm_bindgen(typescript_type = "T.Spot")]
    pub type ChosenSpot;

    #[wasm_bindgen(method, getter)]
    fn path(this: &ChosenSpot) -> String;
    #[wasm_bindgen(method, getter)]
    fn position(this: &ChosenSpot) -> f64;
    #[wasm_bindgen(method, getter)]
    fn inner(this: &ChosenSpot) -> Option<f64>;
    #[wasm_bindgen(method, getter)]
    fn depth(this: &ChosenSpot) -> usize;
}

impl From<&Options> for ViewOptions {
    fn from(options: &Options) -> Self {
        let entries = Object::entries(&options.window_ends());
        let ends = entries.iter().map(JsCast::unchecked_into::<Array>);
        Self {
            window: options.window() as i64,
            focus: options.focus(),
            with_internal_topics: options.with_internal_topics(),
            first_partition: options.first_partition(),
            with_messages: options.with_messages(),
            expanded: options.expanded(),
            expands_all: options.expands_all(),
            search: options.search(),
            hops_since: options.hops_since().map(|serial| serial as u64),
            window_ends: ends.filter_map(|end| Some((end.at(0).as_string()?, end.at(1).as_f64()? as i64))).collect(),
        }
    }
}

impl From<&ChosenSpot> for Spot {
    fn from(spot: &ChosenSpot) -> Self {
        Self {
            path: spot.path(),
            position: spot.position() as u64,
            inner: spot.inner().map(|position| position as u64),
            depth: spot.depth(),
        }
    }
}
