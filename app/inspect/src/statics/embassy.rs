//! The channel, signal and pipe of embassy-sync 0.6 to 0.9.

use super::contents::{Contents, Waiter};
use super::heapless;
use super::object::{Fault, Object};
use crate::Reader;

pub fn channel(reader: &mut Reader, channel: &Object) -> Result<Contents, Fault> {
    let contents = heapless::deque(reader, &channel.field("queue")?)?;
    let waiters = waiters(reader, channel, ["receiver_waker", "senders_waker"])?;
    Ok(Contents { waiters, ..contents })
}

pub fn signal(reader: &mut Reader, signal: &Object) -> Result<Contents, Fault> {
    let (state, empty) = (signal.field("data")?, Contents { capacity: 1, ..Contents::default() });
    match state.variant(reader)? {
        ("Signaled", [value]) => {
            Contents::typed(reader, &value.ty, [1, 1], |_| state.part(value).address)
        }
        ("Waiting", [waker]) => {
            Ok(Contents { waiters: vec![waiter(reader, &state.part(waker), false)?], ..empty })
        }
        _ => Ok(empty),
    }
}

/// Its bytes are one item.
pub fn pipe(reader: &mut Reader, pipe: &Object) -> Result<Contents, Fault> {
    let (first, capacity) = pipe.field("buf")?.array()?;
    let (start, depth) = heapless::flagged_ring(reader, pipe, ["start", "end"], capacity)?;
    let (address, unwrapped) = (first.nth(start).address, depth.min(capacity - start));
    let bytes =
        [reader.bytes(address, unwrapped)?, reader.bytes(first.address, depth - unwrapped)?];
    Ok(Contents {
        capacity,
        depth,
        items: Vec::from_iter((depth > 0).then(|| (address, bytes.concat()))),
        waiters: waiters(reader, pipe, ["read_waker", "write_waker"])?,
        ..Contents::default()
    })
}

/// `names` are those of the receiver's waker and the sender's. Waking a task takes its waker out.
fn waiters(reader: &mut Reader, queue: &Object, names: [&str; 2]) -> Result<Vec<Waiter>, Fault> {
    let mut waiters = Vec::new();
    for (name, is_sender) in names.into_iter().zip([false, true]) {
        let slot = queue.field(name)?.field("waker")?;
        if let (_, [waker]) = slot.variant(reader)? {
            waiters.push(waiter(reader, &slot.part(waker), is_sender)?);
        }
    }
    Ok(waiters)
}

fn waiter(reader: &mut Reader, waker: &Object, is_sender: bool) -> Result<Waiter, Fault> {
    // With `turbowakers`, a waker is only the task's address.
    let data = waker.field("data").unwrap_or_else(|_| waker.clone());
    Ok(Waiter { address: data.value(reader)?, name: None, is_sender })
}
