//! Shows and reads values of the firmware's types.
//!
//! A [`Value`] is a type and the bytes that were captured. It is shown as a [line](Value::line), as
//! [rows](Value::rows) or, through `Serialize`, as JSON. A [`Path`] picks one part out of many
//! values. [`parse`] turns typed text into bytes, helped by [`complete`] and [`template`].

mod error;
mod forge;
mod json;
mod line;
mod outline;
mod parse;
mod path;
mod rows;
mod template;
mod value;

pub use error::{Error, closest, suggestion};
pub use forge::{is_number_at, unforgeable};
pub use ipcscope_model::types::Type;
pub use outline::{Items, Members, Outline};
pub use parse::{Candidate, Completion, complete, parse};
pub use path::{Guard, Path, Route, ScalarKind};
pub use rows::Row;
pub use template::template;
pub use value::{Missing, Scalar, Value};
