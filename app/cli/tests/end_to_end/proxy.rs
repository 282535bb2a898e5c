//! Proxy channels over an emulated board's UART, to a second board and to a program on the host.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use tempfile::tempdir;

use crate::support::{CHIP, Event, PATIENCE, Recording, Running, elf, ipcscope};

/// Records `firmware`, once its UART does as `role` says at `socket`.
fn board(firmware: &str, role: &str, socket: &Path) -> (Recording, Running) {
    let uart = format!("--uart={role}:{}", socket.display());
    Recording::start(&mut ipcscope(&["run", CHIP, &elf(firmware), &uart]), |_| socket.exists())
}

/// Waits until each channel has given that many messages, and every buffer is back in its pool.
fn wait_until_quiet(recording: &Recording, board: &mut Running, received: &[(&str, u64)]) {
    recording.await_report(board, |report| {
        let is_sound = report.findings.iter().all(|it| it.severity != "error");
        assert!(is_sound && report.lost == 0, "{report:?}");
        let in_use = report.table("pools", &["in_use"]);
        received.iter().all(|&(name, count)| report.has_received(name, count))
            && in_use[0][0] == 0
            && in_use[1][0] == 0
    });
}

fn payloads(events: &[Event], channel: &str) -> Vec<Vec<u8>> {
    let gets = events.iter().filter(|event| event.is("get", channel));
    gets.map(|event| hex::decode(event.payload.as_deref().unwrap_or_default()).unwrap()).collect()
}

#[test]
fn two_boards_exchange_messages_with_every_notification_and_blocking_mode() {
    let folder = tempdir().unwrap();
    // The first has been calling for a while when the second starts.
    let mut boards =
        ["listen", "connect"].map(|role| board("proxy-pair", role, &folder.path().join("w")));
    for (recording, board) in &mut boards {
        wait_until_quiet(recording, board, &[("in.accumulated.callback", 10), ("in.typed", 40)]);
    }
    for (recording, board) in boards {
        board.interrupt();
        let (report, events) = (recording.report(), recording.events());
        let check = |case: &str, core: u8, expected: Vec<Vec<u8>>| {
            let [outgoing, incoming] =
                ["out", "in"].map(|way| report.channel(&format!("{way}.{case}")));
            assert_eq!((&*outgoing.kind, &*incoming.kind), ("proxy", "queue"));
            assert_eq!([&outgoing.writers, &outgoing.readers], [&[core], &[0]]);
            assert_eq!([&incoming.writers, &incoming.readers], [&[0], &[core]]);
            let counts = [outgoing.sent, outgoing.received, incoming.sent, incoming.received];
            assert_eq!(counts, [expected.len() as u64; 4], "{case}");
            assert_eq!(payloads(&events, &incoming.name), expected, "{case}");
        };
        let cases = ["polled", "doorbell", "accumulated"].into_iter().flat_map(|notification| {
            ["try", "block", "timeout", "async", "callback"]
                .map(|mode| format!("{notification}.{mode}"))
        });
        // The firmware checks the rest of each payload.
        for (case, index) in cases.zip(0..) {
            check(&case, 1, (0..10).map(|number| vec![index, number]).collect());
        }
        check("typed", 0, (0..40_u32).map(|number| number.to_le_bytes().into()).collect());
    }
}

const HELLO: u8 = 1;
const WELCOME: u8 = 2;
const MESSAGE: u8 = 3;
const ANSWER: u8 = 4;

fn crc32(bytes: &[u8]) -> [u8; 4] {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    (!bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))).to_le_bytes()
}

fn encode(frame: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0];
    for mut run in [frame, &crc32(frame)].concat().split(|&byte| byte == 0) {
        while let Some((block, rest)) = run.split_at_checked(254) {
            bytes.extend([&[255], block].concat());
            run = rest;
        }
        bytes.extend([&[run.len() as u8 + 1], run].concat());
    }
    [bytes, vec![0]].concat()
}

/// The frame between two zeros, if it is intact.
fn decode(mut bytes: &[u8]) -> Option<Vec<u8>> {
    let mut frame = Vec::new();
    while let Some((&code, rest)) = bytes.split_first() {
        let block;
        (block, bytes) = rest.split_at_checked(usize::from(code) - 1)?;
        frame.extend(block);
        frame.extend((code != 255 && !bytes.is_empty()).then_some(0));
    }
    let (frame, crc) = frame.split_last_chunk()?;
    (crc32(frame) == *crc).then(|| frame.to_vec())
}

fn message(id: u8, name: &str, payload: &[u8]) -> Vec<u8> {
    [&[MESSAGE, id, 0, 0, 0, 0, 0, name.len() as u8], name.as_bytes(), payload].concat()
}

/// A peer written from `docs/proxy.md`, with none of the runtime's code. A socket loses nothing, so
/// it never has to send again.
struct Host {
    socket: BufReader<UnixStream>,
    /// The messages that have come: a name and a payload.
    inbox: VecDeque<(String, Vec<u8>)>,
    answered: Vec<Vec<u8>>,
}

