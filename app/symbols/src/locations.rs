//! Functions and source lines to code addresses.
