//! Senders that drop what is refused, and those that try again.

use ipcscope_agent::{Name, Object, Refusal, Spec};
use ipcscope_trace::{FindingKind, Severity};

use super::{Found, Pair, Watch, assert_only};

/// Core 1 empties its queue when `drains` says. `sender` is given a way to try a put.
fn overflow(
    watch: Watch,
    drains: fn(u64) -> bool,
    mut sender: impl FnMut(u64, &mut dyn FnMut() -> bool),
) -> Found {
    let mut depth = 0;
    watch.run(|it: &mut Pair| {
        if drains(it.ms) {
            it.awake(1, |it| (0..std::mem::take(&mut depth)).for_each(|_| it.get(1)));
        }
        sender(it.ms, &mut || {
            let has_room = depth < 2;
            match has_room {
                true => it.put(0),
                false => it.point(0, Spec::refuse(it.inbox[1])).refuse(Refusal::Full),
            }
            depth += u32::from(has_room);
            has_room
        });
    })
}

fn slowly(sender: impl FnMut(u64, &mut dyn FnMut() -> bool)) -> Found {
    overflow(Watch::default(), |ms| ms % 50 == 3, sender)
}

fn steadily(ms: u64, try_put: &mut dyn FnMut() -> bool) {
    if ms.is_multiple_of(10) {
        try_put();
    }
}

#[track_caller]
fn assert_overflow(found: Found, severity: Severity) {
    assert_only(found, FindingKind::QueueOverflow, severity, "core 1 (core1), was asleep");
}

#[test]
fn a_sender_that_carries_on_regardless_drops_messages() {
    assert_overflow(slowly(steadily), Severity::Warning);
    let in_bursts = slowly(|ms, try_put| {
        if ms.is_multiple_of(100) {
            (0..6).for_each(|_| _ = try_put());
        }
    });
    assert_overflow(in_bursts, Severity::Warning);
    // Each burst just fills the queue or is refused whole, and they come at no steady pace.
    let unsteadily = slowly(|ms, try_put| {
        if [10, 20, 45].contains(&(ms % 50)) {
            (0..2).for_each(|_| _ = try_put());
        }
    });
    assert_overflow(unsteadily, Severity::Warning);
}

#[test]
fn one_that_tries_again_is_only_held_back() {
    assert_eq!(slowly(|_, try_put| while try_put() {}), []);
    let backing_off = slowly(|ms, try_put| while ms.is_multiple_of(10) && try_put() {});
    assert_eq!(backing_off, []);
    let mut due_ms = 0;
    let after_each_item = slowly(|ms, try_put| {
        if ms >= due_ms && try_put() {
            due_ms = ms + 10;
        }
    });
    assert_eq!(after_each_item, []);
}

/// Core 0 tries to put every 10 ms whatever comes of it. Its messages are in buffers, or else carry
/// a serial number.
fn at_one_pace(has_buffers: bool, retries: bool) -> Found {
    let (mut pool, mut queued, mut serial, mut held) = (None, Vec::new(), 0u32, None);
    Watch::default().run(|it| {
        let made = || it.now.core(0, 0).create(Object::pool(9, Name::Copied("pool"), 8, 4));
        let pool = *pool.get_or_insert_with(made);
        let free = |it: &mut Pair, core, index: u32| {
            has_buffers.then(|| it.point(core, Spec::free(pool, 8)).record(index, 0));
        };
        if it.ms % 50 == 3 {
            for index in queued.drain(..) {
                it.awake(1, |it| it.get(1));
                free(it, 1, index);
            }
        }
        if it.ms % 10 != 0 {
            return;
        }
        let index = held.take().unwrap_or_else(|| {
            serial += 1;
            let index = (0..).find(|it| !queued.contains(it)).unwrap();
            has_buffers.then(|| it.point(0, Spec::alloc(pool, 8)).record(index, 0));
            index
        });
        if queued.len() < 2 {
            let put = Spec::put(it.inbox[1]);
            let put =
                it.point(0, if has_buffers { put.descriptors(pool, 8) } else { put.capture(4) });
            put.capture(&serial.to_le_bytes());
            put.record(if has_buffers { index } else { 0 }, 0);
            queued.push(index);
        } else {
            it.point(0, Spec::refuse(it.inbox[1])).refuse(Refusal::Full);
            if retries { held = Some(index) } else { free(it, 0, index) }
        }
    })
}

#[test]
fn its_buffers_or_its_serial_numbers_tell_a_retry_at_the_usual_pace_from_a_drop() {
    for has_buffers in [false, true] {
        assert_overflow(at_one_pace(has_buffers, true), Severity::Note);
        assert_overflow(at_one_pace(has_buffers, false), Severity::Warning);
    }
}

#[test]
fn a_spin_that_is_pre_empted_drops_nothing() {
    let found = Watch::default().run(|it| match it.ms % 20 {
        _ if it.ms == 1 => it.point(0, Spec::idle()).record(0, 0),
        5 => {
            (0..2).for_each(|_| it.put(0));
            (0..9).for_each(|_| it.point(0, Spec::refuse(it.inbox[1])).refuse(Refusal::Full));
        }
        15 => it.awake(1, |it| (0..2).for_each(|_| it.get(1))),
        _ => {}
    });
    assert_overflow(found, Severity::Note);
}

#[test]
fn one_burst_is_a_note_and_one_refusal_is_nothing() {
    let burst = |puts| {
        slowly(move |ms, try_put| (0..puts).filter(|_| ms == 10).for_each(|_| _ = try_put()))
    };
    assert_overflow(burst(20), Severity::Note);
    assert_eq!(burst(3), []);
}

#[test]
fn a_halted_reader_is_not_blamed() {
    let watch = Watch { halt_ms: 330..1000, ..Watch::default() };
    assert_eq!(overflow(watch, |ms| !(300..1000).contains(&ms), steadily), []);
}
