//! Backtraces, and the use of stacks.

mod backtrace;

use serde::{Deserialize, Serialize};

pub use backtrace::{Address, Backtrace, End, Exception, Frame, Row};

/// The calls that led to a trap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrapBacktrace {}

/// A stack's high-water mark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackUse {}
