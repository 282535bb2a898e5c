//! Halting, stepping and looking into cores.

use serde::{Deserialize, Serialize};

/// Why a core stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {}

/// What the user asks of the debugger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {}

/// What the debugger has to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sight {}
