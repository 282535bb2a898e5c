//! Futures, callbacks, and the board's optional parts.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use ipcscope_runtime::{Callback, ChannelConfig, Error, Need, Notification, Writer};

use crate::chip::{COPIES_FAIL, Chip, LOCKED, assert_nothing_leaked, boot, on, take_doorbell};
use crate::{JOBS, Spawned};

#[test]
fn each_semaphore_has_a_hardware_lock_of_its_own() {
    let (_turn, runtime) = boot(&["a", "b"].map(Need::semaphore));
    let [a, b] = ["a", "b"].map(|name| runtime.semaphore(name).unwrap());
    let permit = b.try_acquire().unwrap();
    assert_eq!(LOCKED.get(), 0b10);
    on(1, || {
        assert_eq!(b.acquire(Duration::from_millis(3)).err(), Some(Error::TimedOut));
        assert!(a.try_acquire().is_some());
    });
    drop(permit);
    assert_eq!(LOCKED.get(), 0);
}

#[test]
fn a_failed_copy_gives_the_buffer_back() {
    let (_turn, runtime) = boot(&[]);
    let mut reader = runtime.create(JOBS.dma("other")).unwrap();
    let writer = runtime.find("jobs").unwrap();
    let mut message = writer.alloc(3).unwrap();
    message.copy_from_slice(b"abc");
    COPIES_FAIL.set(true);
    let failure = writer.put(message).unwrap_err();
    assert_eq!((failure.error, reader.len()), (Error::CopyFailed, 0));
    COPIES_FAIL.set(false);
    writer.put(failure.buffer).unwrap();
    assert_eq!(*reader.get(), *b"abc");
    assert_nothing_leaked(runtime);
}

#[test]
fn an_async_put_waits_for_room_or_for_the_channels_end() {
    let (_turn, runtime) = boot(&[]);
    let mut reader = runtime.create(JOBS.depth(1)).unwrap();
    let writer = runtime.find("jobs").unwrap();
    let put = |len| Spawned::waiting(writer.put_async(writer.alloc(len).unwrap()));
    writer.send(b"1").unwrap();
    let (mut second, mut third, abandoned) = (put(2), put(3), put(4));
    drop(abandoned);
    assert_eq!(reader.get().len(), 1);
    assert!(matches!(second.poll(), Poll::Ready(Ok(()))) && third.poll().is_pending());
    reader.delete();
    assert_eq!(third.poll().map_err(Error::from), Poll::Ready(Err(Error::Deleted)));
    assert_nothing_leaked(runtime);
}

#[test]
fn more_futures_than_have_room_to_sleep_all_get_their_messages() {
    let (_turn, runtime) = boot(&[]);
    let names = Vec::from_iter((0..11).map(|number| number.to_string()));
    let create = |name: &String| runtime.create(ChannelConfig::new(name, "pool")).unwrap();
    let mut readers = Vec::from_iter(names.iter().map(create));
    let mut gets = Vec::from_iter(readers.iter_mut().map(|it| Spawned::waiting(it.get_async())));
    for name in names.iter().rev() {
        on(1, || runtime.find(name).unwrap().send(name.as_bytes())).unwrap();
        take_doorbell(runtime);
        let got = gets.pop().unwrap().poll();
        assert!(matches!(got, Poll::Ready(message) if *message == *name.as_bytes()));
        assert!(gets.iter_mut().all(|get| get.poll().is_pending()));
    }
}

#[test]
fn a_future_is_not_held_up_by_a_polled_channel_that_fills_their_queue() {
    let (_turn, runtime) = boot(&[]);
    let bus = runtime.create_queue("bus", 1).unwrap();
    let unread = ChannelConfig::new("unread", "pool").notification(Notification::Polled);
    let (_unread, mut jobs) = (bus.create(unread).unwrap(), bus.create(JOBS).unwrap());
    let mut get = Spawned::waiting(jobs.get_async());
    let send = |name| on(1, || runtime.find(name)?.send(b"abc"));
    assert_eq!([send("unread"), send("jobs")], [Ok(()), Err(Error::Full)]);
    runtime.on_tick();
    assert!(get.poll().is_pending());
    assert_eq!(send("jobs"), Ok(()));
}

#[test]
fn a_callback_whose_channel_never_empties_lets_the_others_run() {
    static HEARD: AtomicU32 = AtomicU32::new(0);
    static WRITER: Mutex<Option<Writer<Chip>>> = Mutex::new(None);
    static QUIET: Callback<Chip> = Callback::new("quiet", |_| *WRITER.lock().unwrap() = None);
    static BUSY: Callback<Chip> = Callback::new("busy", |message| {
        assert!(HEARD.fetch_add(1, Relaxed) < 10, "the other is starved");
        if let Some(writer) = &*WRITER.lock().unwrap() {
            writer.put(message).unwrap();
        }
    });
    let (_turn, runtime) = boot(&[]);
    for (name, callback) in [("quiet", &QUIET), ("busy", &BUSY)] {
        assert!(callback.attach(runtime.create(ChannelConfig::new(name, "pool")).unwrap()).is_ok());
        runtime.find(name).unwrap().send(b"").unwrap();
    }
    *WRITER.lock().unwrap() = runtime.find("busy").ok();
    while take_doorbell(runtime) {}
    assert!([&QUIET, &BUSY].iter().all(|callback| callback.detach().unwrap().is_empty()));
}
