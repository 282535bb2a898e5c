//! What the binaries that measure whole messages share. It defines an agent, so it is not in the
//! library.

use core::cell::Cell;
use core::hint::black_box;

use ipcscope_cost_firmware::board;
use ipcscope_cost_firmware::reader::Reader;
use ipcscope_cost_firmware::workload::{SHORT_GAP, measure};

/// Neither end is optimised with knowledge of the other.
pub fn exchange<const WORDS: usize>(
    host: &mut Reader,
    name: &str,
    mut send: impl FnMut(&[u32; WORDS]),
    receive: impl FnMut(),
) {
    #[inline(never)]
    fn apart(end: &mut impl FnMut()) {
        end();
    }
    let message = [7; WORDS];
    let ends = Cell::new((|| send(black_box(&message)), receive));
    measure(name, host, SHORT_GAP, |_, _, _| {
        // SAFETY: nothing else borrows them.
        let (send, receive) = unsafe { &mut *ends.as_ptr() };
        apart(send);
        apart(receive);
    });
}

#[cfg(feature = "traced")]
pub fn host() -> Reader {
    use ipcscope_agent::Agent;
    use ipcscope_cost_firmware::reader;

    type Roomy = Agent<1, 2048, 64>;
    ipcscope_agent::agent!(static AGENT: Roomy);
    // SAFETY: started once, and then the control block and the lease are where the layout says.
    unsafe {
        AGENT.start(board::config(150_000_000, 32));
        let lease = &*reader::part(&AGENT, &Roomy::LAYOUT, Roomy::LAYOUT.lease);
        Reader::new(reader::channel(&AGENT, 0), Some(lease))
    }
}

#[cfg(not(feature = "traced"))]
pub fn host() -> Reader {
    // SAFETY: it is all integers.
    static UNUSED: ipcscope_wire::rtt::Channel = unsafe { core::mem::zeroed() };
    Reader::new(&UNUSED, None)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::panicked()
}
