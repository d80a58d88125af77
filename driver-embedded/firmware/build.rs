//! Names the linker scripts here, where RUSTFLAGS cannot override them.

fn main() {
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg=-Tdefmt.x");
    // See src/network/tls.rs.
    println!("cargo::rustc-link-arg=--wrap=mbedtls_ssl_handshake_server_step");
    println!("cargo::rustc-link-arg=--wrap=mbedtls_ssl_tls13_handshake_server_step");
    println!("cargo::rerun-if-changed=memory.x");
}
