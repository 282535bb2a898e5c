//! The types when tracing is on.
//!
//! Each is the original and its ledger, under one lock of the user's type. The original has a
//! `NoopRawMutex`, since a second lock of that type could deadlock with the first.

pub mod channel;
pub mod pipe;
pub mod signal;
