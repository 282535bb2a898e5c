//! Rules, on traces that the shipped agent and drain make on a simulated clock.

mod blind;
mod lowered;
mod mistakes;
mod naive;
mod pauses;
mod properties;
mod verdicts;
mod world;
