//! IndexedDB's callbacks as futures. This is all that the store needs of it.

use js_sys::{Array, Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{IdbDatabase, IdbFactory, IdbRequest, IdbTransaction};

/// An error whose `name` says what kind it is, as the browser's own do.
pub fn error(name: &str, message: &str) -> JsValue {
    let error = js_sys::Error::new(message);
    error.set_name(name);
    error.into()
}

pub async fn open(name: &str, version: u32, stores: &'static [&'static str]) -> Result<IdbDatabase, JsValue> {
    let factory = Reflect::get(&js_sys::global(), &"indexedDB".into())?;
    if factory.is_undefined() || factory.is_null() {
        return Err(error("NotSupportedError", "There is no IndexedDB here."));
    }
    let request = factory.unchecked_into::<IdbFactory>().open_with_u32(name, version)?;
    let opening = request.clone();
    let create = Closure::<dyn Fn() -> Result<(), JsValue>>::new(move || {
        let database: IdbDatabase = opening.result()?.unchecked_into();
        stores.iter().try_for_each(|store| database.create_object_store(store).map(drop))
    });
    request.set_onupgradeneeded(Some(create.as_ref().unchecked_ref()));
    let database: IdbDatabase = result(&request).await?.unchecked_into();
    // Otherwise another tab that deletes or upgrades the database would wait for this one for ever.
    let close: Function = Reflect::get(&database, &"close".into())?.unchecked_into();
    database.set_onversionchange(Some(close.bind0(&database).unchecked_ref()));
    Ok(database)
}

pub async fn result(request: &IdbRequest) -> Result<JsValue, JsValue> {
    let settled = Promise::new(&mut |settle, _| {
        request.set_onsuccess(Some(&settle));
        request.set_onerror(Some(&settle));
    });
    JsFuture::from(settled).await?;
    request.error()?.map_or_else(|| request.result(), |error| Err(error.into()))
}

pub fn names(stores: &[&str]) -> Array {
    stores.iter().map(|name| JsValue::from(*name)).collect()
}

/// A transaction that is on the device, not just with the operating system, when it completes.
pub fn strict_transaction(database: &IdbDatabase, stores: &[&str]) -> Result<IdbTransaction, JsValue> {
    let (names, options) = (names(stores), Object::new());
    Reflect::set(&options, &"durability".into(), &"strict".into())?;
    // web-sys has the form with options only as an unstable API.
    let begin: Function = Reflect::get(database, &"transaction".into())?.unchecked_into();
    Ok(begin.call3(database, &names, &"readwrite".into(), &options)?.unchecked_into())
}

/// Call it as the transaction begins, and await it at the end.
pub fn completion(transaction: &IdbTransaction) -> impl Future<Output = Result<(), JsValue>> + use<> {
    let ended = JsFuture::from(Promise::new(&mut |complete, abort| {
        transaction.set_oncomplete(Some(&complete));
        transaction.set_onabort(Some(&abort));
    }));
    let transaction = transaction.clone();
    async move {
        let why = |_| {
            transaction.error().map_or_else(|| error("AbortError", "The browser gave up on the write."), Into::into)
        };
        ended.await.map(drop).map_err(why)
    }
}
