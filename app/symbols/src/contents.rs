//! An image's use of memory, and its symbols.
