//! Writes ipcscope's traces as reports and in other tools' formats.

mod jsonl;
mod parts;
mod parts_summary;
mod report;
mod summary;

pub use jsonl::write_jsonl;
pub use report::Report;
pub use summary::{TRUNCATED, table};
