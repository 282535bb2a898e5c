//! ipcscope's terminal interface.
