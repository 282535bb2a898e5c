//! The vocabulary that ipcscope's host crates share.

mod speed;
mod target;

pub use speed::LinkSpeed;
pub use target::{LinkError, Memory, RunState, Target};
