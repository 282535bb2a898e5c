//! The queues of heapless 0.8 and 0.9.

use super::contents::{Contents, slot};
use super::object::{Fault, Object, require};
use crate::Reader;

pub fn deque(reader: &mut Reader, deque: &Object) -> Result<Contents, Fault> {
    let (first, len) = deque.field("buffer")?.array()?;
    let (front, depth) = flagged_ring(reader, deque, ["front", "back"], len)?;
    let address = |index| first.nth(slot(front, index, len)).address;
    Contents::typed(reader, &first.ty, [len, depth], address)
}

/// The first slot and the depth of a ring that has two indexes, and `full` for when they are equal.
pub fn flagged_ring(
    reader: &mut Reader,
    ring: &Object,
    indexes: [&str; 2],
    len: u32,
) -> Result<(u32, u32), Fault> {
    let (first, depth) = span(reader, ring, indexes, len)?;
    match ring.number(reader, "full")? {
        0 => Ok((first, depth)),
        1 if depth == 0 => Ok((first, len)),
        full => {
            Err(Fault::Implausible(format!("`full` is {full} with {depth} of {len} slots used")))
        }
    }
}

/// One slot is always left free.
pub fn spsc(reader: &mut Reader, queue: &Object) -> Result<Contents, Fault> {
    let (first, len) = queue.field("buffer")?.array()?;
    let (head, depth) = span(reader, queue, ["head", "tail"], len)?;
    let address = |index| first.nth(slot(head, index, len)).address;
    Contents::typed(reader, &first.ty, [len - 1, depth], address)
}

/// The first of two indexes, and how far the second is ahead of it.
fn span(
    reader: &mut Reader,
    ring: &Object,
    names: [&str; 2],
    len: u32,
) -> Result<(u32, u32), Fault> {
    let mut index = |name| {
        let index = ring.number(reader, name)?;
        require(index < len, || format!("`{name}` is {index}, and it has {len} slots"))
            .map(|()| index)
    };
    let (from, to) = (index(names[0])?, index(names[1])?);
    Ok((from, slot(to, len - from, len)))
}

/// Positions only count up. A cell's sequence number is the position that may next fill it, or one
/// more once that has.
pub fn mpmc(reader: &mut Reader, queue: &Object) -> Result<Contents, Fault> {
    let (first, len) = queue.field("buffer")?.array()?;
    require(len.is_power_of_two(), || format!("it has {len} slots"))?;
    let dequeued = queue.field("dequeue_pos")?;
    let mask = u32::MAX >> (32 - 8 * dequeued.ty.size.clamp(1, 4));
    let oldest = dequeued.value(reader)?;
    let claimed = queue.number(reader, "enqueue_pos")?.wrapping_sub(oldest) & mask;
    require(claimed <= len, || format!("it would hold {claimed} of {len}"))?;

    let cell = |index| first.nth(slot(oldest, index, len));
    let (mut filled, mut is_stalled) = (Vec::new(), false);
    for index in 0..len {
        let ahead =
            cell(index).number(reader, "sequence")?.wrapping_sub(oldest).wrapping_sub(index);
        let is_being_emptied = ahead & mask == 1u32.wrapping_sub(len) & mask;
        match (index < claimed, ahead & mask) {
            (true, 1) => filled.push(cell(index).field("data")?.address),
            (true, 0) => is_stalled = true,
            (false, 0) => {}
            (false, _) if is_being_emptied => is_stalled = true,
            _ => {
                return Err(Fault::Implausible(
                    "its sequence numbers do not fit its positions".into(),
                ));
            }
        }
    }
    let (item, counts) = (first.field("data")?.ty, [len, filled.len() as u32]);
    let contents = Contents::typed(reader, &item, counts, |index| filled[index as usize])?;
    let stall =
        "An enqueue or dequeue has begun and not ended. Until it does, no other can pass its slot.";
    Ok(Contents { note: is_stalled.then(|| stall.into()).or(contents.note), ..contents })
}
