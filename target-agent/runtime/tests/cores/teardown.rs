//! What is left of a program that ends without dropping anything.

use std::task::Poll;
use std::time::Duration;

use ipcscope_runtime::{Error, Need};

use crate::chip::{assert_nothing_leaked, boot, on, run_program, take_doorbell};
use crate::{JOBS, Spawned};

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

#[test]
fn a_programs_ports_close_and_wake_their_other_ends() {
    let (_turn, runtime) = boot(&[]);
    let serve = || runtime.serve_port("port").unwrap();
    let open = || runtime.open_port("port", Duration::ZERO).unwrap();
    for program_serves in [true, false] {
        let mut receiving = None;
        run_program(runtime, || {
            let (own, mut other) = match program_serves {
                true => (serve(), on(2, open)),
                false => {
                    let served = on(2, serve);
                    (open(), served)
                }
            };
            let receive = async move { other.receive_async().await };
            receiving = Some(on(2, || Spawned::waiting(receive)));
            own
        });
        on(2, || {
            take_doorbell(runtime);
            assert_eq!(receiving.unwrap().poll(), Poll::Ready(Err(Error::Closed)));
        });
    }
}
