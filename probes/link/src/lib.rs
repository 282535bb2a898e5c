//! Reaches a target through probe-rs without disturbing it.
