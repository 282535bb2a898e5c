//! Types and statics, from the debug information.
