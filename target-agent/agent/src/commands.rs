//! Commands from the host, which arrive on the core's down-channel.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicPtr, Ordering};

use ipcscope_wire::command::{Answer, Head, Request};
use ipcscope_wire::rtt::Channel;
use ipcscope_wire::vocabulary::{Class, Refusal};

use crate::object::Id;
use crate::settings::Settings;
use crate::tracer::Tracer;

/// Takes the host's message for a channel, or gives `None` if the channel is not its own.
pub type Injector = fn(Id, &[u8]) -> Option<Result<(), Refusal>>;

static INJECTOR: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());

/// The reader's side of a down-channel, and what has come through it to stay.
#[repr(C)]
pub(crate) struct Inbox {
    channel: &'static Channel,
    bytes: *const [u8],
    /// A command is being carried out, so a tick that interrupts it must not do so again.
    busy: bool,
    pub(crate) settings: Settings,
}

impl Inbox {
    /// # Safety
    /// `bytes` must be `channel`'s buffer, which nothing but the host writes.
    pub(crate) unsafe fn new(channel: &'static Channel, bytes: *const [u8]) -> Self {
        Self { channel, bytes, busy: false, settings: Settings::NONE }
    }

    /// The bytes of a new command, which stay as they are until [`Inbox::finish`].
    fn claim(&mut self) -> Option<&'static [u8]> {
        let write = self.channel.write.load(Ordering::Acquire);
        if write == 0 {
            self.channel.read.store(0, Ordering::Relaxed);
        }
        if self.busy || write == 0 || self.channel.read.load(Ordering::Relaxed) != 0 {
            return None;
        }
        let len = (write as usize).min(self.bytes.len());
        self.busy = true;
        // SAFETY: the host wrote these bytes before the offset, and now waits for the answer.
        Some(unsafe { core::slice::from_raw_parts(self.bytes.cast(), len) })
    }

    fn finish(&mut self, len: usize) {
        self.channel.read.store(len as u32, Ordering::Release);
        self.busy = false;
    }
}

impl Tracer {
    /// Has every core's tick offer injected messages to `injector` before its own argument. An
    /// image has one.
    pub fn offer_injections(self, injector: Injector) {
        INJECTOR.store(injector as *mut (), Ordering::Relaxed);
    }

    /// Carries out and answers the host's command, if there is one.
    pub(crate) fn serve(self, inject: impl FnOnce(Id, &[u8]) -> Result<(), Refusal>) {
        let Some(command) = self.with(|state| state.inbox.claim()) else { return };
        let (head, body) =
            command.split_first_chunk::<{ size_of::<Head>() }>().unwrap_or((&[0; _], &[]));
        let head: Head = bytemuck::cast(*head);
        let channel = Id { class: Class::Channel, key: head.key, instance: head.instance };
        // SAFETY: it holds null or what `offer_injections` stored.
        let first: Option<Injector> =
            unsafe { core::mem::transmute(INJECTOR.load(Ordering::Relaxed)) };
        let result = match (Request::from_code(head.request), body.get(..head.len.into())) {
            (Some(Request::Inject), Some(message)) => first
                .and_then(|first| first(channel, message))
                .unwrap_or_else(|| inject(channel, message)),
            (Some(Request::Call), Some(call)) => {
                inject(Id { class: Class::Handler, ..channel }, call)
            }
            (Some(Request::Tune | Request::TuneClass), Some(body)) => self.tune(head.key, body),
            (Some(Request::Break), Some(body)) => self.set_breakpoint(head.key, body),
            (Some(Request::Arm), Some(body)) => self.arm_fault(head.key, head.instance, body),
            (Some(_), None) => Err(Refusal::WrongSize),
            (None, _) => Err(Refusal::Unsupported),
        };
        if result == Err(Refusal::Busy) {
            // The next tick tries again.
            return self.with(|state| state.inbox.busy = false);
        }
        let refusal = result.err().map_or(0, |refusal| refusal as u8);
        self.with(|state| {
            state.status.answer = Answer { id: head.id, refusal, spare: 0 };
            state.inbox.finish(command.len());
        });
    }
}
