//! Finds the agent, names and source lines in firmware ELF files.
