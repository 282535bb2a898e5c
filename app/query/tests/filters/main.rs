//! The language on recordings of real firmware.

mod completion;
mod logs;
mod mistakes;
mod naive;
mod payloads;
mod simple;
mod world;
