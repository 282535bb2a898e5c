//! Compares the behaviour of two ipcscope recordings, and suggests rules from one.
