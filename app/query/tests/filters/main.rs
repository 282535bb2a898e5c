//! The language on recordings of real firmware.

mod completion;
mod mistakes;
mod naive;
mod payloads;
mod simple;
mod world;
