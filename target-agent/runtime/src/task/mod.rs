//! Tasks that run to completion under interrupts, and the variables that the two share.

mod scheduler;
mod section;
mod variable;

pub use scheduler::{Service, Task};
pub use section::{Section, atomic};
pub use variable::{Guarded, Local, Racy, Unguarded};
