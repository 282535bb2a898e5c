//! Runs the program on QEMU's TriCore, and takes what a debugger would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::program::{CONTEXT_COUNT, CONTEXTS, HALT};
use crate::support::wait_for;

struct Qemu(Child);

impl Drop for Qemu {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The registers as QEMU prints them, and the contexts, once the program has reached `halt`.
pub fn run(elf: &[u8]) -> (String, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("app.elf"), elf).unwrap();
    let mut command = Command::new("qemu-system-tricore");
    command.args("-M KIT_AURIX_TC277_TRB -kernel app.elf -display none -qmp stdio".split(' '));
    command.current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut qemu = Qemu(command.spawn().expect("qemu-system-tricore is needed"));
    let mut input = qemu.0.stdin.take().unwrap();
    let mut output = BufReader::new(qemu.0.stdout.take().unwrap()).lines();
    let mut ask = |command: &str, arguments: Value| {
        writeln!(input, "{}", json!({"execute": command, "arguments": arguments})).unwrap();
        loop {
            let reply: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
            assert!(reply.get("error").is_none(), "{reply}");
            if let Some(result) = reply.get("return") {
                return result.clone();
            }
        }
    };
    ask("qmp_capabilities", json!({}));
    let registers = wait_for("the trap's handler", || {
        let text = ask("human-monitor-command", json!({"command-line": "info registers"}));
        text.as_str().filter(|text| text.contains(&format!("PC: {HALT:08x}"))).map(str::to_owned)
    });
    ask("pmemsave", json!({"val": CONTEXTS, "size": 64 * CONTEXT_COUNT, "filename": "contexts"}));
    (registers, std::fs::read(folder.path().join("contexts")).unwrap())
}
