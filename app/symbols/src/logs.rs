//! The firmware's own log channels.
