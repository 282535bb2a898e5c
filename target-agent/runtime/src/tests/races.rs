//! Cores at work at the same time, in every order and with every stale read that loom allows.
#![allow(unsafe_code)]

use std::sync::Arc;

use loom::cell::UnsafeCell;
use loom::thread::JoinHandle;

use super::board::{Buffer, Model, Runtime, free_buffers, on_core, with_pool};
use crate::{ChannelConfig, Error, Notification, Writer};

const JOBS: ChannelConfig<'_> = ChannelConfig::new("jobs", "pool");
const POLLED_JOBS: ChannelConfig<'_> = JOBS.notification(Notification::Polled);

/// loom cannot see the buffers' bytes. This stands in for them, so that two owners of a buffer
/// whose accesses are not ordered fail the test.
#[derive(Default)]
struct Shadow([UnsafeCell<()>; 4]);

// SAFETY: the cells hold nothing.
unsafe impl Sync for Shadow {}

impl Shadow {
    fn touch(&self, buffer: Buffer) -> Buffer {
        self.0[usize::from(buffer.descriptor())].with_mut(|_| ());
        buffer
    }
}

/// Puts messages of these lengths, waiting for room and for buffers.
fn send_all(
    runtime: Runtime,
    core: u8,
    lens: &'static [usize],
    shadow: &Arc<Shadow>,
) -> JoinHandle<Writer<Model>> {
    let (writer, shadow) = (runtime.find("jobs").unwrap(), shadow.clone());
    on_core(core, move || {
        for &len in lens {
            let buffer = loop {
                match writer.has_room().then(|| writer.alloc(len)) {
                    Some(Ok(buffer)) => break buffer,
                    _ => loom::thread::yield_now(),
                }
            };
            writer.put(shadow.touch(buffer)).unwrap();
        }
        writer
    })
}

#[test]
fn a_lane_reuses_its_slot_and_its_buffers_safely() {
    with_pool(2, 2, |runtime| {
        let shadow = Arc::default();
        let mut reader = runtime.create(POLLED_JOBS.depth(1)).unwrap();
        let sender = send_all(runtime, 1, &[1, 2, 3], &shadow);
        assert_eq!([(); 3].map(|()| shadow.touch(reader.get()).len()), [1, 2, 3]);
        sender.join().unwrap();
    });
}

#[test]
fn no_wake_up_is_lost() {
    with_pool(2, 3, |runtime| {
        let shadow = Arc::default();
        let mut reader = runtime.create(JOBS).unwrap();
        let sender = send_all(runtime, 1, &[1, 2], &shadow);
        assert_eq!([(); 2].map(|()| shadow.touch(reader.get()).len()), [1, 2]);
        sender.join().unwrap();
    });
}

#[test]
fn two_writers_both_reach_a_sleeping_reader() {
    with_pool(3, 1, |runtime| {
        let shadow = Arc::default();
        let mut reader = runtime.create(JOBS).unwrap();
        let senders = [send_all(runtime, 1, &[1], &shadow), send_all(runtime, 2, &[2], &shadow)];
        let mut lens = [(); 2].map(|()| shadow.touch(reader.get()).len());
        lens.sort_unstable();
        assert_eq!(lens, [1, 2]);
        senders.into_iter().for_each(|sender| drop(sender.join().unwrap()));
    });
}

#[test]
fn a_buffer_has_one_owner_at_a_time_and_is_never_lost() {
    with_pool(1, 3, |runtime| {
        let shadow = Arc::<Shadow>::default();
        let borrow_twice = move || {
            let pool = runtime.pool("pool").unwrap();
            (0..2).for_each(|_| drop(pool.alloc(1).map(|buffer| shadow.touch(buffer))));
        };
        let other = on_core(1, borrow_twice.clone());
        borrow_twice();
        other.join().unwrap();
        assert_eq!(free_buffers(runtime), 1);
    });
}

#[test]
fn two_cores_never_both_get_one_name() {
    with_pool(1, 2, |runtime| {
        let create = move || runtime.create(JOBS).map(std::mem::forget).is_ok();
        let other = on_core(1, create);
        let created = usize::from(create()) + usize::from(other.join().unwrap());
        assert!(created <= 1);
        assert_eq!(runtime.find("jobs").is_ok(), created == 1);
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
