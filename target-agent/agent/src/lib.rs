//! Traces messages between cores for ipcscope, from no_std firmware.
