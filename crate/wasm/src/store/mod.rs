//! Saving a world in IndexedDB. docs/storage.md describes the layout.
//!
//! A save is one transaction, so what is stored is always one whole moment. It writes only the chunks that differ from
//! the last commit's. A failed save changes nothing here, so the next one tries the same chunks again.

mod idb;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use js_sys::{Array, Promise, Uint8Array};
use logarium_log::disk::Chunks;
use logarium_sim::{Saved, Session};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use web_sys::{IdbDatabase, IdbObjectStore, IdbTransaction};

use crate::Engine;
pub use idb::result;

const SCHEMA_VERSION: u32 = 1;
const CHUNKS: &str = "chunks";
const STATE: &str = "state";
const STORES: &[&str] = &[CHUNKS, STATE];

type Files = BTreeMap<String, Chunks>;

/// What the database holds, as far as this store knows.
#[derive(Default)]
struct Committed {
    /// How many saves there have been. If the database says otherwise, someone else has written to it.
    revision: f64,
    files: Files,
}

#[wasm_bindgen]
#[derive(Clone)]
pub struct Store {
    database: IdbDatabase,
    committed: Rc<RefCell<Committed>>,
}

#[wasm_bindgen]
impl Store {
    pub async fn open(name: String) -> Result<Store, JsValue> {
        Ok(Self { database: idb::open(&name, SCHEMA_VERSION, STORES).await?, committed: Rc::default() })
    }

    /// The engine has yet to settle: call `resume` until it is done.
    #[wasm_bindgen(unchecked_return_type = "Promise<Engine | undefined>")]
    pub fn load(&self) -> Promise {
        let store = self.clone();
        future_to_promise(async move {
            let Some(saved) = store.read().await? else { return Ok(JsValue::UNDEFINED) };
            let session = Session::restore(&saved).map_err(|why| idb::error("DataError", &why))?;
            Ok(Engine { session }.into())
        })
    }

    /// Saves the world as it is at this call. Wait for one save before starting the next.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn save(&self, engine: &Engine) -> Promise {
        let (store, saved) = (self.clone(), engine.session.world().save());
        future_to_promise(async move { store.write(saved).await.map(|_| JsValue::UNDEFINED) })
    }

    pub fn close(&self) {
        self.database.close();
    }
}

impl Store {
    pub fn database(&self) -> &IdbDatabase {
        &self.database
    }

    pub async fn read(&self) -> Result<Option<Saved>, JsValue> {
        let transaction = self
            .database
            .transaction_with_str_sequence(&STORES.iter().map(|name| JsValue::from(*name)).collect::<Array>())?;
        let (state, chunks) = (transaction.object_store(STATE)?, transaction.object_store(CHUNKS)?);
        let requests = [
            state.get(&"revision".into())?,
            state.get(&"manifest".into())?,
            state.get(&"files".into())?,
            chunks.get_all_keys()?,
            chunks.get_all()?,
        ];
        // Requests end in order, so when the last has ended all have.
        let values: Array = result(&requests[4]).await?.unchecked_into();
        let keys: Array = requests[3].result()?.unchecked_into();
        let Some(revision) = requests[0].result()?.as_f64() else {
            return if keys.length() == 0 { Ok(None) } else { Err(damaged("its table of contents")) };
        };
        let text = |at: usize| String::from_utf8(unseal(&requests[at].result().ok()?)?).ok();
        let manifest = text(1).ok_or_else(|| damaged("its manifest"))?;
        let sizes: Option<BTreeMap<String, u64>> = text(2).and_then(|json| serde_json::from_str(&json).ok());
        let stored: BTreeMap<_, _> =
            keys.iter().zip(0..).filter_map(|(key, at)| Some((key.as_string()?, at))).collect();
        let mut files = Files::new();
        for (path, size) in sizes.ok_or_else(|| damaged("its list of files"))? {
            let mut file = Chunks::default();
            while file.size() < size {
                let chunk = stored.get(&chunk_key(&path, file.chunks().len())).and_then(|at| unseal(&values.get(*at)));
                chunk
                    .filter(|chunk| file.size() + chunk.len() as u64 <= size)
                    .and_then(|chunk| file.push_chunk(chunk))
                    .ok_or_else(|| damaged(&path))?;
            }
            files.insert(path, file);
        }
        self.committed.replace(Committed { revision, files: files.clone() });
        Ok(Some(Saved { manifest, files }))
    }

