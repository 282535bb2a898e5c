//! One end of a port: its mailboxes, its life, and tracing what passes.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Release, SeqCst};

use ipcscope_agent::{ChannelKind, Id, PortLane, Spec, TypeAnchor};

use super::mailbox::{Letter, Mailbox};
use super::{Mailboxes, Words};
use crate::board::Core;
use crate::channel::directory::Settings;
use crate::channel::user::User;
use crate::shared::name::Name;
use crate::shared::sync::fence;
use crate::{Board, Error, trace};

const SIZE: u16 = size_of::<Words>() as u16;

pub(super) struct End<B: Board> {
    user: User<B>,
    serves: bool,
    /// By [`PortLane`], how many of the other end's messages have been taken or missed.
    seen: [u32; 3],
    stays_on_its_core: PhantomData<*const ()>,
}

impl<B: Board> End<B> {
    #[track_caller]
    pub(super) fn serve(name: &str) -> Result<Self, Error> {
        let user = User::reserve(Settings::named::<B>(Name::new(name)?, ChannelKind::Port))?;
        mailboxes(&user).reset();
        user.open(1, SIZE.into(), TypeAnchor::of::<Words>());
        Ok(Self::new(user, true))
    }

    pub(super) fn open(name: &str) -> Result<Self, Error> {
        let (user, core) =
            (User::find(|user| user.settings().name.is(name))?, Core::current::<B>());
        if user.settings().kind != ChannelKind::Port {
            return Err(Error::WrongType);
        } else if !mailboxes(&user).peer.try_take::<B>(core) {
            return Err(Error::Busy);
        }
        mailboxes(&user).peer_state.store(core.id() + 1, Release);
        // Either the server sees whom to ring, or this end's first look sees what it has sent.
        fence(SeqCst);
        Ok(Self::new(user, false))
    }

    fn new(user: User<B>, serves: bool) -> Self {
        Self { user, serves, seen: [0; 3], stays_on_its_core: PhantomData }
    }

    pub(super) fn id(&self) -> Id {
        self.user.id()
    }

    /// Once this is true, all that the other end sent can be seen.
    pub(super) fn is_closed(&self) -> bool {
        !self.user.entry.is_open()
            || mailboxes(&self.user).peer_state.load(Acquire) == Mailboxes::LEFT
    }

    /// Gives the message's number.
    pub(super) fn send(
        &mut self,
        lane: PortLane,
        answers: u32,
        words: Words,
    ) -> Result<u32, Error> {
        if self.is_closed() {
            return Err(Error::Closed);
        }
        let lane = lane.lane(self.serves);
        if let Some(point) = trace::point::<B>(|_| Spec::put(self.id()).lane(lane).capture(SIZE)) {
            point.capture(bytemuck::bytes_of(&words));
            point.record(0, 0);
        }
        let number = self.mailbox(lane).write(answers, words);
        self.ring();
        Ok(number)
    }

    pub(super) fn peek(&self, lane: PortLane) -> Option<Letter> {
        self.mailbox(lane.lane(!self.serves)).read(self.seen[lane as usize])
    }

    /// Takes what [`End::peek`] gave.
    pub(super) fn accept(&mut self, lane: PortLane, letter: Letter) {
        self.seen[lane as usize] = letter.number.wrapping_add(1);
        let spec = |_| Spec::get(self.id()).lane(lane.lane(!self.serves)).newest();
        if let Some(point) = trace::point::<B>(spec) {
            point.record_numbered(letter.number, 0, 0);
        }
    }

    /// The number of the other end's latest message that was taken.
    pub(super) fn latest(&self, lane: PortLane) -> u32 {
        self.seen[lane as usize].wrapping_sub(1)
    }

    fn mailbox(&self, lane: u8) -> &'static Mailbox {
        &mailboxes(&self.user).lanes[usize::from(lane)]
    }

    fn ring(&self) {
        if !self.serves {
            return B::ring(self.user.settings().reader);
        }
        // See `open`.
        fence(SeqCst);
        match mailboxes(&self.user).peer_state.load(Acquire) {
            0 | Mailboxes::LEFT => {}
            peer => B::ring(peer - 1),
        }
    }
}

impl<B: Board> Drop for End<B> {
    fn drop(&mut self) {
        if self.serves {
            self.user.close();
        } else {
            mailboxes(&self.user).peer_state.store(Mailboxes::LEFT, Release);
        }
        self.ring();
    }
}

/// Drops the ends that `core` has left open.
///
/// # Safety
/// What it ran must never run on.
#[allow(unsafe_code)]
pub(crate) unsafe fn close_ports_of<B: Board>(core: u8) {
    let is_port = |user: &User<B>| user.settings().kind == ChannelKind::Port;
    for user in User::all().filter(|user| user.entry.is_open() && is_port(user)) {
        let serves = user.settings().reader == core;
        if serves || mailboxes(&user).peer_state.load(Acquire) == core + 1 {
            drop(End::new(user, serves));
        }
    }
}

fn mailboxes<B: Board>(user: &User<B>) -> &'static Mailboxes {
    &B::memory().mailboxes[usize::from(user.index - B::memory().ports().start)]
}
