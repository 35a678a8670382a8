//! The one way to declare a struct that crosses into JavaScript.

/// Declares structs that cross into JavaScript. A test writes their TypeScript types.
macro_rules! views {
    ($($item:item)*) => {
        $(
            #[derive(Clone, Debug, serde::Serialize)]
            #[cfg_attr(test, derive(ts_rs::TS))]
            #[serde(rename_all = "camelCase")]
            $item
        )*
    };
}
pub(crate) use views;
