//! Reads and writes ipcscope's recordings.
