//! Carries out the commands that it reads from its console, and prints each with its result. Its
//! server is the main core if that has a service called `io`, and else the host.
//!
//! | Command | Does |
//! |---|---|
//! | `copy FROM TO` | Copies a file |
//! | `show PATH OFFSET` | Prints up to 16 bytes from there, or from that far before the end |
//! | `create\|append\|update PATH TEXT` | Opens a file that way, and writes |
//! | `poke PATH OFFSET` | Writes a `!` there |
//! | `hoard PATH` | Opens it until that fails, and closes none |
//! | `exit CODE` | Exits without dropping anything. The end of the input is a tidy exit with 0. |
//! | `panic`, `fault`, `fault-in-interrupt`, `sleep` | Never comes back |
#![no_std]
#![no_main]
#![allow(unsafe_code)]

use core::fmt::Write;
use core::time::Duration;

use an521::ipc::{An521, Runtime};
use ipcscope_runtime::io::{self, Error, Failure, Mode, Origin};

type Client = io::Client<An521>;

ipcscope_agent::agent!(static AGENT: ipcscope_agent::Agent<1, { 256 * 1024 }, 64>);

/// Outlasts any pause of a busy host.
const PATIENCE: Duration = Duration::from_secs(600);

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start(&AGENT, "shell");
    // SAFETY: only a runtime that is set up can launch this.
    converse(unsafe { an521::ipc::join() }).unwrap();
    an521::exit(0)
}

fn converse(runtime: Runtime) -> Result<(), Error> {
    let client = match runtime.find("io") {
        Ok(_) => Client::of_core(runtime, "io", "io", PATIENCE)?,
        Err(_) => Client::of_host(runtime, "host", "io", PATIENCE)?,
    };
    _ = writeln!(client.console(), "ready");
    let mut line = [0; 200];
    while let len @ 1.. = client.read_line(&mut line, Duration::MAX)? {
        let command = str::from_utf8(&line[..len]).unwrap_or_default().trim_end();
        let mut shown = [0; 16];
        _ = match carry_out(&client, command, &mut shown) {
            Ok(result) => writeln!(client.console(), "{command}: {result}"),
            Err(error) => writeln!(client.errors(), "{command}: {error}"),
        };
    }
    Ok(())
}

fn carry_out<'a>(client: &Client, command: &str, shown: &'a mut [u8]) -> Result<&'a str, Error> {
    let mut words = command.split(' ');
    let [verb, first, second] = [(); 3].map(|()| words.next().unwrap_or_default());
    let number = |word: &str| word.parse::<i32>().map_err(|_| Failure::Invalid);
    match verb {
        "copy" => copy(client, first, second)?,
        "show" => {
            let (mut file, offset) = (client.open(first, Mode::Read)?, number(second)?);
            file.seek(if offset < 0 { Origin::End } else { Origin::Start }, offset)?;
            let len = file.fill(shown)?;
            return Ok(str::from_utf8(&shown[..len]).unwrap_or("no text"));
        }
        "create" => client.open(first, Mode::Create)?.write_all(second.as_bytes())?,
        "append" => client.open(first, Mode::Append)?.write_all(second.as_bytes())?,
        "update" => client.open(first, Mode::Update)?.write_all(second.as_bytes())?,
        "poke" => {
            let mut file = client.open(first, Mode::Update)?;
            file.seek(Origin::Current, number(second)?)?;
            file.write_all(b"!")?;
        }
        "hoard" => loop {
            core::mem::forget(client.open(first, Mode::Read)?);
        },
        "exit" => an521::exit(number(first)?),
        "panic" => panic!("as told"),
        "fault" => cortex_m::asm::udf(),
        "fault-in-interrupt" => {
            an521::metronome::start("doomed", Duration::from_millis(1), || cortex_m::asm::udf());
            an521::time::sleep_forever()
        }
        "sleep" => an521::time::sleep_forever(),
        _ => return Ok("no such command"),
    }
    Ok("done")
}

fn copy(client: &Client, from: &str, to: &str) -> Result<(), Error> {
    let (mut from, mut to) = (client.open(from, Mode::Read)?, client.open(to, Mode::Create)?);
    let mut block = [0; 1000];
    while let len @ 1.. = from.fill(&mut block)? {
        to.write_all(&block[..len])?;
    }
    to.close()
}
