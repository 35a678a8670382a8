//! Gives the light engine a smaller stack, for the sake of its weight.

fn main() {
    // Constants lie after the stack. Below 1 MiB their addresses are a byte shorter, and there are thousands of them.
    if std::env::var_os("CARGO_FEATURE_LIGHT").is_some()
        && std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32")
    {
        println!("cargo::rustc-link-arg=-zstack-size={}", 512 << 10);
    }
}
