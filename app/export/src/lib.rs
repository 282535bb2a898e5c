//! Writes ipcscope's traces as reports and in other tools' formats.

mod ascii;
mod csv;
mod ctf;
mod fields;
mod findings;
mod format;
mod gaps;
mod jsonl;
mod parts;
mod parts_summary;
mod perfetto;
mod report;
mod slow;
mod summary;
mod text;

pub use ascii::ascii_json;
pub use csv::Csv;
pub use ctf::{Ctf, CtfWriter, METADATA, is_ctf_file};
pub use fields::Type;
pub use findings::Silenced;
pub use format::{Format, Pending};
pub use jsonl::{Jsonl, write_jsonl};
pub use perfetto::Perfetto;
pub use report::Report;
pub use slow::Story;
pub use summary::{DAMAGED, TRUNCATED, table};
