//! Writes ipcscope's traces as reports and in other tools' formats.
