//! Backtraces, and the use of stacks.

use serde::{Deserialize, Serialize};

/// The calls that led to a trap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrapBacktrace {}

/// A stack's high-water mark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackUse {}
