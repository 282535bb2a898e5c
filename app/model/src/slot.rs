//! Lists that are indexed by small numbers, and grow as those appear.

/// The item at `index`, which `list` grows to hold.
#[inline(always)]
pub fn slot<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}
