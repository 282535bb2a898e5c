//! Loading the DSP, and serving its one file.

use core::sync::atomic::Ordering::Relaxed;

use an521::ipc::{An521, Runtime};
use ipcscope_runtime::Error;
use ipcscope_runtime::io::{Failure, Files, Mode, Origin, Service};
use ipcscope_runtime::loader::Program;
use tour_shared::{DSP, board};

static TAPS: [u8; 4] = [3, 5, 5, 3];

/// Runs its self-test, and then starts it for good and serves it until it `is_up`.
pub fn start(runtime: Runtime, is_up: impl Fn() -> bool) -> Result<impl Sized, Error> {
    let mut service = Service::new(runtime, "io", "io", Rom)?;
    let mut launch = || -> Program<An521> {
        let program = runtime.launch(DSP, an521::image!("tour-dsp")).expect("core 1 is free");
        while !program.has_ended() && !is_up() {
            runtime.sleep_until(|| service.is_ready() || program.has_ended() || is_up());
            service.serve();
        }
        program
    };
    assert_eq!(launch().tear_down(), Ok(0), "the DSP's self-test");
    runtime.region("board")?[board::TESTED].store(1, Relaxed);
    Ok((launch(), service))
}

struct Rom;

impl Files for Rom {
    /// What is left to read.
    type File = &'static [u8];

    fn open(&mut self, path: &str, mode: Mode) -> Result<Self::File, Failure> {
        match (path, mode) {
            ("taps", Mode::Read) => Ok(&TAPS),
            ("taps", _) => Err(Failure::Denied),
            _ => Err(Failure::NotFound),
        }
    }

    fn read(&mut self, file: &mut Self::File, bytes: &mut [u8]) -> Result<usize, Failure> {
        let (read, rest) = file.split_at(bytes.len().min(file.len()));
        bytes[..read.len()].copy_from_slice(read);
        *file = rest;
        Ok(read.len())
    }

    fn write(&mut self, _: &mut Self::File, _: &[u8]) -> Result<usize, Failure> {
        Err(Failure::BadFile)
    }

    fn seek(&mut self, _: &mut Self::File, _: Origin, _: i32) -> Result<u32, Failure> {
        Err(Failure::Invalid)
    }
}
