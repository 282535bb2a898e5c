//! Turns captured bytes into events, state and findings.
