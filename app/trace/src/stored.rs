//! How a checkpoint holds the types that serde has no form for. A field that has one anywhere in
//! its type takes `#[serde(with = "crate::stored")]`.
//!
//! Deserialising checks none of the state's invariants, so its input must be trusted.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};
use std::vec;

use ipcscope_model::Payload;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) fn serialize<T: Stored, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
    value.store().serialize(to)
}

pub(crate) fn deserialize<'de, T: Stored, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    T::restore(T::Form::deserialize(from)?).ok_or_else(|| Error::custom("a value is malformed"))
}

/// A type that is stored as another.
pub(crate) trait Stored: Sized {
    type Form: Serialize + DeserializeOwned;

    fn store(&self) -> Self::Form;
    fn restore(form: Self::Form) -> Option<Self>;
}

/// `[generics] Type => Form, |value| store, |form| restore;`
macro_rules! stored {
    ($([$($generics:tt)*] $ty:ty => $form:ty, |$it:pat_param| $store:expr, |$from:pat_param| $restore:expr;)*) => {$(
        impl<$($generics)*> $crate::stored::Stored for $ty {
            type Form = $form;

            fn store(&self) -> $form {
                let $it = self;
                $store
            }

            fn restore($from: $form) -> Option<Self> {
                $restore
            }
        }
    )*};
}

/// For types that serde knows, where they are a part of one that it does not.
macro_rules! as_is {
    ($($ty:ty),*) => {
        $crate::stored::stored!($([] $ty => Self, |it| Clone::clone(it), |form| Some(form);)*);
    };
}

pub(crate) use {as_is, stored};

as_is!(u32, u64, usize);
as_is!(ipcscope_model::image::Contents, ipcscope_model::log::Line, ipcscope_model::types::Type);

/// Text from this crate's source. Under this name, serde does not try to borrow it from the input.
pub(crate) type Phrase = &'static str;

stored! {
    [] Phrase => String, |it| it.to_string(), |text| Some(intern(text));
    [] Arc<str> => String, |it| it.to_string(), |text| Some(text.into());
    [] Payload => Vec<u8>, |it| it.to_vec(), |bytes| Some(bytes.into());
    [T: Stored] Arc<T> => T::Form, |it| T::store(it), |form| T::restore(form).map(Arc::new);
    [T: Stored] Box<T> => T::Form, |it| T::store(it), |form| T::restore(form).map(Box::new);
    [T: Stored] Option<T> => Option<T::Form>,
        |it| it.as_ref().map(T::store),
        |form| form.map_or(Some(None), |form| T::restore(form).map(Some));
    [T: Stored, E: Stored] Result<T, E> => Result<T::Form, E::Form>,
        |it| it.as_ref().map(T::store).map_err(E::store),
        |form| form.map_or_else(|it| E::restore(it).map(Err), |it| T::restore(it).map(Ok));
    [A: Stored, B: Stored] (A, B) => (A::Form, B::Form),
        |(a, b)| (a.store(), b.store()),
        |(a, b)| A::restore(a).zip(B::restore(b));
    [A: Stored, B: Stored, C: Stored] (A, B, C) => (A::Form, B::Form, C::Form),
        |(a, b, c)| (a.store(), b.store(), c.store()),
        |(a, b, c)| Some((A::restore(a)?, B::restore(b)?, C::restore(c)?));
    [T: Stored] Vec<T> => Vec<T::Form>,
        |it| it.iter().map(T::store).collect(),
        |all| all.into_iter().map(T::restore).collect();
    [T: Stored] VecDeque<T> => Vec<T::Form>,
        |it| it.iter().map(T::store).collect(),
        |all| all.into_iter().map(T::restore).collect();
    [K: Plain + Ord, V: Stored] BTreeMap<K, V> => Vec<(K, V::Form)>,
        |it| it.iter().map(|(key, value)| (key.clone(), value.store())).collect(),
        |all| all.into_iter().map(|(key, form)| Some((key, V::restore(form)?))).collect();
    [K: Plain + Eq + Hash, V: Stored] HashMap<K, V> => Vec<(K, V::Form)>,
        |it| it.iter().map(|(key, value)| (key.clone(), value.store())).collect(),
        |all| all.into_iter().map(|(key, form)| Some((key, V::restore(form)?))).collect();
    [const N: usize] [u8; N] => Vec<u8>, |it| it.to_vec(), |all| all.try_into().ok();
    // These hold times, which take half the room as steps.
    [const N: usize] [u64; N] => Vec<u64>,
        |it| steps(it.iter().copied()).collect(),
        |all| Vec::from_iter(sums(all)).try_into().ok();
    [T: Plain, const N: usize] [(u64, T); N] => (Vec<u64>, Vec<T>),
        |it| (steps(it.iter().map(|it| it.0)).collect(), it.iter().map(|it| it.1.clone()).collect()),
        |(times, rest)| Vec::from_iter(sums(times).zip(rest)).try_into().ok();
    [T: Plain] vec::IntoIter<T> => Vec<T>, |it| it.as_slice().to_vec(), |all| Some(all.into_iter());
}

/// How far each number is from the one before.
fn steps(numbers: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    numbers.scan(0, |before, number| Some(number.wrapping_sub(std::mem::replace(before, number))))
}

/// Undoes [`steps`].
fn sums(steps: Vec<u64>) -> impl Iterator<Item = u64> {
    steps.into_iter().scan(0, |sum: &mut u64, step| {
        *sum = sum.wrapping_add(step);
        Some(*sum)
    })
}

/// A type that serde knows.
pub(crate) trait Plain: Clone + Serialize + DeserializeOwned {}

impl<T: Clone + Serialize + DeserializeOwned> Plain for T {}

/// Leaks each distinct phrase once.
fn intern(text: String) -> Phrase {
    static KNOWN: Mutex<BTreeSet<Phrase>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let phrase = known.get(&*text).copied().unwrap_or_else(|| text.leak());
    known.insert(phrase);
    phrase
}
