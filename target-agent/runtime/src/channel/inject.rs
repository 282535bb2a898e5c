//! Messages from the debugger.

use ipcscope_agent::Refusal;

use super::user::User;
use super::validity;
use crate::inject::refusal;
use crate::trace::Origin;
use crate::{Board, Writer};

/// Sends `message` as any writer on this core would.
pub(crate) fn inject<B: Board>(channel: User<B>, message: &[u8]) -> Result<(), Refusal> {
    let of = channel.settings().message;
    if !of.is_bytes() && message.len() != of.size as usize {
        return Err(Refusal::WrongSize);
    } else if validity::is_invalid(of, message) {
        return Err(Refusal::Invalid);
    }
    Writer::<B>::to(channel)
        .and_then(|writer| writer.send_for(Origin::Host, message))
        .map_err(refusal)
}
