//! Runs Rhai scripts over ipcscope's traces.
