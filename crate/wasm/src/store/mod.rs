//! Saving a world in IndexedDB. docs/storage.md describes the layout.
//!
//! A save is one transaction, so what is stored is always one whole moment. It writes only the chunks that differ from
//! the last commit's. A failed save changes nothing here, so the next one tries the same chunks again.
//!
//! Only the store that last *claimed* a database may write to it. Each write checks that inside its transaction.
//!
//! A workspace has a database to itself. Kept clusters share one, and there each has a prefix before all its keys.

mod idb;
mod layout;

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Array, Promise};
use logarium_session::Session;
use logarium_sim::Saved;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use web_sys::{IdbDatabase, IdbKeyRange, IdbObjectStore, IdbRequest, IdbTransaction};

use crate::Engine;
use crate::image::to_image;
use layout::{Files, KnownFiles};

pub use idb::result;

const SCHEMA_VERSION: u32 = 1;
const CHUNKS: &str = "chunks";
const STATE: &str = "state";
const STORES: &[&str] = &[CHUNKS, STATE];
/// The labels stand together in `state`, so that a list is one request.
const LABELS: &str = "labels/";
/// After this many rows, the page gets a turn. The transaction stays open.
const ROWS_AT_ONCE: usize = 32;

/// What the database holds, as far as this store knows.
#[derive(Clone, Default)]
struct Committed {
    /// How many saves and how many claims there have been.
    revision: f64,
    owner: Option<f64>,
    files: Rc<KnownFiles>,
}

#[wasm_bindgen]
#[derive(Clone)]
pub struct Store {
    name: String,
    prefix: String,
    database: Rc<RefCell<IdbDatabase>>,
    committed: Rc<RefCell<Committed>>,
}

#[wasm_bindgen]
impl Store {
    pub async fn open(name: String, prefix: String) -> Result<Store, JsValue> {
        let database = Rc::new(RefCell::new(idb::open(&name, SCHEMA_VERSION, STORES).await?));
        Ok(Self { name, prefix, database, committed: Rc::default() })
    }

    /// Changes nothing. The engine has yet to settle: call `resume` until it is done.
    #[wasm_bindgen(unchecked_return_type = "Promise<Engine | undefined>")]
    pub fn load(&self) -> Promise {
        let store = self.clone();
        future_to_promise(async move {
            let Some(saved) = store.read().await? else { return Ok(JsValue::UNDEFINED) };
            let session = Session::restore(&saved).map_err(|why| idb::error("DataError", &why))?;
            Ok(Engine { session }.into())
        })
    }

    /// All that can be read of a damaged save.
    #[wasm_bindgen(unchecked_return_type = "Promise<Map<string, Uint8Array<ArrayBuffer>>>")]
    pub fn salvage(&self) -> Promise {
        let store = self.clone();
        future_to_promise(async move { Ok(to_image(store.read_all().await?.saved).into()) })
    }

    /// Becomes the one writer. It fails if the database holds a save other than the one that was loaded.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn claim(&self) -> Promise {
        let store = self.clone();
        future_to_promise(async move { store.become_owner().await.map(|()| JsValue::UNDEFINED) })
    }

    /// Saves the world as it is at this call. Wait for one save before starting the next.
    /// `label` is stored with it, for a list to show.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn save(&self, engine: &Engine, label: JsValue) -> Promise {
        let (store, saved) = (self.clone(), engine.session.save());
        future_to_promise(async move { store.write(saved, &label).await.map(|_| JsValue::UNDEFINED) })
    }

    pub fn database(&self) -> IdbDatabase {
        self.database.borrow().clone()
    }

    pub fn close(&self) {
        self.database.borrow().close();
    }
}

struct Contents {
    revision: Option<f64>,
    saved: Saved,
    /// The first part that is missing or fails its checksum.
    damaged: Option<String>,
}

impl Store {
    fn key(&self, name: &str) -> JsValue {
        format!("{}{name}", self.prefix).into()
    }

    /// Those that have this store's prefix.
    fn keys_after(&self, key: &JsValue) -> Result<IdbKeyRange, JsValue> {
        IdbKeyRange::bound_with_lower_open(key, &self.key("\u{ffff}"), true)
    }

    async fn number(&self, state: &IdbObjectStore, name: &str) -> Result<Option<f64>, JsValue> {
        Ok(result(&state.get(&self.key(name))?).await?.as_f64())
    }

    pub async fn read(&self) -> Result<Option<Saved>, JsValue> {
        match self.read_all().await? {
            Contents { revision: None, saved, .. } if saved.files.is_empty() && saved.manifest.is_empty() => Ok(None),
            Contents { revision: Some(revision), saved, damaged: None } => {
                self.committed.replace(Committed {
                    revision,
                    owner: None,
                    files: Rc::new(KnownFiles::of(&saved.files)),
                });
                Ok(Some(saved))
            }
            Contents { damaged, .. } => {
                let part = damaged.unwrap_or("its revision".into());
                Err(idb::error(
                    "DataError",
                    &format!("The saved cluster is damaged: {part} is missing or fails its checksum."),
                ))
            }
        }
    }

