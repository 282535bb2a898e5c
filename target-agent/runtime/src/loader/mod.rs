//! Running an embedded image on another core, until it exits.
//!
//! ```no_run
//! # use core::time::Duration;
//! # use ipcscope_runtime::Runtime;
//! use ipcscope_runtime::loader::{Error, Image, Launcher};
//!
//! # fn example<B: Launcher>(runtime: Runtime<B>, image: Image) -> Result<(), Error> {
//! let program = runtime.launch(1, image)?;
//! program.wait(Duration::from_secs(1))?;
//! assert_eq!(program.tear_down()?, 0);
//! # Ok(())
//! # }
//! ```

mod error;
mod launcher;
mod program;

pub use error::Error;
pub use launcher::{Ending, Image, Launcher};
pub use program::Program;
