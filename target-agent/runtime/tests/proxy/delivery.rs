//! What can be delivered arrives in order, intact and once.

use fastrand::Rng;
use ipcscope_runtime::proxy::{Loopback, Proxy};
use ipcscope_runtime::{Board, ChannelConfig, Error, MAX_NAME, Reader, Runtime, Service, Writer};

use crate::device::{self, Far, Near, assert_nothing_leaked};
use crate::line::line;
use crate::{create, drain, run_until_idle, send, settle, start, step};

/// Random messages from a writer to a reader that is often late.
struct Flow<A: Board, B: Board> {
    writer: Writer<A>,
    reader: Reader<B>,
    sent: Vec<Vec<u8>>,
    received: Vec<Vec<u8>>,
}

impl<A: Board, B: Board> Flow<A, B> {
    /// Enough for the ids to wrap.
    const MESSAGES: usize = 300;

    fn new(from: Runtime<A>, to: Runtime<B>, name: &str) -> Self {
        let (writer, reader) = (from.find(name).unwrap(), create(to, name));
        Self { writer, reader, sent: Vec::new(), received: Vec::new() }
    }

    /// Whether it is complete.
    fn advance(&mut self, rng: &mut Rng) -> bool {
        if self.sent.len() < Self::MESSAGES && self.writer.has_room() {
            let message = Vec::from_iter((0..rng.usize(..100)).map(|_| rng.u8(..)));
            send(&self.writer, &message).unwrap();
            self.sent.push(message);
        }
        if rng.u8(..16) == 0 {
            self.received.extend(drain(&mut self.reader));
        }
        self.received.len() >= Self::MESSAGES
    }

    fn finish(mut self) {
        self.received.extend(drain(&mut self.reader));
        assert_eq!(self.received, self.sent);
    }
}

#[test]
fn traffic_both_ways_survives_a_bad_line() {
    for (seed, faults) in (0..24).zip([0, 2, 10, 25].into_iter().cycle()) {
        let ((a, b), mut rng) = (line(seed, faults), Rng::with_seed(seed));
        let (here, mut near) = start::<Near>(&a, &["first", "second"], &["back"]);
        let (there, mut far) = start::<Far>(&b, &["back"], &["first", "second"]);
        let [mut first, mut second] = ["first", "second"].map(|name| Flow::new(here, there, name));
        let mut back = Flow::new(there, here, "back");
        let is_complete = (0..1_000_000).any(|_| {
            step(&mut near, &mut far);
            first.advance(&mut rng) & second.advance(&mut rng) & back.advance(&mut rng)
        });
        assert!(is_complete, "seed {seed} is stuck");
        [&a, &b].iter().for_each(|end| end.outgoing.borrow_mut().faults = 0);
        settle(&mut near, &mut far);
        [first, second].into_iter().for_each(Flow::finish);
        back.finish();
        assert_nothing_leaked(here);
        assert_nothing_leaked(there);
        assert!(!near.is_ready() && !far.is_ready(), "an idle link lets its core sleep");
    }
}

#[test]
fn every_length_fits_with_the_longest_name() {
    let (name, (a, b)) = ("n".repeat(MAX_NAME), line(0, 0));
    let (here, mut near) = start::<Near>(&a, &[&name], &[]);
    let (there, mut far) = start::<Far>(&b, &[], &[&name]);
    let (writer, mut reader) = (here.find(&name).unwrap(), create(there, &name));
    // COBS is at its longest with no zeros.
    for message in (0..=256).flat_map(|len| [vec![0; len], vec![0xff; len]]) {
        send(&writer, &message).unwrap();
        settle(&mut near, &mut far);
        assert_eq!(drain(&mut reader), [message]);
    }
}

