//! A probe-rs probe driver for boards emulated by QEMU.
