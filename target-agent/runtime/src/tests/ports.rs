//! Both ends of a port at work at the same time.

use std::time::Duration;

use super::board::{on_core, with_pool};
use crate::{Error, Incoming};

#[test]
fn a_tell_is_never_torn_and_the_last_before_a_close_is_seen() {
    with_pool(1, 2, |runtime| {
        let mut port = runtime.serve_port("port").unwrap();
        let peer = on_core(1, move || {
            let mut port = runtime.open_port("port", Duration::ZERO).unwrap();
            (0..2).for_each(|number| port.tell([number; 3]).unwrap());
        });
        let mut newest = None;
        let end = loop {
            match port.receive(Duration::MAX) {
                Ok(Incoming::Tell { sequence, words }) => {
                    assert!(words == [sequence; 3] && newest < Some(sequence));
                    newest = Some(sequence);
                }
                other => break other,
            }
        };
        assert_eq!((newest, end), (Some(1), Err(Error::Closed)));
        peer.join().unwrap();
    });
}

#[test]
fn an_ask_made_as_the_peer_arrives_is_answered() {
    with_pool(1, 2, |runtime| {
        let mut port = runtime.serve_port("port").unwrap();
        let peer = on_core(1, move || {
            let mut port = runtime.open_port("port", Duration::ZERO).unwrap();
            let Ok(Incoming::Ask(ask)) = port.receive(Duration::MAX) else { panic!() };
            port.answer(ask, [2; 3]).unwrap();
        });
        assert_eq!(port.ask([1; 3], Duration::MAX), Ok([2; 3]));
        peer.join().unwrap();
    });
}
