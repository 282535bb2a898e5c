//! Small changes to bytes, text and JSON, of the kinds that find mistakes.

use serde_json::Value;

use crate::{Rng, pick};

/// It steers a terminal, is a formula, and ends a string, a tag, a comment, a row and a path.
pub const HOSTILE: &str = "=1\x1b[2J\u{9b}\u{202e}\",'<&]]>*/\r\n\0../\\";

/// A number at or near an edge, whatever its width.
pub fn number(rng: &mut Rng) -> u64 {
    match rng.u8(..5) {
        0 => rng.u64(..4),
        1 => rng.u64(..40),
        2 => rng.u64(..) >> rng.u32(..64),
        _ => {
            let edge = 1_u128 << pick(rng, &[7, 8, 15, 16, 31, 32, 32, 63, 64, 64]);
            (edge - rng.u128(..3)) as u64
        }
    }
}

/// Changes a bit, a byte or a word, and moves nothing.
pub fn in_place(rng: &mut Rng, bytes: &mut [u8]) {
    if bytes.is_empty() {
        return;
    }
    let (at, width) = (rng.usize(..bytes.len()), 1 << rng.u8(..4));
    let word = bytes[at - at % width..].iter_mut().take(width);
    match rng.u8(..4) {
        0 => bytes[at] ^= 1 << rng.u8(..8),
        1 => bytes[at] = bytes[at].wrapping_add_signed(rng.i8(-2..=2)),
        _ => word.zip(number(rng).to_le_bytes()).for_each(|(old, new)| *old = new),
    }
}

/// Removes, repeats or moves a run of `items`.
pub fn rearrange<T: Clone>(rng: &mut Rng, items: &mut Vec<T>) {
    let (start, longest) = (rng.usize(..=items.len()), 1_usize << rng.u8(..8));
    let run = start..items.len().min(start + rng.usize(1..=longest));
    let taken = if rng.bool() { items.drain(run).collect() } else { items[run].to_vec() };
    let (to, times) = (rng.usize(..=items.len()), *pick(rng, &[0, 1, 1, 1, 5]));
    items.splice(to..to, std::iter::repeat_n(taken, times).flatten());
}

/// A few changes of either kind.
pub fn bytes(rng: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..rng.u8(1..5) {
        if rng.u8(..5) == 0 { rearrange(rng, bytes) } else { in_place(rng, bytes) }
    }
}

/// `text` with a few of its words changed, some to those of `other`.
pub fn text(rng: &mut Rng, text: &str, other: &str) -> String {
    let odd =
        ["", " ", "\n", "(", "[", "{", "\"", "\\", "-", ".", "é", "漢", "1e999", "0x", HOSTILE];
    let (mut words, others) = (words(text), words(other));
    for _ in 0..*pick(rng, &[1, 1, 1, 2, 5]) {
        let at = rng.usize(..=words.len());
        let Some(word) = words.get_mut(at) else { continue };
        let unit = word.trim_start_matches(|it: char| it.is_ascii_digit());
        match rng.u8(..8) {
            ..6 if unit.len() < word.len() => *word = format!("{}{unit}", number(rng)),
            0 => rearrange(rng, &mut words),
            1 => *word = word.repeat(1 << rng.u8(..11)),
            2 | 3 => *word += odd[rng.usize(..odd.len())],
            _ => *word = rng.choice(&others).cloned().unwrap_or_default(),
        }
    }
    words.concat()
}

/// Each run of letters and digits, and each other character.
fn words(text: &str) -> Vec<String> {
    let characters = Vec::from_iter(text.chars());
    let words = characters.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric());
    words.map(String::from_iter).collect()
}

/// Changes one part of `value`, mostly to another of its type.
pub fn json(rng: &mut Rng, value: &mut Value) {
    let goes_deeper = rng.u8(..8) != 0;
    let inner = match value {
        Value::Array(items) if goes_deeper => rng.choice(items.iter_mut()),
        Value::Object(members) => rng.choice(members.values_mut()),
        _ => None,
    };
    if let Some(inner) = inner {
        return json(rng, inner);
    }
    match value {
        _ if rng.u8(..16) == 0 => *value = Value::Null,
        Value::Array(items) => rearrange(rng, items),
        Value::Bool(truth) => *truth = !*truth,
        Value::String(text) => *text = [HOSTILE, "", "é"][rng.usize(..3)].repeat(rng.usize(1..300)),
        _ if rng.u8(..8) == 0 => *value = (number(rng) as i64).wrapping_neg().into(),
        _ => *value = number(rng).into(),
    }
}
