//! What cannot be delivered is dropped and reported, and the link carries on.

use std::cell::RefCell;
use std::time::Duration;

use fastrand::Rng;
use ipcscope_runtime::proxy::Direction::{Incoming, Outgoing};
use ipcscope_runtime::proxy::{Direction, Loopback, Proxy, Undelivered};
use ipcscope_runtime::{ChannelConfig, Error};

use crate::device::{self, BUFFER_SIZE, Far, Near, assert_nothing_leaked};
use crate::line::line;
use crate::{create, drain, run_until_idle, send, settle, start};

#[derive(Default)]
struct Log(RefCell<Vec<(String, Direction, Error)>>);

impl Log {
    fn handler(&self) -> impl Fn(Undelivered<'_>) {
        |it| self.0.borrow_mut().push((it.name.to_owned(), it.direction, it.error))
    }

    #[track_caller]
    fn expect(&self, name: &str, directions: &[Direction], error: Error) {
        let expected = directions.iter().map(|&direction| (name.to_owned(), direction, error));
        assert_eq!(self.0.take(), Vec::from_iter(expected));
    }
}

#[test]
fn both_ends_hear_why_a_message_was_dropped() {
    let ((a, b), log) = (line(0, 0), Log::default());
    let handler = log.handler();
    let (here, near) = start::<Near>(&a, &["private", "small", "copied", "queue", "word"], &[]);
    let (there, far) = start::<Far>(&b, &[], &["small", "copied", "queue", "word"]);
    let (mut near, mut far) = (near.on_undelivered(&handler), far.on_undelivered(&handler));
    let private = create(there, "private");
    let mut small = there.create(ChannelConfig::new("small", "tiny")).unwrap();
    let mut copied = there.create(ChannelConfig::new("copied", "in").dma("out")).unwrap();
    let mut word = there.create_typed::<u32>(ChannelConfig::new("word", "in")).unwrap();
    there.create_queue("queue", 1).unwrap();
    let mut carry = |name, len| {
        send(&here.find(name).unwrap(), &vec![1; len]).unwrap();
        settle(&mut near, &mut far);
    };
    for (name, len, error) in [
        ("private", 1, Error::NotFound),
        ("small", 9, Error::TooLong),
        ("copied", BUFFER_SIZE + 1, Error::TooLong),
        ("queue", 1, Error::WrongType),
        ("word", 3, Error::WrongType),
    ] {
        carry(name, len);
        log.expect(name, &[Incoming, Outgoing], error);
    }
    carry("small", 257);
    log.expect("small", &[Outgoing], Error::TooLong);

    carry("small", 8);
    carry("copied", BUFFER_SIZE);
    carry("word", 4);
    assert!(private.is_empty() && log.0.borrow().is_empty());
    assert_eq!(drain(&mut small), [[1; 8]]);
    assert_eq!(drain(&mut copied), [[1; BUFFER_SIZE]]);
    assert_eq!(*word.try_get().unwrap(), 0x0101_0101);
    assert_nothing_leaked(here);
    assert_nothing_leaked(there);
}

#[test]
fn a_typed_export_reaches_only_a_reader_of_its_type() {
    let ((a, b), log) = (line(0, 0), Log::default());
    let handler = log.handler();
    let (here, near) = start::<Near>(&a, &[], &[]);
    let (there, mut far) = start::<Far>(&b, &[], &["level"]);
    let mut near = near.on_undelivered(&handler);
    near.export_typed::<u32>(ChannelConfig::new("level", "out"), "level").unwrap();
    let writer = here.find_typed::<u32>("level", Duration::ZERO).unwrap();

    let signed = there.create_typed::<i32>(ChannelConfig::new("level", "in")).unwrap();
    writer.send(&1).unwrap();
    settle(&mut near, &mut far);
    log.expect("level", &[Outgoing], Error::WrongType);
    signed.delete();

    let mut unsigned = there.create_typed::<u32>(ChannelConfig::new("level", "in")).unwrap();
    writer.send(&2).unwrap();
    settle(&mut near, &mut far);
    assert_eq!(*unsigned.try_get().unwrap(), 2);
}

