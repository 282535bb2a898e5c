//! An outcome that is the firmware's fault, and not an error of ipcscope's or the user's.

use std::fmt;

/// The report is still printed, this sentence follows it, and the exit status is 1.
#[derive(Debug)]
pub struct Failure(pub String);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}
