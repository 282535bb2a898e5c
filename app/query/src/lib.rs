//! The filter language, for searches, breakpoints, `--until` and `--filter`, and the `rules` that
//! are built on it.
//!
//! Text is `parse`d to `syntax` and `compile`d to `node`s, which needs no trace. What depends on the
//! trace, such as which channels have a name and where a payload's field lies, is worked out once
//! for each thing as it appears, and [`Filter::check`] says what never did.

mod check;
mod compile;
mod complete;
mod datum;
mod error;
mod field;
mod filter;
mod finding;
mod kinds;
mod lookout;
mod measure;
mod name;
mod node;
mod number;
mod outline;
mod parse;
mod payload;
mod rules;
mod sieve;
mod simple;
mod syntax;
mod token;
mod truth;
mod written;

pub use compile::{parse_size, parse_time};
pub use complete::{Completion, complete};
pub use error::{Error, Span};
pub use filter::Filter;
pub use finding::{Arrival, Arrivals};
pub use lookout::Lookout;
pub use parse::{MAX_LEN, MAX_NESTING};
pub use rules::{MAX_RULES, Rules, Standing};
pub use sieve::Sieve;
pub use simple::{NotSimple, Simple};
pub use token::quote;
pub use truth::Truth;
pub use written::from_toml;
