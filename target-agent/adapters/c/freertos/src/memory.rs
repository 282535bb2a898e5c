//! The header's array. Channels fill it from its start, and the streams' marks from its end.

use core::cell::Cell;

use ipcscope_agent::Tracer;

use super::Guarded;
use super::channel::Channel;
use crate::api::Key;

struct Memory {
    channels: Cell<*const Channel>,
    count: Cell<usize>,
    /// The start of the marks.
    end: Cell<*const Cell<u8>>,
    turn: Cell<usize>,
    is_smp: Cell<bool>,
    has_run_out: Cell<bool>,
}

static MEMORY: Guarded<Memory> = Guarded(Memory {
    channels: Cell::new(core::ptr::null()),
    count: Cell::new(0),
    end: Cell::new(core::ptr::null()),
    turn: Cell::new(0),
    is_smp: Cell::new(false),
    has_run_out: Cell::new(false),
});

/// Hands over `size` zeroed bytes, aligned as a channel is. Only the first call counts.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_set_up(memory: *mut u8, size: usize, is_smp: bool) {
    if MEMORY.0.channels.get().is_null() {
        MEMORY.0.channels.set(memory.cast());
        MEMORY.0.end.set(memory.wrapping_add(size).cast());
        MEMORY.0.is_smp.set(is_smp);
    }
}

/// Whether one kernel runs on several cores.
pub(super) fn is_smp() -> bool {
    MEMORY.0.is_smp.get()
}

/// Those that are free too.
fn channels() -> &'static [Channel] {
    match MEMORY.0.count.get() {
        0 => &[],
        // SAFETY: so many have been taken from the array, and all zeros is a free channel.
        count => unsafe { core::slice::from_raw_parts(MEMORY.0.channels.get(), count) },
    }
}

pub(super) fn find(key: Key) -> Option<&'static Channel> {
    channels().iter().find(|channel| channel.key() == key && key != 0)
}

pub(super) fn next_in_turn() -> Option<&'static Channel> {
    let turn = MEMORY.0.turn.get();
    MEMORY.0.turn.set(if turn + 1 < channels().len() { turn + 1 } else { 0 });
    channels().get(turn).filter(|channel| channel.key() != 0)
}

/// A free channel with at least `marks` bytes of marks. Marks stay with it once it is free again.
pub(super) fn claim(marks: usize) -> Option<&'static Channel> {
    let fitting = channels().iter().filter(|it| it.key() == 0 && it.marks().len() >= marks);
    let channel = fitting.min_by_key(|it| it.marks().len()).or_else(|| add(marks));
    MEMORY.0.has_run_out.update(|has_run_out| has_run_out || channel.is_none());
    channel
}

/// The agent may not have started when the memory ran out.
pub(super) fn report_if_full() {
    if let Some(tracer) = Tracer::current().filter(|_| MEMORY.0.has_run_out.get()) {
        tracer.note_rtos_full();
    }
}

fn add(marks: usize) -> Option<&'static Channel> {
    let Memory { channels: first, count, end, .. } = &MEMORY.0;
    let room = end.get().addr().checked_sub(first.get().wrapping_add(count.get() + 1).addr())?;
    room.checked_sub(marks)?;
    count.update(|count| count + 1);
    end.update(|end| end.wrapping_sub(marks));
    // SAFETY: a part of the array that nothing else has.
    let marks = unsafe { core::slice::from_raw_parts(end.get(), marks) };
    channels().last().inspect(|channel| channel.marks.set(Some(marks)))
}
