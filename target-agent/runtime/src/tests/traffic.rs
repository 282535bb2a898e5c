//! Ordinary use, one step at a time.

use super::board::{Model, alone, free_buffers, init, on_cold_board, on_core, with_pool};
use crate::board::Core;
use crate::channel::user::User;
use crate::{Board, ChannelConfig, Error, PoolConfig};

const JOBS: ChannelConfig<'_> = ChannelConfig::new("jobs", "pool");

#[test]
fn messages_within_a_core_arrive_in_order_and_as_truncated() {
    alone(|runtime| {
        let mut reader = runtime.create(JOBS).unwrap();
        let writer = runtime.find("jobs").unwrap();
        for round in 0..5 {
            writer.send(&[round]).unwrap();
            let mut buffer = writer.alloc(4).unwrap();
            buffer.fill(round);
            buffer.truncate(2);
            buffer.truncate(3);
            writer.put(buffer).unwrap();
            assert_eq!(reader.len(), 2);
            assert_eq!(*reader.get(), [round]);
            assert_eq!(*reader.get(), [round; 2]);
        }
        assert!(reader.try_get().is_none());
    });
}

#[test]
fn each_core_has_its_own_room_and_they_take_turns() {
    with_pool(4, 0, |runtime| {
        let mut reader = runtime.create(JOBS).unwrap();
        for core in [1, 2] {
            let send = move || [0, 1].map(|n| runtime.find("jobs")?.send(&[10 * core + n]));
            assert_eq!(on_core(core, send).join().unwrap(), [Ok(()); 2]);
        }
        assert_eq!([(); 4].map(|()| reader.get()[0]), [10, 20, 11, 21]);
    });
}

#[test]
fn buffers_are_aligned_and_do_not_overlap() {
    on_cold_board(0, || {
        let runtime = init(&[PoolConfig::new("a", 2, 9), PoolConfig::new("b", 2, 3)]).unwrap();
        let mut buffers = ["a", "a", "b", "b"].map(|name| {
            let pool = runtime.pool(name).unwrap();
            pool.alloc(pool.buffer_size()).unwrap()
        });
        buffers.iter_mut().zip(1..).for_each(|(buffer, mark)| buffer.fill(mark));
        for (buffer, mark) in buffers.iter().zip(1..) {
            assert!(buffer.iter().all(|byte| *byte == mark));
            assert!(buffer.as_ptr().cast::<u64>().is_aligned());
        }
    });
}

#[test]
fn an_old_writer_never_reaches_a_new_channel_of_the_same_name() {
    alone(|runtime| {
        let first = runtime.create(JOBS).unwrap();
        let old = runtime.find("jobs").unwrap();
        first.delete();
        let second = runtime.create(JOBS).unwrap();
        assert_eq!(old.send(b"old"), Err(Error::Deleted));
        assert!(second.is_empty());

        let other = ChannelConfig::new("other", "pool");
        assert_eq!(runtime.create(other).err(), Some(Error::NoRoom));
        on_core(1, move || drop(old)).join().unwrap();
        assert!(runtime.create(other).is_ok());
    });
}

#[test]
fn init_clears_what_a_warm_reset_left() {
    alone(|runtime| {
        let (reader, writer) = (runtime.create(JOBS).unwrap(), runtime.find("jobs").unwrap());
        writer.send(b"old").unwrap();
        std::mem::forget((writer.alloc(1), reader, writer));

        let runtime = init(&[PoolConfig::new("pool", 3, 4)]).unwrap();
        assert_eq!(runtime.find("jobs").err(), Some(Error::NotFound));
        assert_eq!(free_buffers(runtime), 3);
        let both = ["a", "b"].map(|name| runtime.create(ChannelConfig::new(name, "pool")).unwrap());
        assert!(both.iter().all(|reader| reader.is_empty()));
    });
}

#[test]
#[allow(unsafe_code)]
fn room_that_a_core_was_stopped_while_taking_is_reused() {
    alone(|runtime| {
        let take = || Model::memory().directory[0].vacancy::<Model>(Core::current::<Model>());
        on_core(1, move || std::mem::forget(take())).join().unwrap();
        // SAFETY: that core has ended, and had no users.
        unsafe { User::<Model>::clear_up_after(1) };
        let both = ["a", "b"].map(|name| runtime.create(ChannelConfig::new(name, "pool")));
        assert!(both.iter().all(Result::is_ok));
    });
}

#[test]
fn bytes_become_a_value_only_if_they_are_one() {
    alone(|runtime| {
        let pool = runtime.pool("pool").unwrap();
        let byte = |byte: u8| pool.alloc_with(byte).unwrap().into_bytes();
        assert!(*byte(1).into_typed::<bool>().unwrap());
        assert_eq!(*byte(2).into_typed::<bool>().unwrap_err(), [2]);
        assert!(byte(1).into_typed::<u16>().is_err());
        let mut chain = byte(1);
        chain.append(byte(1));
        assert!(chain.into_typed::<u8>().is_err());
    });
}
