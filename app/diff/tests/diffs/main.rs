//! Diffs of seeded traffic, which the shipped agent and drain trace on a simulated clock.

mod properties;
mod settings;
mod traffic;
