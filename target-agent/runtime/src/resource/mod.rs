//! The resource manager: a plan that is granted whole at start-up, or refused by name.

mod grant;
mod need;
mod semaphore;

pub(crate) use grant::{Grant, grant_all};
pub use need::Need;
pub use semaphore::{Permit, Semaphore};
