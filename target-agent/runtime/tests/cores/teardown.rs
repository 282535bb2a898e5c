//! What is left of a program that ends without dropping anything.

use ipcscope_runtime::{Error, Need};

use crate::JOBS;
use crate::chip::{assert_nothing_leaked, boot, on, run_program};

#[test]
fn a_programs_channel_is_deleted_and_its_room_reused() {
    let (_turn, runtime) = boot(&[Need::queue("jobs")]);
    for _ in 0..2 {
        run_program(runtime, || {
            let reader = runtime.create(JOBS).unwrap();
            on(0, || runtime.find("jobs")?.send(b"unread")).unwrap();
            (reader, runtime.find("jobs"))
        });
        assert_eq!(runtime.find("jobs").err(), Some(Error::NotFound));
        assert_nothing_leaked(runtime);
    }
}
