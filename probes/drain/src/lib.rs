//! Copies trace rings and tables out of a running target.
