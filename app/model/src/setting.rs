//! What the agent can be told about a channel while it runs.

use serde::{Deserialize, Serialize};

/// A change to how a channel is traced or behaves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {}
