//! Calls, active messages and names among three cores.

use std::cell::{Cell, RefCell};
use std::task::Poll;
use std::time::Duration;

use ipcscope_runtime::{ActiveMessage, Address, ChannelConfig, Function, Handler, Router, Service};

use crate::Spawned;
use crate::chip::{
    Chip, Runtime, assert_nothing_leaked, boot, on, pass_a_millisecond, take_doorbell,
};

type Names<'r> = ipcscope_runtime::Names<'r, Chip, 4>;

static ECHO: Function<u32, u32> = Function::new("echo");
static READING: ActiveMessage<u32> = ActiveMessage::new("reading");

fn run_until_idle(service: &mut impl Service<Chip>) {
    while service.is_ready() {
        service.run();
    }
}

/// Answers all that waits for `core`.
fn serve(core: u8, router: &Router<Chip>, mut handler: impl Handler<Chip>) {
    on(core, || run_until_idle(&mut router.server(&mut [&mut handler]).unwrap()));
}

/// Calls core 1, which answers all that waits for it.
#[track_caller]
fn assert_echoes(runtime: Runtime, caller: &Router<Chip>, callee: &Router<Chip>, number: u32) {
    let mut call = Spawned::waiting(caller.call_async(1, &ECHO, &number, Duration::MAX));
    serve(1, callee, ECHO.handler(|number| number));
    take_doorbell(runtime);
    assert_eq!(call.poll(), Poll::Ready(Ok(number)));
}

/// Runs the agents and servers of cores 0 and up, for long enough for many retries.
fn settle(cores: &[(&Router<Chip>, &Names<'_>)]) {
    let mut agents = Vec::from_iter(cores.iter().map(|(_, names)| names.agent()));
    for _ in 0..500 {
        pass_a_millisecond();
        for (core, ((router, names), agent)) in (0..).zip(cores.iter().zip(&mut agents)) {
            on(core, || run_until_idle(agent));
            serve(core, router, names.handler());
        }
    }
}

#[test]
fn a_broadcast_is_done_once_both_peers_have_handled_it() {
    let (_turn, runtime) = boot(&[]);
    let routers = [0, 1, 2].map(|core| on(core, || runtime.router("pool").unwrap()));
    let (heard, outcome) = (RefCell::new(Vec::new()), Cell::new(None));
    let readings = READING.sender(&routers[0], Duration::MAX);
    let mut done = readings.on_done(|result| outcome.set(Some(result)));
    readings.send(Address::Broadcast, &7).unwrap();
    for (core, router) in (0..).zip(&routers) {
        assert_eq!(outcome.get(), None);
        let note = |sender, value| heard.borrow_mut().push((core, sender, value));
        serve(core, router, READING.handler(note));
        run_until_idle(&mut done);
    }
    assert_eq!((outcome.get(), heard.take()), (Some(Ok(())), vec![(1, 0, 7), (2, 0, 7)]));
    assert_nothing_leaked(runtime);
}

#[test]
fn three_databases_agree_after_one_starts_late_and_then_again() {
    let (_turn, runtime) = boot(&[]);
    let router = |core| on(core, || runtime.router("pool").unwrap());
    let names = |core, router, own| {
        let names = on(core, || Names::new(router, &[0, 1, 2]));
        on(core, || names.create(own, core.into())).unwrap();
        names
    };
    let routers = [0, 1].map(router);
    let (a, b) = (names(0, &routers[0], "a"), names(1, &routers[1], "b"));
    settle(&[(&routers[0], &a), (&routers[1], &b)]);
    assert!(a.get("b") == Some(1) && !a.is_synced());

    for (own, values) in [("c", [Some(2), None]), ("d", [None, Some(2)])] {
        let third = router(2);
        let c = on(2, || Names::new(&third, &[0, 1]));
        on(2, || c.create(own, 2)).unwrap();
        settle(&[(&routers[0], &a), (&routers[1], &b), (&third, &c)]);
        for copy in [&a, &b, &c] {
            assert_eq!(["a", "b"].map(|name| copy.get(name)), [Some(0), Some(1)]);
            assert_eq!(["c", "d"].map(|name| copy.get(name)), values);
            assert!(copy.is_synced());
        }
    }
    assert_nothing_leaked(runtime);
}

#[test]
fn a_new_router_takes_no_result_that_was_meant_for_its_cores_last() {
    let (_turn, runtime) = boot(&[]);
    let callee = on(1, || runtime.router("pool").unwrap());
    runtime.router("pool").unwrap().call(1, &ECHO, &1, Duration::ZERO).unwrap_err();

    let caller = runtime.router("pool").unwrap();
    assert_echoes(runtime, &caller, &callee, 2);
}

#[test]
fn routers_need_not_share_a_pool() {
    let (_turn, runtime) = boot(&[]);
    let (caller, callee) =
        (runtime.router("pool").unwrap(), on(1, || runtime.router("other").unwrap()));
    assert_echoes(runtime, &caller, &callee, 2);
    assert_nothing_leaked(runtime);
}

#[test]
fn a_handler_is_never_told_of_a_sender_that_is_no_core() {
    let (_turn, runtime) = boot(&[]);
    let router = runtime.router("pool").unwrap();
    static A: ActiveMessage<()> = ActiveMessage::new("a");
    // A real request, whose last byte but one is its sender.
    let mut caught = on(1, || runtime.create(ChannelConfig::new("calls.1", "pool")).unwrap());
    A.sender(&router, Duration::MAX).send(Address::Core(1), &()).unwrap();
    let real = on(1, || caught.get().to_vec());
    let frame = |sender| [&real[..real.len() - 2], &[sender, 0]].concat();
    let mut senders = Vec::new();
    for stray in [&frame(3)[..], &frame(2), &frame(u8::MAX), b"short"] {
        runtime.find("calls.0").unwrap().send(stray).unwrap();
        serve(0, &router, A.handler(|sender, ()| senders.push(sender)));
    }
    assert_eq!(senders, [2]);
    assert_nothing_leaked(runtime);
}

#[test]
fn deleted_names_keep_no_room_for_a_peer_that_has_yet_to_start() {
    let (_turn, runtime) = boot(&[]);
    let router = runtime.router("pool").unwrap();
    let names = Names::new(&router, &[1]);
    for name in ["a", "b", "c", "d", "e"] {
        assert_eq!(names.create(name, 0).and_then(|()| names.delete(name)), Ok(()));
    }
}
