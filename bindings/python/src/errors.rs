//! The driver's errors as the exceptions of `mannerly._errors`.

use mannerly_std::Error;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::{PyErr, import_exception};

import_exception!(mannerly._errors, Denied);
import_exception!(mannerly._errors, Failed);
import_exception!(mannerly._errors, NotYet);
import_exception!(mannerly._errors, PolicyError);

pub fn exception(error: Error) -> PyErr {
    let text = error.to_string();
    match error {
        Error::Denied(denial) => Denied::new_err((text, denial.name())),
        Error::Elsewhere => Denied::new_err((text, "elsewhere")),
        Error::NotYet { why, wait, .. } => NotYet::new_err((text, why.name(), wait.as_secs_f64())),
        Error::Failed { cause, status, .. } => Failed::new_err((text, cause.name(), status)),
        Error::Resolve(_) => Failed::new_err((text, "unresolved", None::<u16>)),
        Error::Setup(_) => PolicyError::new_err(text),
        _ => PyOSError::new_err(text),
    }
}

pub fn session_exception(error: mannerly_session::Error) -> PyErr {
    use mannerly_session::Error;

    let text = error.to_string();
    match error {
        Error::Denied { reason, retry_after, .. } => {
            Denied::new_err((text, reason, retry_after.map(|wait| wait.as_secs_f64())))
        }
        Error::Failed { reason, status, .. } => Failed::new_err((text, reason, status)),
        Error::Setup(_) => PolicyError::new_err(text),
        Error::Closed => PyValueError::new_err(text),
        _ => PyOSError::new_err(text),
    }
}
