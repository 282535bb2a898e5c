//! Links with cortex-m-rt's script.

fn main() {
    println!("cargo::rustc-link-arg-bin=gallery-sensor=--defsym=SECOND_IMAGE=1");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-changed=build.rs");
}
