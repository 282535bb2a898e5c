//! The layouts of the firmware's types.

use serde::{Deserialize, Serialize};

/// The types of things in a registry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {}
