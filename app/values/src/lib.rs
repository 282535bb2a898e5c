//! Shows and reads values of the firmware's types.
