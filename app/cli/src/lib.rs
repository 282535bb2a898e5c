//! A debugger for messages between cores.
