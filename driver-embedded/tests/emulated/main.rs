//! ARM builds under QEMU, judged by the shops' logs. `.ci/arm` builds them and runs this.

mod firmware;
mod raspberry_pi;
