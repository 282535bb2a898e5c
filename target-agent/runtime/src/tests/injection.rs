//! The debugger's messages, asks and tells, among the firmware's own.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use ipcscope_agent::{Id, PortLane, Refusal};

use super::board::{Model, Runtime, alone, free_buffers, on_core, with_pool};
use crate::channel::user::User;
use crate::{Board, ChannelConfig, Incoming, Port};

fn id(name: &str) -> Id {
    User::<Model>::find(|user| user.settings().name.is(name)).unwrap().id()
}

fn inject(runtime: Runtime, lane: PortLane, word: u32) -> Result<(), Refusal> {
    runtime.inject(id("port"), &[&[lane as u8], bytemuck::bytes_of(&[word; 3])].concat())
}

/// Answers the ask that waits with its own words, and gives the first of those.
fn echo(port: &mut Port<Model>) -> u32 {
    let Ok(Some(Incoming::Ask(ask))) = port.try_receive() else { panic!("no ask waits") };
    let words = ask.words;
    port.answer(ask, words).unwrap();
    words[0]
}

#[test]
fn a_message_that_is_no_value_of_its_type_is_not_sent() {
    alone(|runtime| {
        let mut flags = runtime.create_typed::<bool>(ChannelConfig::new("flags", "pool")).unwrap();
        assert_eq!(runtime.inject(id("flags"), &[2]), Err(Refusal::Invalid));
        assert_eq!(runtime.inject(id("flags"), &[1, 1]), Err(Refusal::WrongSize));
        assert_eq!((flags.len(), free_buffers(runtime)), (0, 3));
        assert_eq!(runtime.inject(id("flags"), &[1]), Ok(()));
        assert_eq!(flags.try_get().as_deref(), Some(&true));
    });
}

#[test]
fn the_owner_gets_its_own_answer_wherever_an_injected_ask_has_got_to() {
    with_pool(1, 2, |runtime| {
        let mut port = runtime.serve_port("port").unwrap();
        let peer = on_core(1, move || {
            let mut port = runtime.open_port("port", Duration::ZERO).unwrap();
            inject(runtime, PortLane::Ask, 1).unwrap();
            // Until the owner no longer waits for it.
            (0..5).for_each(|_| Model::tick());
            assert_eq!(port.ask([2; 3], Duration::MAX), Ok([2; 3]));
        });
        while let Ok(Incoming::Ask(ask)) = port.receive(Duration::MAX) {
            let words = ask.words;
            port.answer(ask, words).unwrap();
        }
        peer.join().unwrap();
    });
}

#[test]
fn the_owner_gives_an_injected_ask_a_moment_to_be_seen() {
    alone(|runtime| {
        let mut server = runtime.serve_port("port").unwrap();
        let mut peer = runtime.open_port("port", Duration::ZERO).unwrap();
        let mut context = Context::from_waker(Waker::noop());
        inject(runtime, PortLane::Ask, 1).unwrap();
        let mut own = pin!(peer.ask_async([2; 3], Duration::MAX));
        for word in [1, 2] {
            assert!(own.as_mut().poll(&mut context).is_pending());
            assert_eq!(echo(&mut server), word);
        }
        assert_eq!(own.poll(&mut context), Poll::Ready(Ok([2; 3])));
    });
}

#[test]
fn an_injected_ask_waits_for_the_owners_but_a_tell_does_not() {
    alone(|runtime| {
        let mut server = runtime.serve_port("port").unwrap();
        let mut peer = runtime.open_port("port", Duration::ZERO).unwrap();
        let mut context = Context::from_waker(Waker::noop());
        let mut own = pin!(peer.ask_async([1; 3], Duration::MAX));
        assert!(own.as_mut().poll(&mut context).is_pending());

        assert_eq!(inject(runtime, PortLane::Ask, 2), Err(Refusal::Full));
        assert_eq!(inject(runtime, PortLane::Tell, 3), Ok(()));
        assert_eq!(server.try_receive(), Ok(Some(Incoming::Tell { sequence: 0, words: [3; 3] })));
        assert_eq!(echo(&mut server), 1);
        assert_eq!(inject(runtime, PortLane::Ask, 2), Err(Refusal::Full));
        assert_eq!(own.poll(&mut context), Poll::Ready(Ok([1; 3])));
        assert_eq!(inject(runtime, PortLane::Ask, 2), Ok(()));
    });
}

#[test]
fn an_injected_ask_holds_its_end_until_it_is_answered_or_overdue() {
    alone(|runtime| {
        let mut server = runtime.serve_port("port").unwrap();
        let _peer = runtime.open_port("port", Duration::ZERO).unwrap();
        assert_eq!(inject(runtime, PortLane::Ask, 1), Ok(()));
        assert_eq!(inject(runtime, PortLane::Ask, 2), Err(Refusal::Full));
        assert_eq!(echo(&mut server), 1);
        assert_eq!(inject(runtime, PortLane::Ask, 3), Ok(()));

        (1..Model::TICK_HZ).for_each(|_| Model::relax());
        assert_eq!(inject(runtime, PortLane::Ask, 4), Err(Refusal::Full));
        Model::relax();
        assert_eq!(inject(runtime, PortLane::Ask, 5), Ok(()));
        assert_eq!(echo(&mut server), 5);
    });
}

#[test]
fn only_a_core_with_an_end_sends_and_only_asks_and_tells() {
    alone(|runtime| {
        let mut server = runtime.serve_port("port").unwrap();
        let mut peer = runtime.open_port("port", Duration::ZERO).unwrap();
        let stranger = on_core(1, move || inject(runtime, PortLane::Tell, 1));
        assert_eq!(stranger.join().unwrap(), Err(Refusal::NoChannel));
        assert_eq!(inject(runtime, PortLane::Answer, 1), Err(Refusal::Unsupported));
        assert_eq!(
            runtime.inject(id("port"), &[PortLane::Tell as u8; 12]),
            Err(Refusal::WrongSize)
        );
        assert_eq!((server.try_receive(), peer.try_receive()), (Ok(None), Ok(None)));
    });
}
