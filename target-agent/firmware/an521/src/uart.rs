//! The first UART, which `--uart` ties to a socket. Nothing here waits.
//!
//! It holds one byte each way. Under QEMU the peer is held back while that byte is unread, so
//! nothing is overrun, and what is written while there is no peer is lost.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicBool, Ordering};

use ipcscope_runtime::proxy::Stream;

use crate::register::{
    INTERRUPT_DISABLE_FROM_32, INTERRUPT_ENABLE_FROM_32, UART_CONTROL, UART_DATA, UART_DIVIDER,
    UART_INTERRUPT_CLEAR, UART_STATE,
};
use crate::{Hooks, time};

/// Raised when a byte arrives.
pub(crate) const RECEIVE_IRQ: u32 = 32;
/// Raised when a byte has left.
pub(crate) const TRANSMIT_IRQ: u32 = 33;

const IRQ_BITS: u32 = 1 << (RECEIVE_IRQ - 32) | 1 << (TRANSMIT_IRQ - 32);
const BAUD: u32 = 115_200;

// A bit for each direction, in the state, control and interrupt registers alike.
const TRANSMIT: u32 = 1 << 0;
const RECEIVE: u32 = 1 << 1;

static TAKEN: AtomicBool = AtomicBool::new(false);

/// The UART. It stays on the core that took it, which it wakes when a byte arrives or leaves.
pub struct Uart {
    stays_on_its_core: PhantomData<*const ()>,
}

impl Uart {
    /// Turns the UART on. `None` if this image has taken it before.
    pub fn take() -> Option<Self> {
        const BOTH_WAYS_WITH_INTERRUPTS: u32 = (TRANSMIT | RECEIVE) << 2 | TRANSMIT | RECEIVE;
        if TAKEN.swap(true, Ordering::Relaxed) {
            return None;
        }
        UART_DIVIDER.write(time::HZ / BAUD);
        UART_CONTROL.write(BOTH_WAYS_WITH_INTERRUPTS);
        INTERRUPT_ENABLE_FROM_32.write(IRQ_BITS);
        Some(Self { stays_on_its_core: PhantomData })
    }

    /// Whether [`Uart::read`] would give a byte.
    pub fn is_readable(&self) -> bool {
        UART_STATE.read() & RECEIVE != 0
    }

    /// Whether [`Uart::write`] would take a byte.
    pub fn has_room(&self) -> bool {
        UART_STATE.read() & TRANSMIT == 0
    }

    /// Moves what has arrived to the start of `bytes`, and says how much that was.
    pub fn read(&mut self, bytes: &mut [u8]) -> usize {
        let mut count = 0;
        while count < bytes.len() && self.is_readable() {
            bytes[count] = UART_DATA.read() as u8;
            count += 1;
        }
        count
    }

    /// Sends as much of `bytes` as there is room for, and says how much that was.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        let mut count = 0;
        while count < bytes.len() && self.has_room() {
            UART_DATA.write(bytes[count].into());
            count += 1;
        }
        count
    }
}

impl Stream for Uart {
    fn is_readable(&self) -> bool {
        self.is_readable()
    }

    fn has_room(&self) -> bool {
        self.has_room()
    }

    fn read(&mut self, bytes: &mut [u8]) -> usize {
        self.read(bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.write(bytes)
    }
}

/// Lowers both interrupts, and wakes the runtime's futures. The byte that raised one stays where it
/// is.
pub(crate) fn acknowledge() {
    const LINE_OF_NO_CHANNEL: u8 = u8::MAX;
    UART_INTERRUPT_CLEAR.write(TRANSMIT | RECEIVE);
    // Otherwise the handler could return while the line is still raised.
    cortex_m::asm::dsb();
    Hooks::installed().into_iter().for_each(|hooks| (hooks.on_doorbell)(LINE_OF_NO_CHANNEL));
}

/// Stops the UART from waking the calling core.
pub(crate) fn disable() {
    INTERRUPT_DISABLE_FROM_32.write(IRQ_BITS);
}