#[test]
fn a_peer_with_smaller_frames_refuses_what_does_not_fit() {
    type Small<'a> = Proxy<'a, Far, crate::End, 1, 64>;
    let ((a, b), log) = (line(0, 0), Log::default());
    let handler = log.handler();
    let (here, near) = start::<Near>(&a, &["data"], &[]);
    let there = device::boot();
    let (mut near, mut far) = (near.on_undelivered(&handler), Small::new(there, "proxy", b));
    far.import("data").unwrap();
    let mut reader = create(there, "data");
    for len in (0..=256).rev() {
        send(&here.find("data").unwrap(), &vec![1; len]).unwrap();
        settle(&mut near, &mut far);
        match len > Small::MAX_MESSAGE {
            true => log.expect("data", &[Outgoing], Error::TooLong),
            false => assert_eq!(drain(&mut reader), [vec![1; len]]),
        }
    }
}

#[test]
fn nonsense_is_survived_even_with_a_good_crc() {
    let ((a, b), mut rng) = (line(0, 0), Rng::with_seed(0));
    let (there, mut far) = start::<Far>(&b, &["back"], &["\x01", "data"]);
    let (mut decoy, mut reader) = (create(there, "\x01"), create(there, "data"));
    let mut hits = 0;
    for _ in 0..50_000 {
        // Small bytes make likely kinds, lengths and names.
        let (longest, largest) = ([5, 12, 400][rng.usize(..3)], [1, 4, 255][rng.usize(..3)]);
        let mut frame = vec![rng.u8(..6)];
        frame.extend((0..rng.usize(..longest)).map(|_| rng.u8(..=largest)));
        frame.extend(crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&frame).to_le_bytes());
        let mut encoded = [0; 512];
        let len = cobs::encode_including_sentinels(&frame, &mut encoded);
        let bytes = if rng.bool() { &encoded[..len] } else { &frame };
        b.incoming.borrow_mut().bytes.extend(bytes);
        _ = there.find("back").unwrap().send(b"x");
        run_until_idle(&mut far);
        b.outgoing.borrow_mut().bytes.clear();
        hits += drain(&mut decoy).len();
    }
    assert!(hits > 0, "no frame got as far as a channel");

    let (here, mut near) = start::<Near>(&a, &["data"], &[]);
    here.find("data").unwrap().send(b"sense").unwrap();
    settle(&mut near, &mut far);
    assert_eq!(drain(&mut reader), [b"sense"]);
}

#[test]
fn bad_exports_and_imports_are_errors_that_leave_no_channel() {
    let runtime = device::boot::<Near>();
    let mut proxy = Proxy::<_, _, 1, 64>::new(runtime, "proxy", Loopback::default());
    let (config, long) = (|name| ChannelConfig::new(name, "out"), "n".repeat(33));
    assert_eq!(proxy.export(config("b"), &long), Err(Error::NameTooLong));
    assert_eq!(proxy.export(config("b").dma("in"), "b"), Err(Error::WrongType));
    assert_eq!(proxy.export_typed::<[u8; 32]>(config("b"), "b"), Err(Error::TooLong));
    assert_eq!(proxy.export(config("a"), "a"), Ok(()));
    assert_eq!(proxy.export(config("b"), "a"), Err(Error::Duplicate));
    assert_eq!(proxy.export(config("b"), "b"), Err(Error::NoRoom));
    assert_eq!(runtime.find("b").err(), Some(Error::NotFound));

    assert_eq!(proxy.import(&long), Err(Error::NameTooLong));
    assert_eq!(proxy.import("c"), Ok(()));
    assert_eq!(proxy.import("c"), Err(Error::Duplicate));
    assert_eq!(proxy.import("d"), Err(Error::NoRoom));
}
