//! The event encoding and table layouts that ipcscope's agent and host share.
