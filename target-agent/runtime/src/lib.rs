//! Channels and buffer pools between cores, traced by ipcscope.
