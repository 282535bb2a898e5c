//! Sets up, builds, tests and measures ipcscope.
