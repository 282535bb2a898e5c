//! What the shims of RPMsg-Lite and OpenAMP call. Each ignores a vring that is not open.

use core::ffi::{c_char, c_void};

use ipcscope_agent::Refusal;

use super::super::label::Label;
use super::super::{note_refusal, note_wait};
use super::flow::Route;
use super::names::{Endpoint, Payload};
use super::ring::Library;
use super::{ANY_ADDRESS, Message, with};

/// A virtqueue has been set up. Both libraries call rpmsg's `rx_vq` and `tx_vq`, and give the one
/// to the remote an odd index.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_rpmsg_open(
    vring: usize,
    entries: u16,
    index: u16,
    name: *const c_char,
    library: &'static Library,
    context: *mut c_void,
) {
    // SAFETY: the library's name for it.
    let is_sending = match unsafe { Label::of_c(name) }.text() {
        b"tx_vq" => true,
        b"rx_vq" => false,
        _ => return,
    };
    with(|rpmsg| {
        let mut places = rpmsg.rings.iter().enumerate().skip(usize::from(index % 2)).step_by(2);
        let (place, _) = places.find(|(_, ring)| ring.vring == vring || ring.vring == 0)?;
        rpmsg.close(place);
        rpmsg.rings.get_mut(place)?.open(vring, entries, is_sending, (library, context));
        rpmsg.ring(vring).map(drop)
    });
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_rpmsg_close(vring: usize) {
    with(|rpmsg| rpmsg.ring(vring).map(|(index, _)| index).map(|index| rpmsg.close(index)));
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_rpmsg_is_receiving(vring: usize) -> bool {
    with(|rpmsg| rpmsg.ring(vring).is_some_and(|(_, ring)| !ring.is_sending))
}

/// A buffer is about to go to the other side: with a message, or because it has been read.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_rpmsg_giving(
    vring: usize,
    position: u16,
    buffer: *const u8,
    size: usize,
) {
    let put = with(|rpmsg| {
        let (index, ring) = rpmsg.ring(vring)?;
        ring.take_back(buffer.addr());
        // SAFETY: this side still owns the buffer.
        let message = ring.is_sending.then(|| unsafe { Message::in_buffer(buffer, size) })??;
        Some((rpmsg.pass(index, position, &message)?, message))
    });
    put.into_iter().for_each(|(point, message)| message.record(point));
}

/// The library has looked for a buffer, and `buffer` is null if it found none.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_rpmsg_taken(
    vring: usize,
    position: u16,
    buffer: *const u8,
    size: usize,
) {
    let get = with(|rpmsg| {
        let (index, ring) = rpmsg.ring(vring).filter(|(_, ring)| !ring.is_sending)?;
        // If the one before has not come back by now, its endpoint has kept it.
        if let held @ 1.. = core::mem::replace(&mut ring.shown, buffer.addr()) {
            ring.lend(index, held);
        }
        // SAFETY: this side now owns the buffer.
        let message = unsafe { Message::in_buffer(buffer, size) }?;
        Some((rpmsg.pass(index, position, &message)?, message))
    });
    get.into_iter().for_each(|(point, message)| message.record(point));
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_rpmsg_kicking(vring: usize) {
    with(|rpmsg| rpmsg.ring(vring)?.1.notify()).into_iter().for_each(|point| point.notify());
}

/// An endpoint has been made. If it knows its `peer`, the host can inject from now on.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_rpmsg_endpoint(
    vring: usize,
    address: u32,
    peer: u32,
    name: *const c_char,
) {
    // SAFETY: the library has read it too.
    let label = unsafe { Label::of_c(name) };
    with(|rpmsg| {
        let (index, _) = rpmsg.ring(vring)?;
        let endpoint = Endpoint { link: index / 2, is_local: true, address };
        rpmsg.names.set(endpoint, label, [Payload::BYTES; 2]);
        rpmsg.relabel(endpoint);
        (peer != ANY_ADDRESS).then(|| rpmsg.flow(Route::new(index, address, peer)).map(drop))
    });
}

/// The user's name for one of this side's endpoints.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_rpmsg_label(
    address: u32,
    name: *const c_char,
    received: Payload,
    sent: Payload,
) {
    // SAFETY: the header asks for a string.
    let label = unsafe { Label::of_c(name) };
    let endpoint = Endpoint { link: Endpoint::ANY_LINK, is_local: true, address };
    with(|rpmsg| {
        rpmsg.names.set(endpoint, label, [received, sent]);
        rpmsg.relabel(endpoint);
    });
}

/// A send has failed. One with no destination yet counts against the ring.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_rpmsg_refused(vring: usize, source: u32, destination: u32, why: u8) {
    let channel = with(|rpmsg| match rpmsg.ring(vring)? {
        (_, ring) if destination == ANY_ADDRESS => ring.id,
        (index, _) => rpmsg.flow(Route::new(index, source, destination))?.id(),
    });
    note_refusal(channel, Refusal::from_code(why).unwrap_or(Refusal::Invalid));
}

/// A sender begins or ends a wait for a buffer.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_rpmsg_waiting(vring: usize, is_waiting: bool) {
    note_wait(with(|rpmsg| rpmsg.ring(vring)?.1.id), is_waiting);
}

/// The application has asked for a buffer to fill, and `payload` is null if it got none.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_rpmsg_borrowed(vring: usize, payload: usize) {
    with(|rpmsg| {
        let (index, ring) = rpmsg.ring(vring)?;
        match payload.checked_sub(Message::HEADER) {
            Some(buffer) => ring.lend(index, buffer),
            None => note_refusal(ring.pool(index), Refusal::Exhausted),
        }
        Some(())
    });
}

/// It gives one back unsent.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_rpmsg_unused(vring: usize, payload: usize) {
    let buffer = payload.saturating_sub(Message::HEADER);
    with(|rpmsg| rpmsg.ring(vring).map(|(_, ring)| ring.take_back(buffer)));
}

/// A call begins or ends that an injected message must not interrupt.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_rpmsg_busy(is_busy: bool) {
    with(|rpmsg| rpmsg.busy = rpmsg.busy.wrapping_add_signed(if is_busy { 1 } else { -1 }));
}