impl Host {
    fn connect(path: &Path) -> Self {
        let socket = UnixStream::connect(path).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut host =
            Self { socket: BufReader::new(socket), inbox: VecDeque::new(), answered: Vec::new() };
        host.write(&encode(&[HELLO]));
        while host.read() != [WELCOME] {}
        host
    }

    fn write(&mut self, bytes: &[u8]) {
        self.socket.get_mut().write_all(bytes).unwrap();
    }

    fn read(&mut self) -> Vec<u8> {
        loop {
            let mut bytes = Vec::new();
            self.socket.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "the board hung up");
            if let Some(frame) = decode(&bytes) {
                return frame;
            }
        }
    }

    /// Reads a frame, and replies if it asks for that.
    fn serve(&mut self) -> Vec<u8> {
        let frame = self.read();
        match frame[..] {
            [HELLO] => self.write(&encode(&[WELCOME])),
            [MESSAGE, a, b, 0, 0, 0, 0, len, ref rest @ ..] => {
                let (name, payload) = rest.split_at(len.into());
                if !self.answered.contains(&frame) {
                    self.inbox.push_back((str::from_utf8(name).unwrap().into(), payload.into()));
                    self.answered.push(frame.clone());
                }
                self.write(&encode(&[ANSWER, a, b, 0]));
            }
            _ => {}
        }
        frame
    }

    /// Gives the code of the next answer, which must be to this message.
    fn send(&mut self, id: u8, name: &str, payload: &[u8]) -> u8 {
        self.write(&encode(&message(id, name, payload)));
        loop {
            if let [ANSWER, a, b, code] = self.serve()[..] {
                assert_eq!([a, b], [id, 0]);
                return code;
            }
        }
    }

    #[track_caller]
    fn expect(&mut self, name: &str, payload: &[u8]) {
        while self.inbox.is_empty() {
            self.serve();
        }
        assert_eq!(self.inbox.pop_front().unwrap(), (name.into(), payload.into()));
    }
}

#[test]
fn the_documents_examples_are_what_the_host_sends() {
    let document = include_str!("../../../../docs/proxy.md");
    for frame in [vec![HELLO], message(1, "requests", b"abc")] {
        let bytes = Vec::from_iter(encode(&frame).iter().map(|byte| format!("{byte:02x}")));
        assert!(document.contains(&bytes.join(" ")), "{}", bytes.join(" "));
    }
}

#[test]
fn a_program_on_the_host_is_a_boards_peer() {
    let folder = tempdir().unwrap();
    let socket = folder.path().join("w");
    let (recording, mut board) = board("proxy-host", "listen", &socket);
    let mut host = Host::connect(&socket);

    // The board says a thing again until it is answered, and delivers a repeat only once.
    assert_eq!(host.send(1, "requests", b"abc"), 0);
    host.expect("replies", b"cba");
    assert_eq!(host.send(1, "requests", b"abc"), 0);
    host.write(&encode(&message(2, "requests", b"")));
    let is_reply = |frame: &[u8]| frame[0] == MESSAGE && frame.ends_with(b"replies");
    (0..2).for_each(|_| while !is_reply(&host.read()) {});
    host.expect("replies", b"");

    let mut damaged = encode(&message(3, "requests", b"damaged"));
    damaged[20] ^= 0x10;
    host.write(&damaged);
    host.write(&Vec::from_iter((0..1000_u32).map(|at| (at * at / 7) as u8)));
    host.write(&encode(&message(4, "requests", b"cut short"))[..15]);
    let longest = Vec::from_iter((1..=255).chain([1]));
    assert_eq!(host.send(5, "requests", &longest), 0);
    host.expect("replies", &Vec::from_iter(longest.iter().copied().rev()));

    for (id, name, len, code, error) in [
        (6, "private", 1, 1, "NotFound"),
        (7, "requests", 600, 2, "TooLong"),
        (8, "level", 3, 3, "WrongType"),
    ] {
        assert_eq!(host.send(id, name, &vec![9; len]), code);
        host.expect("dropped", format!("Incoming {name} {error}").as_bytes());
    }
    assert_eq!(host.send(9, "level", &[9; 4]), 0);

    // A new program may use the id that the last one did.
    drop(host);
    let mut host = Host::connect(&socket);
    assert_eq!(host.send(7, "requests", b"again"), 0);
    host.expect("replies", b"niaga");

    wait_until_quiet(&recording, &mut board, &[("replies", 4), ("level", 1)]);
    board.interrupt();
    let (report, events) = (recording.report(), recording.events());
    assert_eq!(payloads(&events, "requests"), [b"abc", &[][..], &longest[..8], b"again"]);
    assert_eq!((&*report.channel("replies").kind, report.channel("private").sent), ("proxy", 0));
    let refusals = events.iter().filter(|event| event.kind == "refuse");
    let refusers = Vec::from_iter(refusals.map(|event| event.channel.as_deref()));
    assert_eq!(refusers, [None, Some("requests"), Some("level")]);
}
