//! Asks and tells from the debugger.

use ipcscope_agent::{PortLane, Refusal};

use super::end::sides_of;
use crate::Board;
use crate::channel::user::User;
use crate::trace::Origin;

/// Sends from this core's end of `port`. `body` is a [`PortLane`], and then the words.
pub(crate) fn inject<B: Board>(port: &User<B>, body: &[u8]) -> Result<(), Refusal> {
    let (&lane, words) = body.split_first().ok_or(Refusal::WrongSize)?;
    let words = bytemuck::try_pod_read_unaligned(words).map_err(|_| Refusal::WrongSize)?;
    let side = sides_of(port, B::core()).find(|side| !side.is_closed());
    let side = side.ok_or(Refusal::NoChannel)?;
    match PortLane::from_code(lane) {
        Some(PortLane::Ask) => side.ask_for_host(words),
        Some(PortLane::Tell) => {
            side.write(Origin::Host, PortLane::Tell, 0, words);
            Ok(())
        }
        _ => Err(Refusal::Unsupported),
    }
}
