//! The same traps under gdb, which runs an emulator of its own over a pipe.

use std::process::{Command, Stdio};

use ipcscope_model::stack::Row;

use super::{OPTIMISED, UNOPTIMISED, run};
use crate::support::success;

const QEMU: &str = "qemu-system-arm -M mps2-an521 -nodefaults -display none -S -gdb stdio";
const EXCEPTION: &str = "<signal handler called>";

/// Debian's name for a gdb that knows Arm. Elsewhere the plain one does.
fn gdb() -> Command {
    let is_installed = Command::new("gdb-multiarch").arg("--version").output().is_ok();
    Command::new(if is_installed { "gdb-multiarch" } else { "gdb" })
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

/// Each frame's file and line, from the handler's caller on.
fn gdbs_backtrace(elf: &str, order: &str, handler: &str) -> Vec<String> {
    let order = u16::from_le_bytes(order.as_bytes().try_into().unwrap());
    let commands = [
        "set language c".into(),
        "set backtrace past-main on".into(),
        "set print frame-arguments none".into(),
        format!("target remote | exec {QEMU} -kernel '{elf}'"),
        "tbreak *main".into(),
        "continue".into(),
        format!("set {{short}} &ORDER = {order}"),
        format!("break {handler}"),
        "continue".into(),
        "backtrace".into(),
        "kill".into(),
        // The last command gives the exit status, and QEMU may end before it answers `kill`.
        "echo".into(),
    ];
    let commands = commands.iter().flat_map(|command: &String| ["-ex", command]);
    let (output, _) =
        success(gdb().args(["-batch", "-nx", elf]).args(commands).stdin(Stdio::null()));
    let frames = output.lines().filter(|line| line.starts_with('#')).skip(1);
    let place = |line: &str| match line.rsplit_once(" at ") {
        Some((_, place)) => file_name(place).to_owned(),
        None if line.contains(EXCEPTION) => EXCEPTION.into(),
        None => "no line".into(),
    };
    frames.map(place).collect()
}

#[test]
fn backtraces_agree_with_gdbs_frame_for_frame() {
    for elf in [&*OPTIMISED, &*UNOPTIMISED] {
        for order in ["w-", "wi", "l-", "pi"] {
            let (trap, _) = run(elf, order);
            let place = |row: &Row| match row {
                Row::Frame(frame) if frame.line == 0 => "no line".into(),
                Row::Frame(frame) => format!("{}:{}", file_name(&frame.file), frame.line),
                _ => EXCEPTION.into(),
            };
            let ours: Vec<_> = trap.backtrace.unwrap().rows.iter().map(place).collect();
            let is_panic = trap.cause.starts_with("panic");
            let handler = if is_panic { "an521::trap::panic" } else { "*HardFault" };
            assert_eq!(ours, gdbs_backtrace(elf, order, handler), "{order} in {elf}");
        }
    }
}
