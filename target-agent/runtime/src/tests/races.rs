//! Cores at work at the same time, in every order and with every stale read that loom allows.
//!
//! loom cannot see the buffers' bytes, but it watches each descriptor's length, which has the same
//! owner.

use std::time::Duration;

use loom::thread::JoinHandle;

use super::board::{Model, Runtime, free_buffers, on_core, with_pool};
use crate::{ChannelConfig, Error, Notification, Writer};

const JOBS: ChannelConfig<'_> = ChannelConfig::new("jobs", "pool");
const POLLED_JOBS: ChannelConfig<'_> = JOBS.notification(Notification::Polled);
const BATCHES: Notification = Notification::Accumulated { watermark: 2, timeout: Duration::MAX };

/// Puts messages of these lengths, waiting for room and for buffers.
fn send_all(runtime: Runtime, core: u8, lens: &'static [usize]) -> JoinHandle<Writer<Model>> {
    let writer = runtime.find("jobs").unwrap();
    on_core(core, move || {
        for &len in lens {
            let buffer = loop {
                match writer.has_room().then(|| writer.alloc(len)) {
                    Some(Ok(buffer)) => break buffer,
                    _ => loom::thread::yield_now(),
                }
            };
            writer.put(buffer).unwrap();
        }
        writer
    })
}

#[test]
fn a_lane_reuses_its_slot_and_its_buffers_safely() {
    with_pool(2, 2, |runtime| {
        let mut reader = runtime.create(POLLED_JOBS.depth(1)).unwrap();
        let sender = send_all(runtime, 1, &[1, 2, 3]);
        assert_eq!([(); 3].map(|()| reader.get().len()), [1, 2, 3]);
        sender.join().unwrap();
    });
}

#[test]
fn no_wake_up_is_lost() {
    with_pool(2, 3, |runtime| {
        let mut reader = runtime.create(JOBS).unwrap();
        let sender = send_all(runtime, 1, &[1, 2]);
        assert_eq!([(); 2].map(|()| reader.get().len()), [1, 2]);
        sender.join().unwrap();
    });
}

#[test]
fn two_writers_both_reach_a_sleeping_reader() {
    with_pool(3, 1, |runtime| {
        let mut reader = runtime.create(JOBS).unwrap();
        let senders = [send_all(runtime, 1, &[1]), send_all(runtime, 2, &[2])];
        let mut lens = [(); 2].map(|()| reader.get().len());
        lens.sort_unstable();
        assert_eq!(lens, [1, 2]);
        senders.into_iter().for_each(|sender| drop(sender.join().unwrap()));
    });
}

#[test]
fn a_buffer_has_one_owner_at_a_time_and_is_never_lost() {
    with_pool(1, 3, |runtime| {
        let borrow_twice = move || {
            let pool = runtime.pool("pool").unwrap();
            (0..2).for_each(|_| drop(pool.alloc(1)));
        };
        let other = on_core(1, borrow_twice);
        borrow_twice();
        other.join().unwrap();
        assert_eq!(free_buffers(runtime), 1);
    });
}

#[test]
fn two_cores_never_both_get_one_name() {
    with_pool(1, 1, |runtime| {
        let create = move || runtime.create(JOBS).map(std::mem::forget).is_ok();
        let other = on_core(1, create);
        let created = usize::from(create()) + usize::from(other.join().unwrap());
        assert!(created <= 1);
        assert_eq!(runtime.find("jobs").is_ok(), created == 1);
    });
}

#[test]
fn a_create_is_not_refused_for_one_that_wants_other_room() {
    with_pool(1, 1, |runtime| {
        let other = on_core(1, move || runtime.serve_port("port").map(std::mem::forget));
        assert_eq!(runtime.create(JOBS).map(std::mem::forget), Ok(()));
        assert_eq!(other.join().unwrap(), Ok(()));
    });
}

#[test]
fn a_put_that_races_with_delete_leaks_nothing() {
    with_pool(1, 3, |runtime| {
        let reader = runtime.create(POLLED_JOBS).unwrap();
        let writer = runtime.find("jobs").unwrap();
        let other = on_core(1, move || writer.send(b"late"));
        reader.delete();
        assert!(matches!(other.join().unwrap(), Ok(()) | Err(Error::Deleted)));

        let both = ["a", "b"].map(|name| runtime.create(ChannelConfig::new(name, "pool")).unwrap());
        assert!(both.iter().all(|reader| reader.is_empty()));
        assert_eq!(free_buffers(runtime), 1);
    });
}

