//! A drop-in form of embassy-sync's Channel, traced by ipcscope.
