//! The native half of the Python package. `python/mannerly/_native.pyi` documents it.

mod errand;
mod errors;
mod gate;
mod robots;
mod session;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::errand::{Errand, Exchange, Wait};
    #[pymodule_export]
    use crate::gate::Gate;
    #[pymodule_export]
    use crate::robots::Robots;
    #[pymodule_export]
    use crate::session::{Answer, Call, Session};

    #[pyo3::pyfunction]
    #[pyo3(signature = (text, /))]
    fn site_of(text: &str) -> Option<String> {
        mannerly_std::site_of(text)
    }
}
