//! What the payloads say of the order of each writer's messages. Two writers' messages may mix in
//! any way, so they are never held against each other.

use foldhash::HashMap;
use ipcscope_model::types::{Shape, Type};
use ipcscope_model::{Event, slot};
use ipcscope_values::{Scalar, Value};

use super::flow::At;
use super::habit::Habit;

const MAX_KINDS: usize = 64;
const MAX_COUNTERS: usize = 4;
/// How many of a type's parts are searched for those.
const MAX_PARTS: usize = 64;
/// A number that falls by more has started again, and was not overtaken.
const MAX_FALL: u64 = 64;

#[derive(Clone, Debug, Default)]
pub struct Sequence {
    is_laid_out: bool,
    /// The first enum in the message, and its offset.
    tag: Option<(Type, usize)>,
    /// Its variants, as they came.
    pub kinds: Vec<(String, Habit)>,
    /// Which of those came right after which.
    pub successions: HashMap<(usize, usize), Habit>,
    /// Whether some message's kind could not be read.
    pub has_unread_kinds: bool,
    /// The first integers in the message, any of which may number the messages.
    pub counters: Vec<Counter>,
    /// By writer.
    previous: Vec<Previous>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Previous {
    /// The put's number in the trace, and its time.
    put: (u64, u64),
    kind: Option<usize>,
    numbers: [Option<u64>; MAX_COUNTERS],
}

/// How an integer changes from each message to the next.
#[derive(Clone, Debug, Default)]
pub struct Counter {
    /// As a filter names it.
    pub path: String,
    offset: usize,
    size: usize,
    pub rises_by_one: u64,
    /// It stayed or fell a little, so a message was repeated or overtaken.
    pub falls: Habit,
    /// Any other change, as when messages are dropped.
    pub jumps: Habit,
    /// How many numbers those left out.
    pub skipped: u64,
    /// The jumps forward that neither a refusal nor a late host explains.
    pub losses: Habit,
}

impl Sequence {
    /// Sees a put. `last_refusal` is the number in the trace of the latest refusal of anything, or 0.
    #[inline]
    pub fn observe(&mut self, ty: Option<&Type>, at: At<'_>, last_refusal: u64) {
        let At { event, number, lateness, .. } = at;
        let payload = event.payload.as_deref().unwrap_or_default();
        if !std::mem::replace(&mut self.is_laid_out, true) {
            self.lay_out(ty, event.len);
        }
        let kind = self.kind_of(payload, number, event);
        let previous = slot(&mut self.previous, event.core.into());
        let (last_put, last_ns) = std::mem::replace(&mut previous.put, (number, event.time_ns));
        if let Some(pair) = std::mem::replace(&mut previous.kind, kind).zip(kind) {
            self.successions.entry(pair).or_default().note(number, event);
        }
        for (counter, previous) in self.counters.iter_mut().zip(&mut previous.numbers) {
            let bytes = payload.get(counter.offset..counter.offset + counter.size);
            let value =
                bytes.map(|it| it.iter().rev().fold(0, |sum, &it| sum << 8 | u64::from(it)));
            let Some((before, value)) = std::mem::replace(previous, value).zip(value) else {
                continue;
            };
            let mask = u64::MAX >> (64 - 8 * counter.size);
            match before.wrapping_sub(value) & mask {
                fall if fall == mask => counter.rises_by_one += 1,
                // It counts round a ring, or the firmware has started again.
                _ if value <= 1 && before > 2 => {}
                ..=MAX_FALL => counter.falls.note(number, event),
                fall => {
                    // Half of the way round or more, it has rather gone back.
                    let skipped = if fall > mask / 2 { mask - fall } else { 0 };
                    let pause_ns = event.time_ns.saturating_sub(last_ns);
                    let is_loss = skipped > 0
                        && last_refusal < last_put
                        && !is_overslept(skipped, pause_ns, lateness.since(last_ns));
                    if is_loss {
                        counter.losses.note(number, event);
                    }
                    if is_loss || lateness.is_calm(event.time_ns) {
                        counter.jumps.note(number, event);
                        counter.skipped = counter.skipped.saturating_add(skipped);
                    }
                }
            }
        }
    }

    /// The next message of each writer may not be the one after its last.
    pub fn interrupt(&mut self) {
        self.previous.clear();
    }

    #[inline]
    fn kind_of(&mut self, payload: &[u8], number: u64, event: &Event) -> Option<usize> {
        let (ty, offset) = self.tag.as_ref()?;
        let place = match Value::new(ty, payload.get(*offset..).unwrap_or_default()).scalar() {
            Ok(Scalar::Name(name)) => self.kinds.iter().position(|it| it.0 == name).or_else(|| {
                let place = Some(self.kinds.len()).filter(|&place| place < MAX_KINDS)?;
                self.kinds.push((name.into(), Habit::default()));
                Some(place)
            }),
            _ => None,
        };
        match place {
            Some(place) => self.kinds[place].1.note(number, event),
            None => self.has_unread_kinds = true,
        }
        place
    }

    #[cold]
    fn lay_out(&mut self, ty: Option<&Type>, len: Option<u32>) {
        let Some(ty) = ty else {
            let size = len.unwrap_or(4).clamp(1, 4) as usize;
            return self.counters.push(Counter {
                path: "payload".into(),
                size,
                ..Counter::default()
            });
        };
        let mut parts = vec![(ty, 0, String::from("payload"))];
        for _ in 0..MAX_PARTS {
            let Some((ty, offset, path)) = parts.pop() else { break };
            match (&ty.shape, ty.size as usize) {
                (Shape::Struct(fields) | Shape::Tuple(fields), _) => {
                    let plain = fields
                        .iter()
                        .take(MAX_PARTS)
                        .filter(|it| it.bits.is_none() && !it.overlaid);
                    parts.extend(plain.rev().map(|field| {
                        (
                            &field.ty,
                            offset + field.offset as usize,
                            format!("{path}.{}", field.name),
                        )
                    }));
                }
                (Shape::Enum { .. } | Shape::Variants { .. }, _) => {
                    self.tag.get_or_insert((ty.clone(), offset));
                }
                (Shape::Unsigned | Shape::Signed | Shape::NonZero { .. }, size @ 1..=8)
                    if self.counters.len() < MAX_COUNTERS =>
                {
                    self.counters.push(Counter { path, offset, size, ..Counter::default() });
                }
                _ => {}
            }
        }
    }
}

/// Whether a late host took enough of a pause for firmware that keeps time to leave out so many
/// turns. The pause is under `skipped + 2` turns long.
fn is_overslept(skipped: u64, pause_ns: u64, late_ns: u64) -> bool {
    late_ns > 0 && late_ns as f64 >= pause_ns as f64 * skipped as f64 / (skipped as f64 + 2.0)
}
