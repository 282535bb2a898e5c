//! The program on the adapters.
#![no_std]
#![no_main]

use ipcscope_embassy as sync;
use ipcscope_heapless::spsc;

macro_rules! make {
    ($type:ident, $name:literal) => {
        $type::named($name)
    };
}

#[path = "../program.rs"]
mod program;
