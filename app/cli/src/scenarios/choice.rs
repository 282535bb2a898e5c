//! Chooses which of its bugs the gallery's firmware commits.

/// What comes just before the choice; see the firmware's `choice.rs`.
const MARKER: &[u8] = b"gallery's choice";

/// Nothing that reads the trace looks at what this writes. An image that offers no choice is left
/// as it is.
pub fn choose(elf: &mut [u8], bug: &str, fixed: bool) {
    let Some(marker) = elf.windows(MARKER.len()).position(|bytes| bytes == MARKER) else { return };
    let choice = &mut elf[marker + MARKER.len()..];
    choice[0] = fixed.into();
    choice[1..][..bug.len()].copy_from_slice(bug.as_bytes());
}
