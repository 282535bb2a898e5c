//! What the resource manager grants and refuses.

use std::sync::atomic::Ordering::Relaxed;

use super::board::{init_with, join, on_cold_board};
use crate::{Error, Need, PoolConfig};

#[test]
fn a_refusal_names_the_need_and_leaves_nothing_to_join() {
    on_cold_board(0, || {
        let refusal = |plan: &[Need<'_>]| {
            let refusal = init_with(&[PoolConfig::new("pool", 2, 16)], plan).err().unwrap();
            assert_eq!(join().err(), Some(Error::Incompatible));
            refusal.to_string()
        };
        assert_eq!(
            refusal(&["a", "b", "c"].map(Need::queue)),
            "`c` needs a queue, and none is left"
        );
        assert_eq!(
            refusal(&[Need::interrupt("a")]),
            "`a` needs an interrupt line, and none is left"
        );
        assert_eq!(
            refusal(&[Need::region("a", 20), Need::region("b", 9)]),
            "`b` needs 16 bytes, and 8 are left"
        );
        assert_eq!(refusal(&[Need::semaphore("a"); 2]), "`a` is refused: the name is taken");
        assert_eq!(
            refusal(&["a", "b", "c", "d"].map(Need::semaphore)),
            "`d` does not fit in Shared's GRANTS"
        );
    });
}

#[test]
fn regions_overlap_neither_each_other_nor_the_pools() {
    on_cold_board(0, || {
        let plan = [Need::region("a", 4), Need::region("b", 24)];
        let runtime = init_with(&[PoolConfig::new("pool", 2, 16)], &plan).unwrap();
        let mut buffers = [(); 2].map(|()| runtime.pool("pool").unwrap().alloc(16).unwrap());
        buffers.iter_mut().for_each(|buffer| buffer.fill(0xff));
        let [a, b] = ["a", "b"].map(|name| runtime.region(name).unwrap());
        assert_eq!([a.len(), b.len()], [2, 6]);
        // Each word is still zero when it is first written.
        assert!(a.iter().chain(b).all(|word| word.swap(1, Relaxed) == 0));
        assert!(buffers.iter().all(|buffer| **buffer == [0xff; 16]));
    });
}