#[test]
fn a_find_that_races_with_reuse_never_reaches_the_wrong_channel() {
    with_pool(1, 2, |runtime| {
        let reader = runtime.create(POLLED_JOBS).unwrap();
        let other = on_core(1, move || runtime.find("jobs")?.send(b"job"));
        reader.delete();
        let successor = runtime.create(ChannelConfig::new("other", "pool")).unwrap();
        assert!(matches!(other.join().unwrap(), Ok(()) | Err(Error::Deleted | Error::NotFound)));
        assert!(successor.is_empty());
    });
}

#[test]
fn the_put_that_reaches_the_watermark_wakes_the_reader() {
    with_pool(4, 2, |runtime| {
        let mut reader = runtime.create(JOBS.notification(BATCHES)).unwrap();
        let senders = [send_all(runtime, 1, &[1]), send_all(runtime, 2, &[1])];
        assert_eq!([(); 2].map(|()| reader.get().len()), [1, 1]);
        senders.into_iter().for_each(|sender| drop(sender.join().unwrap()));
    });
    with_pool(4, 2, |runtime| {
        let mut reader = runtime.create(JOBS.notification(BATCHES)).unwrap();
        let sender = send_all(runtime, 1, &[1, 2, 3, 4]);
        assert_eq!([(); 4].map(|()| reader.get().len()), [1, 2, 3, 4]);
        sender.join().unwrap();
    });
}

#[test]
fn a_put_that_counts_messages_already_taken_does_not_leave_the_reader_asleep() {
    with_pool(4, 2, |runtime| {
        let mut reader = runtime.create(JOBS.notification(BATCHES)).unwrap();
        let own = runtime.find("jobs").unwrap();
        (0..2).for_each(|_| own.send(b"").unwrap());
        let sender = send_all(runtime, 1, &[1, 2]);
        let _taken = [reader.try_get().unwrap(), reader.try_get().unwrap(), reader.get()];
        sender.join().unwrap();
    });
}

#[test]
fn a_virtual_channel_delivers_in_order_and_loses_no_wake_up() {
    with_pool(2, 2, |runtime| {
        let mut reader = runtime.create_queue("bus", 2).unwrap().create(JOBS).unwrap();
        let sender = send_all(runtime, 1, &[1, 2, 3]);
        assert_eq!([(); 3].map(|()| reader.get().len()), [1, 2, 3]);
        sender.join().unwrap();
    });
}

#[test]
fn a_virtual_channels_batch_holds_no_message_that_nothing_will_ring_for() {
    with_pool(2, 2, |runtime| {
        let bus = runtime.create_queue("bus", 2).unwrap();
        let mut reader = bus.create(JOBS.notification(BATCHES)).unwrap();
        let first = send_all(runtime, 1, &[1]).join().unwrap();
        let sender = on_core(1, move || (first.send(&[0; 2]), first));
        // The reader looks for the first time in the midst of that put.
        loom::thread::yield_now();
        assert_eq!([(); 2].map(|()| reader.get().len()), [1, 2]);
        sender.join().unwrap().0.unwrap();
    });
}

#[test]
fn a_put_that_races_with_a_virtual_channels_end_never_reaches_its_successor() {
    with_pool(1, 2, |runtime| {
        let bus = runtime.create_queue("bus", 2).unwrap();
        let reader = bus.create(POLLED_JOBS).unwrap();
        let writer = runtime.find("jobs").unwrap();
        let other = on_core(1, move || writer.send(b"late"));
        reader.delete();
        let early = bus.create(POLLED_JOBS);
        assert!(matches!(other.join().unwrap(), Ok(()) | Err(Error::Deleted)));

        let mut successor = early.or_else(|_| bus.create(POLLED_JOBS)).unwrap();
        assert!(successor.try_get().is_none());
        assert_eq!(free_buffers(runtime), 1);
    });
}
