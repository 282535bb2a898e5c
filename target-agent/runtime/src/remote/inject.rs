//! Calls and active messages from the debugger.
//!
//! The core that serves one puts the request on its own `calls.N`, and its server traces the end in
//! place of a return. So no caller is needed, and no router gives up any room.

use core::cell::Cell;

use ipcscope_agent::{Id, Phase, Point, Refusal, Spec, masked};

use super::frame::{self, Head};
use super::router::{CALLS, SLOTS};
use crate::board::Core;
use crate::inject::{PATIENCE, refusal};
use crate::trace::{self, Origin};
use crate::wait::{PerCore, Timeout};
use crate::{Board, Error, Writer};

/// Tells it from the router's own requests.
const WHICH: u8 = SLOTS as u8;

/// Each core's latest ticket, and that call while it is under way.
static LATEST: PerCore<(u16, Option<Call>)> = PerCore::new([const { Cell::new((0, None)) }; _]);

struct Call {
    id: Id,
    limit: Timeout,
}

/// `call` is the id of its handler. `body` is that handler's core, and then the arguments.
pub(crate) fn inject<B: Board>(call: Id, body: &[u8]) -> Result<(), Refusal> {
    let (core, (&callee, arguments)) =
        (Core::current::<B>(), body.split_first().ok_or(Refusal::WrongSize)?);
    let calls =
        Writer::<B>::named(CALLS[usize::from(core.id())]).ok().filter(|_| callee == core.id());
    let calls = calls.ok_or(Refusal::NoHandler)?;
    follow_injected_call::<B>();
    let next =
        |(ticket, call): &mut (u16, Option<Call>)| call.is_none().then(|| ticket.wrapping_add(1));
    let ticket = LATEST.with(core, next).ok_or(Refusal::Full)?;

    let mut frame = calls.alloc(Head::SIZE + arguments.len()).map_err(refusal)?;
    Head::new(call.key, 0, ticket, Head::HOST).write(&mut frame);
    frame[Head::SIZE..].copy_from_slice(arguments);
    // The server runs on this core, and so cannot see the request before it is traced.
    masked(|| {
        calls.put_for(Origin::Host, frame).map_err(|failure| refusal(failure.error))?;
        trace::injected_ask(point::<B>(call), Phase::Asked, WHICH, arguments);
        let call = Call { id: call, limit: Timeout::start::<B>(PATIENCE) };
        LATEST.with(core, |latest| *latest = (ticket, Some(call)));
        Ok(())
    })
}

/// Traces the result of the request with `ticket`, unless that has been given up.
pub(super) fn finish<B: Board>(ticket: u16, result: Result<&[u8], Error>) {
    masked(|| {
        let take = |(latest, call): &mut (u16, Option<Call>)| call.take_if(|_| *latest == ticket);
        let Some(Call { id, .. }) = LATEST.with(Core::current::<B>(), take) else { return };
        if let (Err(error), Some(point)) = (result, trace::point::<B>(|_| Spec::refuse(id))) {
            point.mark_injected();
            // The host has no signature to get wrong, only the arguments themselves.
            point.refuse(if error == Error::WrongType {
                Refusal::Invalid
            } else {
                frame::cause(error)
            });
        }
        let phase = if result.is_ok() { Phase::Answered } else { Phase::Failed };
        trace::injected_ask(point::<B>(id), phase, WHICH, result.unwrap_or_default());
    });
}

/// Gives up on a call that is overdue. It may still run.
pub(crate) fn follow_injected_call<B: Board>() {
    let overdue =
        |(_, call): &mut (u16, Option<Call>)| call.take_if(|it| it.limit.has_passed::<B>());
    // Or a tick could begin the next call in between, and this would seem to end that one.
    masked(|| {
        if let Some(Call { id, .. }) = LATEST.with(Core::current::<B>(), overdue) {
            trace::injected_ask(point::<B>(id), Phase::Abandoned, WHICH, &[]);
        }
    });
}

fn point<B: Board>(call: Id) -> Option<Point> {
    trace::point::<B>(|_| Spec::ask(call, SLOTS as u16).lane(B::core()))
}
