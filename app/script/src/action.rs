//! What a script has done to a live target.

use ipcscope_model::Message;
use ipcscope_model::control::Order;
use ipcscope_model::setting::Setting;
use ipcscope_values::{Path, Type};

/// Something for the services of a live trace to do.
#[derive(Clone, Debug)]
pub enum Action {
    /// Send this message, and its repeats unless they have a pace.
    Inject(Message),
    /// Change how a channel is traced or behaves.
    Set(Setting),
    /// Halt or resume cores.
    Debug(Order),
    /// Read a static, or a part of one.
    Read {
        /// As `--watch` takes it.
        name: String,
        /// The number or name of a core whose image has it.
        core: Option<String>,
    },
}

/// What was read of a static.
#[derive(Clone, Debug)]
pub struct Static {
    /// Of `bytes`.
    pub ty: Type,
    /// The part of them that is wanted.
    pub path: Path,
    /// As they were in memory.
    pub bytes: Vec<u8>,
}
