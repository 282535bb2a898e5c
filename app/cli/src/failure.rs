//! Outcomes that are no success, and yet no error of ipcscope's or the user's. The report is still
//! printed, and their sentence follows it.

/// The firmware did not do as it should.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

/// The trace ended before it could tell.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Inconclusive(pub String);

/// The exit status, if `error` is one of these.
pub fn status(error: &anyhow::Error) -> Option<u8> {
    error.is::<Failure>().then_some(1).or(error.is::<Inconclusive>().then_some(3))
}
