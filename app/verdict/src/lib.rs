//! What rules, diffs and scripts conclude, and how that is shown to people and to CI.

mod evidence;
mod json;
mod junit;
mod outcome;
mod source;
mod text;

pub use evidence::Evidence;
pub use json::json;
pub use junit::junit;
pub use outcome::{Outcome, Suite, Verdict};
pub use source::{Quote, Source};
pub use text::{story, text};
