//! The session under the httpx and requests adapters. Whatever may block runs without the GIL.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::Duration;

use mannerly_session::{Config, Error, Request, Response};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::session_exception;
use crate::gate::{Addresses, locked, pinned};

/// `None` once closed, which frees the data folder.
#[pyclass(frozen, module = "mannerly._native", name = "_Session")]
pub struct Session(RwLock<Option<mannerly_session::Session>>);

#[pymethods]
impl Session {
    #[new]
    #[pyo3(signature = (
        policy, *, data = "mannerly-data".into(), database = None, allow_private = false,
        resolve = HashMap::new(), ca_file = None, start_urls = Vec::new(), patience = 300.0,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        py: Python<'_>,
        policy: PathBuf,
        data: PathBuf,
        database: Option<&str>,
        allow_private: bool,
        resolve: HashMap<String, Addresses>,
        ca_file: Option<PathBuf>,
        start_urls: Vec<String>,
        patience: f64,
    ) -> PyResult<Self> {
        let patience = Duration::try_from_secs_f64(patience)
            .map_err(|_| PyValueError::new_err("patience must be a number of seconds"))?;
        let mut config = Config::new(policy).data(data).allow_private(allow_private).patience(patience);
        config = database.into_iter().fold(config, Config::database);
        config = ca_file.into_iter().fold(config, Config::ca_file);
        config = start_urls.iter().map(String::as_str).fold(config, Config::start_url);
        for (host, address) in resolve.into_iter().flat_map(pinned) {
            config = config.resolve(&host, address);
        }
        let session = py.detach(|| mannerly_session::Session::open(config)).map_err(session_exception)?;
        Ok(Self(RwLock::new(Some(session))))
    }

    fn start(
        this: Bound<'_, Self>,
        url: String,
        headers: Vec<(String, String)>,
        kind: Option<&str>,
        depth: u8,
    ) -> PyResult<Call> {
        let request = Request::new(&url).depth(depth);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = kind.into_iter().try_fold(request, Request::kind_named);
        let request = request.map_err(|error| PyValueError::new_err(error.to_string()))?;
        let session = this.get();
        let call = this.py().detach(|| session.with(|session| session.start(request)))?;
        Ok(Call { session: this.unbind(), url, inner: Mutex::new(call) })
    }

    fn end_runs(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.with(mannerly_session::Session::end_runs))
    }

    fn close(&self, py: Python<'_>, finished: bool) -> PyResult<()> {
        let closed = py.detach(|| {
            // The lock is free once the requests under way have given up.
            let _ = self.with(|session| {
                session.client().stop();
                Ok(())
            });
            let session = self.0.write().unwrap_or_else(PoisonError::into_inner).take();
            session.filter(|_| finished).map_or(Ok(()), mannerly_session::Session::close)
        });
        closed.map_err(session_exception)
    }
}

impl Session {
    fn with<T>(&self, call: impl FnOnce(&mannerly_session::Session) -> Result<T, Error>) -> PyResult<T> {
        let session = self.0.read().unwrap_or_else(PoisonError::into_inner);
        session.as_ref().ok_or(Error::Closed).and_then(call).map_err(session_exception)
    }
}

#[pyclass(frozen, module = "mannerly._native", name = "_Call")]
pub struct Call {
    session: Py<Session>,
    url: String,
    inner: Mutex<mannerly_session::Call>,
}

#[derive(IntoPyObject)]
enum Progress {
    Wait(f64),
    Done(Answer),
}

#[pymethods]
impl Call {
    fn advance(&self, py: Python<'_>) -> PyResult<Progress> {
        let session = self.session.get();
        match py.detach(|| session.with(|session| session.advance(&mut locked(&self.inner))))? {
            Continue(wait) => Ok(Progress::Wait(wait.as_secs_f64())),
            Break(response) => {
                let body = PyBytes::new(py, &py.detach(|| response.bytes())?).unbind();
                Ok(Progress::Done(Answer { response, body }))
            }
        }
    }

    fn deliver(&self, py: Python<'_>, answer: &Answer) -> PyResult<()> {
        py.detach(|| {
            self.session.get().with(|session| {
                session.deliver(&self.url, &answer.response);
                Ok(())
            })
        })
    }
}

#[pyclass(frozen, module = "mannerly._native", name = "_Answer")]
pub struct Answer {
    response: Response,
    #[pyo3(get)]
    body: Py<PyBytes>,
}

#[pymethods]
impl Answer {
    #[getter]
    fn url(&self) -> &str {
        self.response.url()
    }

    #[getter]
    fn status(&self) -> u16 {
        self.response.status()
    }

    #[getter]
    fn receipt(&self) -> u64 {
        self.response.receipt()
    }

    #[getter]
    fn headers(&self) -> Vec<(&str, &str)> {
        self.response.headers().collect()
    }
}
