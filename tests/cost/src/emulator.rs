//! Running firmware under QEMU, which gives back what it wrote through semihosting.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::firmware::{Firmware, run};
use crate::script::{self, Action};

const QEMU: &str = "qemu-system-arm";
const PATIENCE: Duration = Duration::from_secs(60);

impl Firmware {
    /// Runs it with one nanosecond to an instruction, and with `script` loaded for the player.
    pub fn run(&self, script: &[Action]) -> Result<Vec<u8>> {
        self.emulate(script, &["-icount", "shift=0"], "output")
    }

    /// Runs it, and gives the address of each instruction that it executed.
    pub(crate) fn trace(&self, script: &[Action]) -> Result<Vec<u64>> {
        let help = String::from_utf8(run(Command::new(QEMU).arg("-help"))?)?;
        let mut options = vec!["-d", "exec,nochain", "-D", "log"];
        // QEMU 8.1 renamed this option.
        options.extend_from_slice(match help.contains("one-insn-per-tb") {
            true => &["-accel", "tcg,one-insn-per-tb=on"],
            false => &["-singlestep"],
        });
        let log = String::from_utf8(self.emulate(script, &options, "log")?)?;
        let address = |line: &str| u64::from_str_radix(line.split('/').nth(1)?, 16).ok();
        let executed = log.lines().filter(|line| line.starts_with("Trace"));
        executed
            .map(|line| address(line).with_context(|| format!("no address in {line}")))
            .collect()
    }

    /// Runs it to its exit, and reads the file `result`.
    fn emulate(&self, script: &[Action], options: &[&str], result: &str) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let file = |name| folder.path().join(name);
        fs::write(file("elf"), &self.elf)?;
        let mut qemu = Command::new(QEMU);
        qemu.current_dir(&folder).stdin(Stdio::null());
        qemu.stdout(File::create(file("output"))?).stderr(File::create(file("errors"))?);
        qemu.args(["-M", self.machine, "-nodefaults", "-display", "none", "-kernel", "elf"]);
        qemu.args(["-semihosting-config", "enable=on,target=native"]).args(options);
        if !script.is_empty() {
            fs::write(file("script"), bytemuck::cast_slice(script))?;
            let loader = format!("loader,file=script,force-raw=on,addr={}", script::ADDRESS);
            qemu.args(["-device", &loader]);
        }
        let mut qemu = qemu.spawn().with_context(|| format!("cannot run {QEMU}; install it"))?;
        let started = Instant::now();
        while qemu.try_wait()?.is_none() {
            if started.elapsed() > PATIENCE {
                qemu.kill()?;
                qemu.wait()?;
                bail!("the firmware did not finish");
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let errors = fs::read_to_string(file("errors"))?;
        ensure!(qemu.wait()?.success(), "the firmware failed: {errors}");
        Ok(fs::read(file(result))?)
    }
}
