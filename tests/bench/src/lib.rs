//! Measures ipcscope beside its peers.
