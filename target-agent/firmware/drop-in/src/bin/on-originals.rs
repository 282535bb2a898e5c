//! The program on embassy-sync and heapless.
#![no_std]
#![no_main]

use embassy_sync as sync;
use heapless::spsc;

macro_rules! make {
    ($type:ident, $name:literal) => {
        $type::new()
    };
}

#[path = "../program.rs"]
mod program;
