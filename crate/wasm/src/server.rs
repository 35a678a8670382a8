//! The server for real clients, with JavaScript's values going in and out. Only the build for Node has it.

use js_sys::{Array, Uint8Array};
use logarium_wire::{FileChange, Reply, Unread};
use wasm_bindgen::prelude::*;

use crate::image::StoredFiles;
use crate::{Engine, to_js};

#[wasm_bindgen]
pub struct Server(logarium_wire::Server);

#[wasm_bindgen]
impl Server {
    /// Takes over an engine whose cluster has settled. `stored` is what its folder holds, if it came from one.
    #[wasm_bindgen(constructor)]
    pub fn new(mut engine: Engine, now: f64, stored: Option<StoredFiles>, disk_ignores_case: bool) -> Self {
        engine.session.now.world.host.ignores_case = disk_ignores_case;
        Self(logarium_wire::Server::new(engine.session, now as i64, stored.map(|stored| stored.saved())))
    }

    #[wasm_bindgen(js_name = maxFrameBytes)]
    pub fn max_frame_bytes() -> usize {
        logarium_wire::MAX_FRAME_BYTES
    }

    pub fn brokers(&self) -> usize {
        self.0.session.world().brokers().count()
    }

    pub fn advertise(&mut self, host: String, ports: Vec<u16>) {
        self.0.advertise(host, ports);
    }

    #[wasm_bindgen(js_name = acceptsConnections)]
    pub fn accepts_connections(&self, broker: i32) -> bool {
        self.0.accepts_connections(broker)
    }

    pub fn connect(&mut self, socket: u32, broker: i32) {
        self.0.connect(socket, broker);
    }

    /// Its client will send no more, though it may still wait for an answer.
    #[wasm_bindgen(js_name = noteEnd)]
    pub fn note_end(&mut self, socket: u32) {
        self.0.note_end(socket);
    }

    /// For a frame that claims to be larger than any may be.
    #[wasm_bindgen(js_name = refuseSize)]
    pub fn refuse_size(&mut self, socket: u32, size: u32) {
        self.0.refuse_size(socket, size);
    }

    /// From now on, the latest messages are kept for a page to show.
    #[wasm_bindgen(js_name = keepMessages)]
    pub fn keep_messages(&mut self) {
        self.0.is_watched = true;
    }

    /// Lends the cluster to an engine, which can answer every question about it. A second call takes it back.
    #[wasm_bindgen(js_name = swapCluster)]
    pub fn swap_cluster(&mut self, engine: &mut Engine) {
        std::mem::swap(&mut self.0.session, &mut engine.session);
    }

    /// Of the files that `Engine.files` would copy.
    #[wasm_bindgen(js_name = sizeOfFiles)]
    pub fn size_of_files(&self, prefix: &str) -> f64 {
        let sizes = self.0.session.world().processes.iter().flat_map(|process| {
            let is_wanted = |path: &str| format!("{}/{path}", process.name).starts_with(prefix);
            process.disk.files().iter().filter(move |(path, _)| is_wanted(path)).map(|(_, file)| file.bytes.size())
        });
        sizes.sum::<u64>() as f64
    }

    pub fn disconnect(&mut self, socket: u32) {
        self.0.disconnect(socket);
    }

    pub fn receive(&mut self, socket: u32, frame: Vec<u8>) {
        self.0.receive(socket, frame);
    }

    /// Queues a script, or throws a `Failure`.
    pub fn submit(&mut self, script: &str) -> Result<(), JsValue> {
        self.0.session.submit(script, false).map(drop).or_else(|failure| Err(to_js(&failure)?))
    }

    pub fn cancel(&mut self) {
        self.0.session.cancel();
    }

    /// The last two say what the host holds of the replies that it has taken.
    #[wasm_bindgen(unchecked_return_type = "T.Progress")]
    pub fn tick(&mut self, elapsed_ms: f64, unread_bytes: usize, stalled_bytes: usize) -> Result<JsValue, JsValue> {
        crate::memory::make_room();
        to_js(&self.0.tick(elapsed_ms as i64, Unread { bytes: unread_bytes, stalled_bytes }))
    }

    #[wasm_bindgen(js_name = takesRequests)]
    pub fn takes_requests(&self, unread_bytes: usize) -> bool {
        self.0.held(Unread { bytes: unread_bytes, ..Unread::default() }).takes_requests()
    }

    #[wasm_bindgen(js_name = roomForRequests)]
    pub fn room_for_requests(&self, unread_bytes: usize) -> f64 {
        self.0.held(Unread { bytes: unread_bytes, ..Unread::default() }).room_for_requests() as f64
    }

    /// Whether the disks are at their limit.
    #[wasm_bindgen(js_name = isFull)]
    pub fn is_full(&self) -> bool {
        self.0.is_full()
    }

    #[wasm_bindgen(js_name = idleFor)]
    pub fn idle_for(&self) -> f64 {
        self.0.session.idle_for() as f64
    }

    /// `null` is a hang-up.
    #[wasm_bindgen(js_name = takeReplies, unchecked_return_type = "[socket: number, frame: Uint8Array | null][]")]
    pub fn take_replies(&mut self) -> Array {
        let replies = self.0.take_replies().into_iter().map(|(socket, reply)| match reply {
            Reply::Frame(frame) => Array::of2(&socket.into(), &Uint8Array::from(&frame[..])),
            Reply::HangUp => Array::of2(&socket.into(), &JsValue::NULL),
        });
        replies.collect()
    }

    /// `null` deletes the file.
    #[wasm_bindgen(js_name = takeFileChanges, unchecked_return_type = "[path: string, position: number, bytes: Uint8Array | null][]")]
    pub fn take_file_changes(&mut self) -> Array {
        let changes = self.0.take_file_changes().into_iter().map(|change| match change {
            FileChange::Write { path, position, bytes } => {
                Array::of3(&path.into(), &(position as f64).into(), &Uint8Array::from(&bytes[..]))
            }
            FileChange::Delete { path } => Array::of3(&path.into(), &0.into(), &JsValue::NULL),
        });
        changes.collect()
    }
}
