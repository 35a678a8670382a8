//! A session, with JavaScript's values going in and out.

use js_sys::{Map, Uint8Array};
use logarium_log::disk::Chunks;
use logarium_node::TopicPartition;
use logarium_session::digest::Digest;
use logarium_session::language::{self, Command, Look};
use logarium_session::outcome::Reason;
use logarium_session::session::{self, Position, Summary};
use logarium_session::view::{self, EventView};
use logarium_session::{Session, link, why};
use logarium_sim::world::Replayability;
use wasm_bindgen::prelude::*;

use crate::options::Options;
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

    /// Like `submit`, on a cluster of the script's own. The present becomes a future.
    #[wasm_bindgen(js_name = submitAfresh)]
    pub fn submit_afresh(&mut self, script: &str, until_pause: bool) -> Result<Option<String>, JsValue> {
        self.session.submit_afresh(script, until_pause).or_else(|failure| Err(to_js(&failure)?))
    }

    /// Whether a script may be pasted settings, or has Kafka's own commands.
    #[wasm_bindgen(js_name = isForeign)]
    pub fn is_foreign(&self, script: &str) -> bool {
        language::is_foreign(script)
    }

    /// What is wrong with a script's text, if anything.
    #[wasm_bindgen(js_name = problemIn)]
    pub fn problem_in(&self, script: &str) -> Option<String> {
        language::parse(script).err().map(|error| error.message)
    }

    /// For one of Kafka's commands, whose turn has come. Returns what is wrong with the script, if anything.
    pub fn insert(&mut self, script: &str, line: usize) -> Option<String> {
        self.session.insert(script, line).err().map(|failure| failure.message)
    }

    /// Likewise. The script that it is in is undone.
    pub fn refuse(&mut self, message: &str, line: usize) {
        self.session.refuse(message, line);
    }

    #[wasm_bindgen(unchecked_return_type = "T.Catalog")]
    pub fn catalog(&self) -> Result<JsValue, JsValue> {
        to_js(&view::catalog(self.session.world()))
    }

    #[wasm_bindgen(unchecked_return_type = "T.BatchListing[]")]
    pub fn batches(&self, segment: &[u8]) -> Result<JsValue, JsValue> {
        to_js(&view::batches(segment))
    }

    #[wasm_bindgen(unchecked_return_type = "T.MetricsView")]
    pub fn metrics(&self, follows_stops: bool) -> Result<JsValue, JsValue> {
        to_js(&session::charts(&self.session, follows_stops))
    }

    #[wasm_bindgen(js_name = metricCause, unchecked_return_type = "T.MetricCause | null")]
    pub fn metric_cause(&self, metric: &str, from: f64, to: f64) -> Result<JsValue, JsValue> {
        to_js(&view::metric_cause(self.session.present(), metric, from as i64, to as i64))
    }

    /// Works for at most `budget` events.
    #[wasm_bindgen(unchecked_return_type = "T.Progress")]
    pub fn resume(&mut self, budget: u32) -> Result<JsValue, JsValue> {
        crate::memory::make_room();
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
        self.session.script()
    }

    /// Of the present, whatever is being looked at.
    #[wasm_bindgen(unchecked_return_type = "T.Summary")]
    pub fn summary(&self) -> Result<JsValue, JsValue> {
        to_js(&Summary::of(&self.session.present().world))
    }

    /// Whether the script alone leads here, so that a link can stand for the run.
    #[wasm_bindgen(js_name = isReplayable)]
    pub fn is_replayable(&self) -> bool {
        self.session.present().world.replayability.stands_for_run()
    }

    #[wasm_bindgen(js_name = newClientOffer, unchecked_return_type = "T.NewClientOffer")]
    pub fn new_client_offer(&self) -> Result<JsValue, JsValue> {
        to_js(&logarium_session::view::new_client_offer(self.session.world()))
    }

    /// Whether [`Self::is_replayable`] is yet to be found out.
    #[wasm_bindgen(js_name = needsComparing)]
    pub fn needs_comparing(&self) -> bool {
        self.session.present().world.replayability == Replayability::Unknown
    }

    /// Returns whether it should be called again.
    #[wasm_bindgen(js_name = compareWithReplay)]
    pub fn compare_with_replay(&mut self, budget: u32) -> bool {
        crate::memory::make_room();
        self.session.compare_with_replay(budget.into())
    }

    /// The code of a link to the moment being looked at.
    pub fn link(&self, view: &str) -> Result<String, JsError> {
        link::encode(&self.session.script(), view, Some(&self.session.digest())).map_err(JsError::new)
    }

    /// How the cluster differs from a link's digest, in sentences. One that cannot be read tells of no difference.
    #[wasm_bindgen(js_name = differencesFrom)]
    pub fn differences_from(&self, digest: &str) -> Vec<String> {
        Digest::from_text(digest).map(|digest| digest.differences(&self.session.digest())).unwrap_or_default()
    }

    /// Call `resume` until it is done.
    pub fn seek(&mut self, at: f64, acts: usize) {
        self.session.seek(Position { at: at as i64, acts });
    }

    #[wasm_bindgen(unchecked_return_type = "T.FutureView[]")]
    pub fn futures(&self) -> Result<JsValue, JsValue> {
        to_js(&session::futures(&self.session))
    }

    /// Call `resume` until it is done.
    #[wasm_bindgen(js_name = returnToFuture)]
    pub fn return_to_future(&mut self, id: u32) {
        self.session.return_to_future(id);
    }

    /// A future as an engine of its own. Call `resume` on that until it is done.
    #[wasm_bindgen(js_name = openFuture)]
    pub fn open_future(&self, id: u32) -> Option<Engine> {
        self.session.open_future(id).map(|session| Self { session })
    }

    #[wasm_bindgen(js_name = forgetFuture)]
    pub fn forget_future(&mut self, id: u32) {
        self.session.forget_future(id);
    }

    /// Goes on with the present of `other`, which has settled and is used up. This one's present becomes a future.
    pub fn adopt(&mut self, other: Engine) {
        self.session.adopt(other.session);
    }

    #[wasm_bindgen(js_name = isInPast)]
    pub fn is_in_past(&self) -> bool {
        self.session.is_in_past()
    }

    pub fn now(&self) -> f64 {
        self.session.world().now.calendar as f64
    }

    #[wasm_bindgen(unchecked_return_type = "T.TimelineView")]
    pub fn timeline(&self) -> Result<JsValue, JsValue> {
        to_js(&session::timeline(&self.session))
    }

    #[wasm_bindgen(unchecked_return_type = "T.Totals")]
    pub fn ledger(&self) -> Result<JsValue, JsValue> {
        to_js(&self.session.world().ledger.totals())
    }

    /// `subject` is as `why` takes it. What is wrong with it comes back as the only reason.
    #[wasm_bindgen(unchecked_return_type = "T.Reason[]")]
    pub fn why(&self, subject: &str) -> Result<JsValue, JsValue> {
        let reasons =
            match language::parse(&format!("why {subject}")).map(|mut lines| lines.pop().map(|line| line.command)) {
                Ok(Some(Command::Look(Look::Why(subject)))) => why::explain(&self.session.now, &subject),
                _ => Err("That is not a subject.".into()),
            };
        to_js(&reasons.unwrap_or_else(|text| vec![Reason { text, settings: Vec::new() }]))
    }

    /// Whether an `expect` command would hold.
    #[wasm_bindgen(js_name = wouldHold)]
    pub fn would_hold(&self, line: &str) -> bool {
        logarium_session::would_hold(&self.session.now, line)
    }

    #[wasm_bindgen(unchecked_return_type = "T.Arrow[]")]
    pub fn trace(&self, partition: &str, offset: f64) -> Result<JsValue, JsValue> {
        let name = TopicPartition::parse(partition);
        to_js(&name.map(|name| view::trace(&self.session.now, &name, offset as i64)).unwrap_or_default())
    }

    /// An empty name stands for anyone.
    #[wasm_bindgen(unchecked_return_type = "T.MessageView[]")]
    pub fn requests(&self, one: &str, other: &str, with_keep_alives: bool) -> Result<JsValue, JsValue> {
        to_js(&view::requests(&self.session.now, one, other, with_keep_alives))
    }

    /// Keeping them slows every step, so they are heard only while someone looks. It changes nothing in the run.
    #[wasm_bindgen(js_name = hearKeepAlives)]
    pub fn hear_keep_alives(&mut self, is_wanted: bool) {
        self.session.now.world.tap.hears_everything = is_wanted;
    }

    #[wasm_bindgen(js_name = indexLookup, unchecked_return_type = "T.IndexView | null")]
    pub fn index_lookup(&self, partition: &str, offset: f64) -> Result<JsValue, JsValue> {
        let name = TopicPartition::parse(partition);
        to_js(&name.and_then(|name| view::index_lookup(self.session.world(), &name, offset as i64)))
    }

    #[wasm_bindgen(unchecked_return_type = "T.RecoveryView | null")]
    pub fn recovery(&self, node: &str, partition: &str) -> Result<JsValue, JsValue> {
        to_js(&TopicPartition::parse(partition).and_then(|name| view::recovery(&self.session.now, node, &name)))
    }

    /// What has changed since an event, when so many records had been acknowledged, in a sentence.
    pub fn changes(&self, first_event: f64, acked_before: f64) -> String {
        view::changes(&self.session.now, first_event as u64, acked_before as i64)
    }

    pub fn complete(&self, line: &str) -> Vec<String> {
        language::complete(line, &|kind| view::names(self.session.world(), kind))
    }

    #[wasm_bindgen(unchecked_return_type = "T.ClusterView")]
    pub fn view(&self, options: &Options) -> Result<JsValue, JsValue> {
        to_js(&view::cluster(&self.session.now, &options.into()))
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
    pub fn events(
        &self,
        from: f64,
        with_routine: bool,
        limit: usize,
        filter: Option<String>,
    ) -> Result<JsValue, JsValue> {
        let words = filter.unwrap_or_default().to_ascii_lowercase();
        let entries = self.session.now.history.since(
            from as u64,
            with_routine,
            if words.is_empty() { limit } else { usize::MAX },
        );
        let fits = |event: &EventView| {
            let text = format!("{} {}", event.text, if event.is_trouble { "trouble" } else { "" }).to_ascii_lowercase();
            words.split_whitespace().all(|word| text.contains(word))
        };
        let mut events: Vec<_> = entries.into_iter().rev().map(EventView::from).filter(fits).take(limit).collect();
        events.reverse();
        to_js(&events)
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

pub fn copy(bytes: &Chunks) -> Uint8Array {
    let array = Uint8Array::new_with_length(bytes.size() as u32);
    bytes.chunks().iter().fold(0, |at, chunk| {
        array.subarray(at, at + chunk.len() as u32).copy_from(chunk);
        at + chunk.len() as u32
    });
    array
}
