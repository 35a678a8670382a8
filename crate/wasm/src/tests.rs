//! Runs in real browsers with `wasm-pack test`. The first test also runs natively, against the same number.

use logarium_session::Session;
use wasm_bindgen_test::*;

wasm_bindgen_test_configure!(run_in_browser);

fn run(script: &str) -> Session {
    let mut session = Session::new(None);
    session.run(script).unwrap();
    session
}

/// When the engine's behaviour changes on purpose, take the new number from the native run.
#[wasm_bindgen_test(unsupported = test)]
fn a_seed_gives_the_same_bytes_natively_and_in_wasm() {
    let saved = run(include_str!("../../../tests/scenarios/same-bytes.scenario")).world().save();
    let mut hasher = logarium_log::checksum::crc32_hasher();
    for (path, file) in &saved.files {
        hasher.update(path.as_bytes());
        file.chunks().iter().for_each(|chunk| hasher.update(chunk));
    }
    assert_eq!(format!("{:08x}", hasher.finalize()), logarium_sim::ENGINE_VERSION);
}

#[cfg(target_arch = "wasm32")]
mod store {
    use crate::store::{Store, result};
    use js_sys::{Error, Uint8Array};
    use wasm_bindgen::{JsCast, JsValue};
    use web_sys::{IdbObjectStore, IdbTransactionMode};

    use super::*;

    const ORDERS: &str = "cluster brokers=1 controllers=1\ntopic create t\nproduce t count=40 size=16KiB";

    async fn open(name: &str) -> Store {
        Store::open(name.into(), String::new()).await.unwrap()
    }

    async fn own(name: &str) -> Store {
        let store = open(name).await;
        store.read().await.unwrap();
        store.become_owner().await.unwrap();
        store
    }

    fn chunks(store: &Store) -> IdbObjectStore {
        let transaction = store.database().transaction_with_str_and_mode("chunks", IdbTransactionMode::Readwrite);
        transaction.unwrap().object_store("chunks").unwrap()
    }

    fn name(error: JsValue) -> String {
        error.unchecked_into::<Error>().name().into()
    }

    #[wasm_bindgen_test]
    async fn what_is_written_is_read_back() {
        let (store, saved) = (own("round-trip").await, run(ORDERS).world().save());
        assert!(open("round-trip").await.read().await.unwrap().is_none());
        store.write(saved.clone(), &JsValue::UNDEFINED).await.unwrap();
        assert!(open("round-trip").await.read().await.unwrap() == Some(saved));
    }

    #[wasm_bindgen_test]
    async fn a_save_writes_only_what_changed_and_removes_what_is_gone() {
        let (store, mut session) = (own("incremental").await, run(ORDERS));
        assert!(store.write(session.world().save(), &JsValue::UNDEFINED).await.unwrap() > 20);
        assert_eq!(store.write(session.world().save(), &JsValue::UNDEFINED).await.unwrap(), 0);
        session.run("produce t").unwrap();
        // The log's last chunk, its two indexes and the high watermark's checkpoint.
        assert_eq!(store.write(session.world().save(), &JsValue::UNDEFINED).await.unwrap(), 4);

        session.run("topic delete t").unwrap();
        let saved = session.world().save();
        let expected: usize = saved.files.values().map(|file| file.chunks().len().div_ceil(4).max(1)).sum();
        store.write(saved, &JsValue::UNDEFINED).await.unwrap();
        assert_eq!(result(&chunks(&store).count().unwrap()).await.unwrap(), expected as f64);
    }

    #[wasm_bindgen_test]
    async fn a_damaged_chunk_is_refused_and_cannot_be_saved_over() {
        let (store, saved) = (own("damaged").await, run(ORDERS).world().save());
        store.write(saved.clone(), &JsValue::UNDEFINED).await.unwrap();
        let key = "broker-1/t-0/00000000000000000000.log#000002".into();
        let bytes: Uint8Array = result(&chunks(&store).get(&key).unwrap()).await.unwrap().unchecked_into();
        bytes.set_index(100, !bytes.get_index(100));
        result(&chunks(&store).put_with_key(&bytes, &key).unwrap()).await.unwrap();

        let again = open("damaged").await;
        assert_eq!(name(again.read().await.unwrap_err()), "DataError");
        assert_eq!(name(again.become_owner().await.unwrap_err()), "ConflictError");
        assert_eq!(name(again.write(saved, &JsValue::UNDEFINED).await.unwrap_err()), "ConflictError");
    }

    #[wasm_bindgen_test]
    async fn a_missing_chunk_is_noticed() {
        let store = own("missing").await;
        store.write(run(ORDERS).world().save(), &JsValue::UNDEFINED).await.unwrap();
        result(&chunks(&store).delete(&"broker-1/meta.properties#000000".into()).unwrap()).await.unwrap();
        assert_eq!(name(open("missing").await.read().await.unwrap_err()), "DataError");
    }

    #[wasm_bindgen_test]
    async fn the_rows_after_a_missing_one_are_salvaged_in_their_places() {
        let (store, saved) = (own("gap").await, run(ORDERS).world().save());
        store.write(saved.clone(), &JsValue::UNDEFINED).await.unwrap();
        let path = "broker-1/t-0/00000000000000000000.log";
        result(&chunks(&store).delete(&format!("{path}#000001").into()).unwrap()).await.unwrap();
        let image: js_sys::Map = wasm_bindgen_futures::JsFuture::from(store.salvage()).await.unwrap().unchecked_into();
        let mut expected = saved.files[path].read(0, u64::MAX);
        expected[256 << 10..512 << 10].fill(0);
        assert!(image.get(&path.into()).unchecked_into::<Uint8Array>().to_vec() == expected);
    }

    #[wasm_bindgen_test]
    async fn only_the_last_to_claim_may_write() {
        let (first, saved) = (own("two").await, run(ORDERS).world().save());
        first.write(saved.clone(), &JsValue::UNDEFINED).await.unwrap();
        let second = own("two").await;
        assert_eq!(
            name(first.write(run("topic create other").world().save(), &JsValue::UNDEFINED).await.unwrap_err()),
            "ConflictError"
        );
        assert!(open("two").await.read().await.unwrap() == Some(saved.clone()));
        second.close();
        second.write(saved, &JsValue::UNDEFINED).await.expect("it connects again");
    }
}
