//! The recordings and rules that are kept in the repository.

use super::repository;

/// The path of a file or a folder in `tests/recordings`, such as `v2/trap.mcap`.
pub fn committed(name: &str) -> String {
    repository().join("tests/recordings").join(name).display().to_string()
}
