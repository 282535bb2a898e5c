//! Links with cortex-m-rt's script, and builds the program that core 0 can load.

fn main() {
    embed::programs(&["hello"]);
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-changed=build.rs");
}
