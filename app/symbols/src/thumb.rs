//! Thumb's long branches, which both backtraces and the check of hooks follow.

/// Where `word` leads, if it is a `bl` or a `b.w` at the address `at`.
pub(crate) fn branch(at: u32, word: u32) -> Option<u32> {
    let (first, second) = (word & 0xffff, word >> 16);
    if first & 0xf800 != 0xf000 || second & 0x9000 != 0x9000 {
        return None;
    }
    let sign = first >> 10 & 1;
    let high = |bit: u32| !(second >> bit ^ sign) & 1;
    let halfwords =
        sign << 23 | high(13) << 22 | high(11) << 21 | (first & 0x3ff) << 11 | second & 0x7ff;
    Some(at.wrapping_add(4).wrapping_add_signed((halfwords << 8) as i32 >> 7))
}