    /// Returns how many chunks it wrote.
    pub async fn write(&self, saved: Saved) -> Result<usize, JsValue> {
        let transaction = idb::strict_transaction(&self.database, STORES)?;
        let completion = idb::completion(&transaction);
        match self.put_all(&transaction, &saved).await {
            Ok(written) => {
                completion.await?;
                let revision = self.committed.borrow().revision + 1.0;
                self.committed.replace(Committed { revision, files: saved.files });
                Ok(written)
            }
            Err(error) => {
                transaction.abort().ok();
                Err(error)
            }
        }
    }

    async fn put_all(&self, transaction: &IdbTransaction, saved: &Saved) -> Result<usize, JsValue> {
        let (state, chunks) = (transaction.object_store(STATE)?, transaction.object_store(CHUNKS)?);
        let stored_revision = result(&state.get(&"revision".into())?).await?.as_f64().unwrap_or(0.0);
        let committed = self.committed.borrow();
        if stored_revision != committed.revision {
            return Err(idb::error("ConflictError", "Another tab has saved to this workspace, or it was cleared."));
        }
        let sizes: BTreeMap<_, _> = saved.files.iter().map(|(path, file)| (path, file.size())).collect();
        let sizes = serde_json::to_string(&sizes).map_err(JsError::from)?;
        state.put_with_key(&(committed.revision + 1.0).into(), &"revision".into())?;
        state.put_with_key(&seal(saved.manifest.as_bytes()), &"manifest".into())?;
        state.put_with_key(&seal(sizes.as_bytes()), &"files".into())?;
        put_changes(&chunks, &committed.files, &saved.files)
    }
}

fn put_changes(store: &IdbObjectStore, old: &Files, new: &Files) -> Result<usize, JsValue> {
    let mut written = 0;
    for (path, file) in new {
        let before = old.get(path).map_or(&[][..], Chunks::chunks);
        for (index, chunk) in file.chunks().iter().enumerate() {
            if !before.get(index).is_some_and(|was| Rc::ptr_eq(was, chunk) || was == chunk) {
                store.put_with_key(&seal(chunk), &chunk_key(path, index).into())?;
                written += 1;
            }
        }
    }
    for (path, file) in old {
        for index in new.get(path).map_or(0, |file| file.chunks().len())..file.chunks().len() {
            store.delete(&chunk_key(path, index).into())?;
        }
    }
    Ok(written)
}

fn chunk_key(path: &str, index: usize) -> String {
    format!("{path}#{index}")
}

/// The bytes, after their CRC-32.
fn seal(bytes: &[u8]) -> JsValue {
    let sealed = Uint8Array::new_with_length(4 + bytes.len() as u32);
    sealed.subarray(0, 4).copy_from(&crc32fast::hash(bytes).to_be_bytes());
    sealed.subarray(4, sealed.length()).copy_from(bytes);
    sealed.into()
}

fn unseal(value: &JsValue) -> Option<Vec<u8>> {
    let sealed = value.dyn_ref::<Uint8Array>()?;
    let bytes = sealed.subarray(4, sealed.length()).to_vec();
    (sealed.subarray(0, 4).to_vec() == crc32fast::hash(&bytes).to_be_bytes()).then_some(bytes)
}

fn damaged(part: &str) -> JsValue {
    idb::error("DataError", &format!("The saved cluster is damaged: {part} is missing or fails its checksum."))
}
