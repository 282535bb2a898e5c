//! The client against a stub that says anything, or the same for ever.

use std::io::{self, Read};

use ipcscope_fuzz::{mutate, pick, run};

use super::*;
use crate::register_names::RegisterNames;

type Request = fn(&mut Stub) -> Result<(), Fault>;

const STOP: &str = "T05thread:p01.01;";
const TARGET: &str = r#"l<target><xi:include href="a.xml"/></target>"#;
const PART: &str = r#"m<reg name="a" regnum="4294967294"/><reg name="b"/>"#;

/// Each request, with the replies that QEMU gives.
const CONVERSATIONS: [(Request, &[&str]); 7] = [
    (|stub| stub.greet(Machine::AN521), &["PacketSize=1000", STOP, STOP, TARGET]),
    (|stub| stub.read(0, 0, 2).map(drop), &["OK", "0102030405060708"]),
    (|stub| stub.read_registers(0, 2).map(drop), &["OK", "010203040506070809"]),
    (|stub| stub.reset(), &["O0a", "OK"]),
    (|stub| stub.run(vec![0, 1]).and_then(|()| stub.pc(1)).map(drop), &[STOP, "OK", "00010000"]),
    (
        |stub| RegisterNames::default().read(stub, 0, "b").map(drop),
        &["OK", TARGET, "OK", PART, "OK", "l", "OK", "01000000"],
    ),
    (
        |stub| stub.step(0),
        &["OK", "00010000", "43505523", "OK", "00bf00bf00bf00bf", "OK", STOP, "OK", "02010000"],
    ),
];

/// Its bytes again and again.
struct Endless(std::iter::Cycle<std::vec::IntoIter<u8>>);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(buffer.iter_mut().zip(&mut self.0).map(|(to, byte)| *to = byte).count())
    }
}

fn framed(replies: impl IntoIterator<Item = impl std::fmt::Display>) -> Vec<u8> {
    String::from_iter(replies.into_iter().map(|reply| format!("+${reply}#00"))).into()
}

fn converse(janitor: &Janitor, request: Request, said: impl Read + Send + 'static) -> bool {
    let machine = Machine {
        program: "true",
        ram: 0..0,
        shared_ram: None,
        shared_code: 0..0,
        ..*Machine::AN521
    };
    let (process, ..) = Process::spawn(&machine, &BoardOptions::default(), janitor).unwrap();
    request(&mut Stub::new(Machine::AN521, process, Packets::new(io::sink(), said))).is_ok()
}

#[test]
fn replies() {
    let janitor = Janitor::new(None).unwrap();
    for (request, replies) in CONVERSATIONS {
        assert!(converse(&janitor, request, io::Cursor::new(framed(replies))), "{replies:?}");
    }
    run(50, move |rng| {
        let (request, replies) = *pick(rng, &CONVERSATIONS);
        let mut replies = Vec::from_iter(replies.iter().map(|reply| reply.to_string()));
        let at = rng.usize(..replies.len());
        replies[at] = mutate::text(rng, &replies[at], "E14 OK W00 m l ffffffff");
        if rng.u8(..4) == 0 {
            mutate::rearrange(rng, &mut replies);
        }
        let mut bytes = framed(replies);
        if rng.u8(..4) == 0 {
            mutate::bytes(rng, &mut bytes);
        }
        converse(&janitor, request, io::Cursor::new(bytes));
    });
}

#[test]
fn a_stub_that_never_ends_a_reply_is_given_up() {
    let janitor = Janitor::new(None).unwrap();
    let describe: Request = |stub| stub.description(0, "target.xml").map(drop);
    let endless = [(Stub::reset as Request, "$O0a#00"), (describe, "$m#00"), (describe, "$aaaa")];
    for (request, said) in endless {
        let said = Endless(Vec::from(said).into_iter().cycle());
        assert!(!converse(&janitor, request, said));
    }
}
