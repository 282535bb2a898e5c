//! The life of one end of a port.

use core::ops::Deref;
use core::sync::atomic::Ordering::{Acquire, Release, SeqCst};

use ipcscope_agent::{ChannelKind, PortLane, TypeAnchor};

use super::side::{SIZE, Side};
use super::{Mailboxes, Words};
use crate::board::Core;
use crate::channel::directory::Settings;
use crate::channel::user::User;
use crate::shared::name::Name;
use crate::shared::sync::fence;
use crate::{Board, Error};

pub(super) struct End<B: Board> {
    user: User<B>,
    side: Side<B>,
}

impl<B: Board> End<B> {
    #[track_caller]
    pub(super) fn serve(name: &str) -> Result<Self, Error> {
        let user = User::reserve(Settings::named::<B>(Name::new(name)?, ChannelKind::Port))?;
        let side = Side::new(user.index, true);
        side.mailboxes.reset(B::core());
        user.open(1, SIZE.into(), TypeAnchor::of::<Words>());
        Ok(Self { user, side })
    }

    pub(super) fn open(name: &str) -> Result<Self, Error> {
        let user = User::find(|user| user.settings().name.is(name))?;
        if user.settings().kind != ChannelKind::Port {
            return Err(Error::WrongType);
        }
        let (side, core) = (Side::new(user.index, false), Core::current::<B>());
        if !side.mailboxes.peer.try_take::<B>(core) {
            return Err(Error::Busy);
        }
        side.mailboxes.peer_state.store(core.id() + 1, Release);
        // Either the server sees whom to ring, or this end's first look sees what it has sent.
        fence(SeqCst);
        // Opening the point shows this core as the peer before it sends anything.
        side.put_point(PortLane::Ask);
        Ok(Self { user, side })
    }
}

impl<B: Board> Deref for End<B> {
    type Target = Side<B>;

    fn deref(&self) -> &Side<B> {
        &self.side
    }
}

impl<B: Board> Drop for End<B> {
    fn drop(&mut self) {
        if self.serves {
            self.user.close();
        } else {
            self.mailboxes.peer_state.store(Mailboxes::LEFT, Release);
        }
        // After the close, so that the debugger cannot ask again.
        self.stop_asking();
        self.ring();
    }
}

/// The ends that `core` holds of the port that `user` is of, the peer's first.
pub(super) fn sides_of<B: Board>(
    user: &User<B>,
    core: u8,
) -> impl Iterator<Item = Side<B>> + use<B> {
    let (index, server) = (user.index, user.settings().reader);
    let is_peer = Side::<B>::new(index, false).mailboxes.peer_state.load(Acquire) == core + 1;
    let held = [(false, is_peer), (true, server == core)].into_iter();
    held.filter(|(_, is_held)| *is_held).map(move |(serves, _)| Side::new(index, serves))
}

/// Drops the ends that `core` has left open.
///
/// # Safety
/// What it ran must never run on.
#[allow(unsafe_code)]
pub(crate) unsafe fn close_ports_of<B: Board>(core: u8) {
    // Also on the ports that the other end has closed.
    B::memory().mailboxes.iter().flat_map(|port| &port.askers).for_each(|it| it.write_off(core));
    let is_port = |user: &User<B>| user.settings().kind == ChannelKind::Port;
    for user in User::all().filter(|user| user.entry.is_open() && is_port(user)) {
        if let Some(side) = sides_of(&user, core).last() {
            drop(End { user, side });
        }
    }
}
