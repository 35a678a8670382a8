//! Declaring the form in which a live type is stored.
//!
//! A form names each field and variant again. So a live type cannot be changed without a look at its form: the
//! compiler refuses it until the two agree, or until the form converts between them by hand.

use std::ops::Range;
use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_node::{NodeId, TopicPartition};

pub(crate) trait Form {
    type Live;
    fn of(live: &Self::Live) -> Self;
    fn into_live(self) -> Self::Live;
}

macro_rules! stored_as_they_are {
    ($($type:ty),*) => {
        $(impl Form for $type {
            type Live = Self;
            fn of(live: &Self) -> Self {
                Clone::clone(live)
            }
            fn into_live(self) -> Self {
                self
            }
        })*
    };
}
// The last two are written as Kafka writes them: `1` and `orders-0`.
stored_as_they_are!(bool, u8, i16, i32, u32, i64, u64, [u8; 16], Range<i64>, String, Rc<str>, NodeId, TopicPartition);

impl<T: Form> Form for Option<T> {
    type Live = Option<T::Live>;
    fn of(live: &Self::Live) -> Self {
        live.as_ref().map(T::of)
    }
    fn into_live(self) -> Self::Live {
        self.map(T::into_live)
    }
}

impl<T: Form> Form for Vec<T> {
    type Live = Vec<T::Live>;
    fn of(live: &Self::Live) -> Self {
        live.iter().map(T::of).collect()
    }
    fn into_live(self) -> Self::Live {
        self.into_iter().map(T::into_live).collect()
    }
}

impl<A: Form, B: Form> Form for (A, B) {
    type Live = (A::Live, B::Live);
    fn of((first, second): &Self::Live) -> Self {
        (A::of(first), B::of(second))
    }
    fn into_live(self) -> Self::Live {
        (self.0.into_live(), self.1.into_live())
    }
}

impl<K: Clone + Ord, V: Form> Form for Map<K, V> {
    type Live = Map<K, V::Live>;
    fn of(live: &Self::Live) -> Self {
        live.iter().map(|(key, value)| (key.clone(), V::of(value))).collect()
    }
    fn into_live(self) -> Self::Live {
        self.into_iter().map(|(key, value)| (key, value.into_live())).collect()
    }
}

/// Fields that are listed after `without` are not stored, and start from their defaults.
macro_rules! stored_struct {
    ($(#[$derived:meta])* $visibility:vis $name:ident for $live:ty { $($(#[$attribute:meta])* $field:ident: $form:ty),* $(,)? } $(without $($unstored:ident),+)?) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$derived])*
        $visibility struct $name {
            $($(#[$attribute])* $field: $form,)*
        }

        impl Form for $name {
            type Live = $live;
            fn of(live: &$live) -> Self {
                Self { $($field: Form::of(&live.$field),)* }
            }
            fn into_live(self) -> $live {
                Self::Live { $($field: self.$field.into_live(),)* $($($unstored: Default::default(),)+)? }
            }
        }
    };
}

/// A variant is stored under its name in kebab case.
macro_rules! stored_enum {
    ($visibility:vis $name:ident for $live:ty { $($variant:ident $(($value:ident: $form:ty))?),* $(,)? }) => {
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "kebab-case")]
        $visibility enum $name {
            $($variant $(($form))?,)*
        }

        impl Form for $name {
            type Live = $live;
            fn of(live: &$live) -> Self {
                type Live = $live;
                match live {
                    $(Live::$variant $(($value))? => Self::$variant $((Form::of($value)))?,)*
                }
            }
            fn into_live(self) -> $live {
                type Live = $live;
                match self {
                    $(Self::$variant $(($value))? => Live::$variant $(($value.into_live()))?,)*
                }
            }
        }
    };
}

pub(crate) use {stored_enum, stored_struct};
