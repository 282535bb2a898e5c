//! A program's life, from loading to teardown.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::time::Duration;

use ipcscope_agent::{Point, Spec};

use super::{Ending, Error, Image, Launcher};
use crate::channel::user::User;
use crate::port::close_ports_of;
use crate::wait::{Timeout, sleep_until};
use crate::{Runtime, trace};

/// Far longer than any sound program keeps interrupts masked.
const STOP_LIMIT: Duration = Duration::from_secs(2);

/// A program on another core, from [`Runtime::launch`]. Dropping it [tears it
/// down](Program::tear_down).
#[must_use = "dropping it stops the program"]
pub struct Program<B: Launcher> {
    core: u8,
    stays_on_its_core: PhantomData<*const B>,
}

impl<B: Launcher> Runtime<B> {
    /// Copies `image` into the memory of `core`, and starts it there.
    pub fn launch(self, core: u8, Image(image): Image<'_>) -> Result<Program<B>, Error> {
        let space = B::space(core).ok_or(Error::NoCore)?;
        if image.len() > space.len() {
            return Err(Error::TooLarge);
        } else if !B::is_bootable(core, image) {
            return Err(Error::NotBootable);
        } else if !B::reserve(core) {
            return Err(Error::Busy);
        }
        // SAFETY: it fits, and nothing uses the space of a core that is reserved.
        unsafe { space.cast::<u8>().copy_from(image.as_ptr(), image.len()) };
        B::clean(core::ptr::slice_from_raw_parts(space.cast(), image.len()));
        trace::point::<B>(|_| Spec::launch(core)).into_iter().for_each(Point::milestone);
        // SAFETY: reserved and loaded just above.
        unsafe { B::start(core) };
        Ok(Program { core, stays_on_its_core: PhantomData })
    }
}

impl<B: Launcher> Program<B> {
    /// Whether it has exited or trapped. This suits [`Runtime::sleep_until`].
    pub fn has_ended(&self) -> bool {
        B::ending(self.core).is_some()
    }

    /// Sleeps until it ends, and gives its exit code.
    ///
    /// Fails with [`Error::Trapped`], or with [`Error::TimedOut`] while it runs on.
    pub fn wait(&self, timeout: Duration) -> Result<i32, Error> {
        exit_code(self.ending_within(timeout).ok_or(Error::TimedOut)?)
    }

    /// Stops it if it still runs, closes the channels and ports that it left open, frees its core,
    /// and gives its exit code. Buffers and semaphores that it still held are lost until a reset.
    ///
    /// Fails with [`Error::Trapped`], [`Error::Stopped`] or [`Error::Stuck`].
    pub fn tear_down(self) -> Result<i32, Error> {
        ManuallyDrop::new(self).end()
    }

    fn ending_within(&self, timeout: Duration) -> Option<Ending> {
        let mut timeout = Timeout::start::<B>(timeout);
        sleep_until::<B>(|| self.has_ended() || timeout.has_passed::<B>());
        B::ending(self.core)
    }

    /// Called once, as the last use of `self`.
    fn end(&self) -> Result<i32, Error> {
        if !self.has_ended() {
            B::stop(self.core);
        }
        let ending = self.ending_within(STOP_LIMIT).ok_or(Error::Stuck)?;
        // SAFETY: it has ended, and its core has run only programs, which keep to themselves.
        unsafe {
            close_ports_of::<B>(self.core);
            User::<B>::clear_up_after(self.core);
        }
        let code = match ending {
            Ending::Exited(code) => code,
            Ending::Trapped => -1,
            Ending::Stopped => -2,
        };
        if let Some(point) = trace::point::<B>(|_| Spec::finish(self.core)) {
            point.set(code as u32);
        }
        // SAFETY: as above, and `launch` reserved it.
        unsafe { B::release(self.core) };
        exit_code(ending)
    }
}

impl<B: Launcher> Drop for Program<B> {
    fn drop(&mut self) {
        _ = self.end();
    }
}

fn exit_code(ending: Ending) -> Result<i32, Error> {
    match ending {
        Ending::Exited(code) => Ok(code),
        Ending::Trapped => Err(Error::Trapped),
        Ending::Stopped => Err(Error::Stopped),
    }
}