    async fn read_all(&self) -> Result<Contents, JsValue> {
        let transaction = self.database().transaction_with_str_sequence(&idb::names(STORES))?;
        let (state, chunks) = (transaction.object_store(STATE)?, transaction.object_store(CHUNKS)?);
        let (revision, listing) = (self.number(&state, "revision").await?, self.number(&state, "listing").await?);
        let (manifest, is_sound) = layout::unseal(&result(&state.get(&self.key("manifest"))?).await?);
        let manifest = manifest.concat();
        let (mut files, mut damaged) = (Files::new(), (!is_sound).then(|| "its manifest".to_string()));
        let mut next = Some(ask_for_rows(&chunks, &self.keys_after(&self.key(""))?)?);
        while let Some((keys, values)) = next.take() {
            let values: Array = result(&values).await?.unchecked_into();
            let keys: Array = keys.result()?.unchecked_into();
            // The browser reads the next round while this one is checked.
            if keys.length() as usize == ROWS_AT_ONCE {
                let rest = self.keys_after(&keys.at(-1))?;
                next = Some(ask_for_rows(&chunks, &rest)?);
            }
            for (key, value) in keys.iter().zip(values.iter()) {
                crate::memory::make_room();
                let key = key.as_string().unwrap_or_default();
                damaged =
                    damaged.or(layout::add_row(&mut files, &key[self.prefix.len()..], &value).err().map(String::from));
            }
        }
        let damaged = damaged.or((listing != Some(layout::listing(&files).into())).then(|| "a file".into()));
        Ok(Contents { revision, saved: Saved { manifest: String::from_utf8_lossy(&manifest).into(), files }, damaged })
    }

    /// Browsers close connections, such as when a phone puts the page to sleep. Then it connects again.
    async fn begin(&self) -> Result<IdbTransaction, JsValue> {
        if let Ok(transaction) = idb::strict_transaction(&self.database(), STORES) {
            return Ok(transaction);
        }
        self.database.replace(idb::open(&self.name, SCHEMA_VERSION, STORES).await?);
        idb::strict_transaction(&self.database(), STORES)
    }

    pub async fn become_owner(&self) -> Result<(), JsValue> {
        let transaction = self.begin().await?;
        let (completion, state) = (idb::completion(&transaction), transaction.object_store(STATE)?);
        if self.number(&state, "revision").await?.unwrap_or(0.0) != self.committed.borrow().revision {
            return Err(idb::error("ConflictError", "This workspace holds another save."));
        }
        let owner = self.number(&state, "owner").await?.unwrap_or(0.0) + 1.0;
        state.put_with_key(&owner.into(), &self.key("owner"))?;
        completion.await?;
        self.committed.borrow_mut().owner = Some(owner);
        Ok(())
    }

    /// Returns how many rows it changed.
    pub async fn write(&self, saved: Saved, label: &JsValue) -> Result<usize, JsValue> {
        let (transaction, before) = (self.begin().await?, self.committed.borrow().clone());
        let completion = idb::completion(&transaction);
        let changed =
            self.put_all(&transaction, &before, &saved, label).await.inspect_err(|_| drop(transaction.abort()))?;
        completion.await?;
        self.committed.replace(Committed {
            revision: before.revision + 1.0,
            files: Rc::new(KnownFiles::of(&saved.files)),
            ..before
        });
        Ok(changed)
    }

    async fn put_all(
        &self,
        transaction: &IdbTransaction,
        before: &Committed,
        saved: &Saved,
        label: &JsValue,
    ) -> Result<usize, JsValue> {
        let (state, chunks) = (transaction.object_store(STATE)?, transaction.object_store(CHUNKS)?);
        let (owner, revision) = (self.number(&state, "owner").await?, self.number(&state, "revision").await?);
        if owner.is_none() && revision.is_none() && before.owner.is_some() {
            return Err(idb::error("ClearedError", "The browser's storage for this workspace was cleared."));
        }
        if owner.is_none() || (owner, revision.unwrap_or(0.0)) != (before.owner, before.revision) {
            return Err(idb::error("ConflictError", "Another tab has taken this workspace over."));
        }
        state.put_with_key(&(before.revision + 1.0).into(), &self.key("revision"))?;
        let mut sealer = layout::Sealer::default();
        state.put_with_key(sealer.seal(&[saved.manifest.as_bytes()]), &self.key("manifest"))?;
        state.put_with_key(&layout::listing(&saved.files).into(), &self.key("listing"))?;
        let label_key = JsValue::from(format!("{LABELS}{}", self.prefix));
        if label.is_undefined() {
            // An earlier label would describe an earlier save.
            state.delete(&label_key)?;
        } else {
            state.put_with_key(label, &label_key)?;
        }
        let changes = before.files.changes(&saved.files);
        for round in changes.chunks(ROWS_AT_ONCE) {
            let mut first = None;
            for (key, row) in round {
                let parts = row.map(|row| row.iter().map(|chunk| &chunk[..]).collect::<Vec<_>>());
                first.get_or_insert(match parts {
                    Some(parts) => chunks.put_with_key(sealer.seal(&parts), &self.key(key))?,
                    None => chunks.delete(&self.key(key))?,
                });
            }
            // Only the first is waited for, so that the browser writes this round while the next is sealed.
            if let Some(first) = first.filter(|_| round.len() == ROWS_AT_ONCE) {
                result(&first).await.map_err(|error| transaction.error().map_or(error, Into::into))?;
            }
        }
        Ok(changes.len())
    }
}

/// One round's keys, and their values.
fn ask_for_rows(chunks: &IdbObjectStore, range: &IdbKeyRange) -> Result<(IdbRequest, IdbRequest), JsValue> {
    let limit = ROWS_AT_ONCE as u32;
    Ok((chunks.get_all_keys_with_key_and_limit(range, limit)?, chunks.get_all_with_key_and_limit(range, limit)?))
}
