//! What an image holds.

use serde::{Deserialize, Serialize};

/// An image's use of memory, and its symbols.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contents {}
