//! Bad use gives a typed error, and loses nothing.

use std::time::Duration;

use ipcscope_agent::{Id, Refusal};

use super::board::{Model, alone, free_buffers, init, join, on_cold_board};
use crate::{Board, ChannelConfig, Error, Notification, PoolConfig};

const JOBS: ChannelConfig<'_> = ChannelConfig::new("jobs", "pool");
const LONG_NAME: &str = "a name of just over 32 characters";

#[test]
fn bad_pools_are_refused_and_leave_nothing_to_join() {
    on_cold_board(0, || {
        let pool = PoolConfig::new;
        assert_eq!(join().err(), Some(Error::Incompatible));
        assert!(init(&[pool("fits", 4, 16)]).is_ok() && join().is_ok());
        assert_eq!(init(&[pool("many", 5, 1)]).err(), Some(Error::NoRoom));
        assert_eq!(init(&[pool("large", 4, 17)]).err(), Some(Error::NoRoom));
        assert_eq!(init(&[pool("a", 0, 0); 9]).err(), Some(Error::NoRoom));
        assert_eq!(init(&[pool("a", 1, 1), pool("a", 1, 1)]).err(), Some(Error::Duplicate));
        assert_eq!(init(&[pool(LONG_NAME, 1, 1)]).err(), Some(Error::NameTooLong));
        assert_eq!(join().err(), Some(Error::Incompatible));
    });
}

#[test]
fn unknown_names_are_not_found() {
    alone(|runtime| {
        let _jobs = runtime.create(JOBS).unwrap();
        assert_eq!(runtime.find("job").err(), Some(Error::NotFound));
        assert_eq!(runtime.pool("").err(), Some(Error::NotFound));
        assert_eq!(runtime.create(ChannelConfig::new("a", "lake")).err(), Some(Error::NotFound));
    });
}

#[test]
fn bad_channels_are_refused_and_take_no_room() {
    alone(|runtime| {
        let create = |name| runtime.create(ChannelConfig::new(name, "pool"));
        assert_eq!(runtime.create(JOBS.depth(0)).err(), Some(Error::BadDepth));
        assert_eq!(runtime.create(JOBS.depth(3)).err(), Some(Error::BadDepth));
        assert_eq!(create(LONG_NAME).err(), Some(Error::NameTooLong));
        let _first = create("first").unwrap();
        assert_eq!(create("first").err(), Some(Error::Duplicate));
        let _second = create("second").unwrap();
        assert_eq!(create("third").err(), Some(Error::NoRoom));
    });
}

#[test]
fn a_pool_refuses_what_it_does_not_have() {
    alone(|runtime| {
        let pool = runtime.pool("pool").unwrap();
        assert_eq!(pool.alloc(5).err(), Some(Error::TooLong));
        let all = [4, 0, 1].map(|len| pool.alloc(len).unwrap());
        assert_eq!(pool.alloc(1).err(), Some(Error::Exhausted));
        drop(all);
        assert_eq!(free_buffers(runtime), 3);
    });
}

#[test]
fn a_full_or_deleted_channel_gives_the_buffer_back() {
    alone(|runtime| {
        let reader = runtime.create(JOBS.depth(1)).unwrap();
        let writer = runtime.find("jobs").unwrap();
        writer.send(b"one").unwrap();
        assert!(!writer.has_room());
        let mut buffer = writer.alloc(3).unwrap();
        buffer.copy_from_slice(b"two");

        let full = writer.put(buffer).unwrap_err();
        assert_eq!((full.error, &*full.buffer), (Error::Full, &b"two"[..]));
        reader.delete();
        let deleted = writer.put(full.buffer).unwrap_err();
        assert_eq!((deleted.error, &*deleted.buffer), (Error::Deleted, &b"two"[..]));
        drop(deleted);
        assert_eq!(free_buffers(runtime), 3);
    });
}

#[test]
fn a_buffer_from_another_pool_is_given_back() {
    on_cold_board(0, || {
        let pools = [PoolConfig::new("pool", 1, 4), PoolConfig::new("other", 1, 4)];
        let runtime = init(&pools).unwrap();
        let reader = runtime.create(JOBS).unwrap();
        let foreign = runtime.pool("other").unwrap().alloc(2).unwrap();
        let failure = runtime.find("jobs").unwrap().put(foreign).unwrap_err();
        assert_eq!((failure.error, failure.buffer.len()), (Error::WrongPool, 2));
        assert!(reader.is_empty());
    });
}

#[test]
fn timeouts_last_as_long_as_asked_across_a_wrap() {
    alone(|runtime| {
        let mut reader = runtime.create(JOBS.notification(Notification::Polled)).unwrap();
        let start = Model::ticks();
        assert_eq!(reader.get_timeout(Duration::ZERO).err(), Some(Error::TimedOut));
        assert_eq!(reader.get_timeout(Duration::from_micros(4500)).err(), Some(Error::TimedOut));
        assert_eq!(Model::ticks().wrapping_sub(start), 5);
        let absent = runtime.find_timeout("absent", Duration::from_millis(2));
        assert_eq!(absent.err(), Some(Error::TimedOut));
        assert_eq!(Model::ticks().wrapping_sub(start), 7);
    });
}

#[test]
fn injection_is_delivered_or_says_why_not() {
    alone(|runtime| {
        let mut reader = runtime.create(JOBS.depth(1)).unwrap();
        let id = Model::memory().directory[0].id();
        assert_eq!(runtime.inject(Id { instance: 7, ..id }, b"old"), Err(Refusal::NoChannel));
        assert_eq!(runtime.inject(id, b"large"), Err(Refusal::WrongSize));
        assert_eq!(runtime.inject(id, b"hi"), Ok(()));
        assert_eq!(runtime.inject(id, b"more"), Err(Refusal::Full));

        let pool = runtime.pool("pool").unwrap();
        let held = [reader.get(), pool.alloc(0).unwrap(), pool.alloc(0).unwrap()];
        assert_eq!(*held[0], *b"hi");
        assert_eq!(runtime.inject(id, b"more"), Err(Refusal::Exhausted));
        reader.delete();
        assert_eq!(runtime.inject(id, b"late"), Err(Refusal::NoChannel));
    });
}
