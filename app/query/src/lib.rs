//! The filter language of ipcscope.
