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

#[test]
fn a_programs_queue_and_virtual_channels_are_reused_once_their_writers_go() {
    let (_turn, runtime) = boot(&[Need::queue("bus")]);
    for _ in 0..3 {
        let mut writer = None;
        run_program(runtime, || {
            let reader = runtime.create_queue("bus", 2).unwrap().create(JOBS).unwrap();
            let writer = writer.insert(on(0, || runtime.find("jobs")).unwrap());
            on(0, || writer.send(b"sorted")).unwrap();
            assert!(reader.is_ready());
            on(0, || writer.send(b"unsorted")).unwrap();
            reader
        });
        assert_nothing_leaked(runtime);
        assert_eq!(runtime.create_queue("bus", 2).err(), Some(Error::NoRoom));
        assert_eq!(writer.unwrap().send(b"late"), Err(Error::Deleted));
    }
}
