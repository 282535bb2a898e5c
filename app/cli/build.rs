//! Gives the main thread on Windows the 8 MiB of stack that it has on Linux and macOS, so that the
//! limits on nesting hold there too.

fn main() {
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.contains("-windows-") {
        let option = if target.ends_with("-msvc") { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={option}{}", 8 << 20);
    }
    println!("cargo::rerun-if-changed=build.rs");
}
