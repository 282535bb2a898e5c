//! Takes the place of those of Rhai's functions that can take all memory in one step, which the
//! watchdog would see too late.

use std::rc::Rc;

use rhai::{Array, Blob, Dynamic, Engine, INT, ImmutableString};

use super::with;
use crate::run::{Answer, Run};
use crate::watchdog::{MAX_MEMORY_BYTES, too_large};

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    let blob = |len, byte| {
        let mut blob = Blob::new();
        pad_blob(&mut blob, len, byte).map(|()| blob)
    };
    let pad_array = with!(run, move |array: &mut Array, len: INT, item: Dynamic| -> Answer<()> {
        while array.len() < fitting(len, size_of::<Dynamic>())? {
            run.watchdog.check()?;
            array.push(item.clone());
        }
        Ok(())
    });
    engine
        .register_fn("blob", blob)
        .register_fn("blob", move |len| blob(len, 0))
        .register_fn("pad", pad_array)
        .register_fn("pad", pad_blob)
        .register_fn("pad", pad_text)
        .register_fn("pad", |text: &mut ImmutableString, len, padding: char| {
            pad_text(text, len, &padding.to_string())
        })
        .register_fn("replace", replace)
        .register_fn("replace", |text: &mut ImmutableString, old: char, new: &str| {
            replace(text, &old.to_string(), new)
        });
}

/// `count`, if there is room for that many things of `size` bytes.
fn fitting(count: INT, size: usize) -> Answer<usize> {
    let count = usize::try_from(count.max(0)).unwrap_or(usize::MAX);
    if count.saturating_mul(size) > MAX_MEMORY_BYTES { Err(too_large().into()) } else { Ok(count) }
}

fn pad_blob(blob: &mut Blob, len: INT, byte: INT) -> Answer<()> {
    blob.resize(fitting(len, 1)?.max(blob.len()), byte as u8);
    Ok(())
}

fn pad_text(text: &mut ImmutableString, len: INT, padding: &str) -> Answer<()> {
    let missing = fitting(len, size_of::<char>())?.saturating_sub(text.chars().count());
    *text += String::from_iter(padding.chars().cycle().take(missing));
    Ok(())
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Answer<()> {
    fitting(text.matches(old).count() as INT, new.len())?;
    *text = text.replace(old, new).into();
    Ok(())
}