#[test]
fn writers_are_held_back_until_the_peer_and_its_reader_come() {
    let (a, b) = line(0, 0);
    let (here, mut near) = start::<Near>(&a, &["data"], &[]);
    let (there, mut far) = start::<Far>(&b, &[], &["data"]);
    let (writer, mut next) = (here.find("data").unwrap(), 0);
    let mut fill = || {
        for _ in 0..5 {
            next += u8::from(writer.send(&[next]).is_ok());
            settle(&mut near, &mut far);
        }
        assert_eq!(writer.send(&[next]), Err(Error::Full));
        next
    };
    a.outgoing.borrow_mut().is_cut = true;
    assert_eq!(fill(), 2);
    a.outgoing.borrow_mut().is_cut = false;
    assert_eq!(fill(), 3, "one is under way");
    let mut reader = create(there, "data");
    assert_eq!(fill(), 5);
    assert_eq!(drain(&mut reader), [[0], [1]]);

    reader.delete();
    assert_eq!(fill(), 5);
    let mut reader = create(there, "data");
    assert_eq!(fill(), 7);
    assert_eq!(drain(&mut reader), [[2], [3]]);
}

#[test]
fn an_empty_pool_holds_up_only_its_own_channel() {
    let (a, b) = line(0, 0);
    let (here, mut near) = start::<Near>(&a, &["stuck", "free"], &[]);
    let (there, mut far) = start::<Far>(&b, &[], &["stuck", "free"]);
    let mut stuck = there.create(ChannelConfig::new("stuck", "tiny")).unwrap();
    let mut free = create(there, "free");
    let hoard = there.pool("tiny").unwrap().alloc(0).unwrap();
    here.find("stuck").unwrap().send(b"2 parts").unwrap();
    for number in 0..10 {
        here.find("free").unwrap().send(&[number]).unwrap();
        settle(&mut near, &mut far);
        assert_eq!(drain(&mut free), [[number]]);
    }
    assert!(stuck.is_empty());
    drop(hoard);
    settle(&mut near, &mut far);
    assert_eq!(drain(&mut stuck), [b"2 parts"]);
    assert_nothing_leaked(there);
}

#[test]
fn a_sender_that_restarts_is_not_taken_to_repeat_itself() {
    let (a, b) = line(0, 0);
    let (there, mut far) = start::<Far>(&b, &[], &["data"]);
    let mut reader = create(there, "data");
    for life in 0..40 {
        let (here, mut near) = start::<Near>(&a, &["data"], &[]);
        let writer = here.find("data").unwrap();
        writer.send(&[life]).unwrap();
        settle(&mut near, &mut far);
        assert_eq!(drain(&mut reader).last(), Some(&vec![life]));
        // Every other life ends somewhere in its second message.
        if life % 2 == 1 {
            send(&writer, &[life; 200]).unwrap();
            (0..life / 4).for_each(|_| step(&mut near, &mut far));
        }
    }
}

#[test]
fn a_receiver_that_restarts_gets_all_that_it_had_not_answered() {
    let (a, b) = line(0, 0);
    let (here, mut near) = start::<Near>(&a, &["data"], &[]);
    let mut life = |message: &[u8], answers: bool| {
        let (there, mut far) = start::<Far>(&b, &[], &["data"]);
        let mut reader = create(there, "data");
        b.outgoing.borrow_mut().is_cut = !answers;
        here.find("data").unwrap().send(message).unwrap();
        settle(&mut near, &mut far);
        drain(&mut reader).concat()
    };
    assert_eq!(life(b"a", true), b"a");
    assert_eq!(life(b"b", false), b"b");
    assert_eq!(life(b"c", true), b"bc");
    assert_nothing_leaked(here);
}

#[test]
fn a_proxy_can_be_its_own_peer() {
    let runtime = device::boot::<Near>();
    let mut proxy: Proxy<_, _> = Proxy::new(runtime, "proxy", Loopback::default());
    proxy.export(ChannelConfig::new("up", "out"), "down").unwrap();
    proxy.import("down").unwrap();
    let mut down = create(runtime, "down");
    send(&runtime.find("up").unwrap(), &[7; 200]).unwrap();
    run_until_idle(&mut proxy);
    assert_eq!(drain(&mut down), [[7; 200]]);
    assert_nothing_leaked(runtime);
}
