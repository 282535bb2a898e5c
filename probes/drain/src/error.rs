//! What ends a trace.

use ipcscope_model::LinkError;
use ipcscope_wire::layout::MAX_CORES;

/// Why draining cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A transfer failed.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// A core that was halted to be read could not be let go.
    #[error("a core may be left halted; power the chip off and on again")]
    Resume(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// A core restarted with another build.
    #[error("the target now runs other firmware; attach again with its ELF")]
    OtherFirmware,
    /// A core's agent is alive, but not that of the ELF which was given for it.
    #[error(
        "core {core} runs another build than {elf}; pass the ELF that it does run, which is the copy inside the firmware that loads it, if any does"
    )]
    WrongElf {
        /// The core's index.
        core: usize,
        /// The name of the ELF.
        elf: String,
    },
    /// The images have too many cores between them.
    #[error("the images have more than {MAX_CORES} cores between them; pass each ELF once")]
    TooManyCores,
}
