//! Input that is cut short, corrupted, oversized or made to be taken for more than text.

mod limits;
mod recordings;
mod text;
