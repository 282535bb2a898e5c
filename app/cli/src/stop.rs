//! Asking every thread to wind up, as a signal does.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM, TERM_SIGNALS};
use signal_hook::{SigId, flag, low_level};

use crate::screen::lock;

/// Set while a signal has its usual effect. Removing the handlers would have it ignored.
static HAS_STOOD_DOWN: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Set once the program should end.
#[derive(Clone, Default)]
pub struct Stop {
    asked: Arc<AtomicBool>,
    signalled: Arc<AtomicBool>,
    /// What makes a second Ctrl-C or `kill` end the program at once.
    shortcuts: Arc<Mutex<Vec<SigId>>>,
}

impl Stop {
    /// One that a signal sets too. A second signal ends the program at once.
    pub fn on_signal() -> Result<Self> {
        let stop = Self::default();
        HAS_STOOD_DOWN.store(false, Ordering::SeqCst);
        for &signal in TERM_SIGNALS {
            flag::register_conditional_default(signal, HAS_STOOD_DOWN.clone())?;
            let shortcut = flag::register_conditional_default(signal, stop.signalled.clone())?;
            lock(&stop.shortcuts).extend(matches!(signal, SIGINT | SIGTERM).then_some(shortcut));
            flag::register(signal, stop.signalled.clone())?;
        }
        // A terminal that closes may send this more than once.
        #[cfg(unix)]
        flag::register(signal_hook::consts::SIGHUP, stop.asked.clone())?;
        #[cfg(windows)]
        stop.set_when_console_closes()?;
        Ok(stop)
    }

    /// Windows raises SIGBREAK for that and for Ctrl-Break, on a thread of its own. A console that
    /// closes ends the program once the handler returns, or after 5 s.
    #[cfg(windows)]
    #[allow(unsafe_code)]
    fn set_when_console_closes(&self) -> std::io::Result<()> {
        let stop = self.clone();
        let linger = move || {
            stop.set();
            std::thread::sleep(std::time::Duration::from_secs(5));
        };
        // SAFETY: the handler interrupts no thread, and only stores a flag and sleeps.
        unsafe { low_level::register(signal_hook::consts::SIGBREAK, linger) }.map(drop)
    }

    /// There is nothing to wind up, so until the next [`Stop::on_signal`], Ctrl-C or `kill` ends
    /// the program at once.
    pub fn stand_down() {
        HAS_STOOD_DOWN.store(true, Ordering::SeqCst);
    }

    /// From now on there is something to undo on the target, so only SIGQUIT cuts winding up short.
    pub fn insist_on_winding_up(&self) {
        lock(&self.shortcuts).drain(..).for_each(|shortcut| _ = low_level::unregister(shortcut));
    }

    pub fn set(&self) {
        self.asked.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.asked.load(Ordering::Relaxed) || self.signalled.load(Ordering::Relaxed)
    }

    /// A guard that sets this when it is dropped, so that one thread's end, however it comes, ends
    /// the others.
    pub fn when_dropped(&self) -> impl Drop {
        struct Guard(Stop);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.set();
            }
        }
        Guard(self.clone())
    }
}
