//! One fetch, and each request that it takes.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use mannerly_core::{Delay, Denial, Flow, Outcome};
use mannerly_std::{End, Error, Keeper, Next};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::{Denied, exception};
use crate::gate::{Gate, locked};

#[pyclass(frozen, module = "mannerly")]
pub struct Errand {
    gate: Py<Gate>,
    owner: String,
    inner: Mutex<mannerly_std::Errand>,
}

#[pyclass(frozen, get_all, module = "mannerly")]
pub struct Wait {
    seconds: f64,
    reason: &'static str,
}

#[derive(IntoPyObject)]
#[expect(clippy::large_enum_variant, reason = "it is converted at once")]
enum Step {
    Wait(Wait),
    Send(Exchange),
}

#[pymethods]
impl Errand {
    #[getter]
    fn url(&self, py: Python<'_>) -> String {
        py.detach(|| locked(&self.inner).url().to_owned())
    }

    fn ask(this: Bound<'_, Self>) -> PyResult<Step> {
        let errand = this.get();
        let gate = errand.gate.get();
        loop {
            match this.py().detach(|| {
                gate.with(|keeper| Ok(errand.next(keeper).map_err(|error| errand.explain(keeper, error))))
            })?? {
                Next::Resolve => this.py().detach(|| {
                    let mut inner = locked(&errand.inner);
                    let addresses = gate.dns.addresses(inner.host());
                    inner.set_addresses(addresses);
                }),
                Next::Wait(wait, why) => {
                    return Ok(Step::Wait(Wait { seconds: wait.as_secs_f64(), reason: why.name() }));
                }
                Next::Send(exchange) => return Ok(Step::Send(Exchange::new(this.unbind(), exchange))),
            }
        }
    }
}

impl Errand {
    pub fn new(gate: Py<Gate>, owner: String, inner: mannerly_std::Errand) -> Self {
        Self { gate, owner, inner: Mutex::new(inner) }
    }

    fn explain(&self, keeper: &Keeper, error: Error) -> PyErr {
        let Error::Denied(denial) = error else { return exception(error) };
        let wait = keeper.retry_after(&locked(&self.inner), denial);
        Denied::new_err((denial.to_string(), denial.name(), wait.map(|wait| wait.as_secs_f64())))
    }

    fn next(&self, keeper: &Keeper) -> Result<Next, Error> {
        match self.gate.get().begin_run(keeper, &self.owner) {
            // The step says whether a pause is worth sleeping through.
            Ok(()) | Err(Error::NotYet { why: Delay::Paused(_), .. }) => {}
            Err(error) => return Err(error),
        }
        match keeper.step(&mut locked(&self.inner)) {
            Err(Error::Failed { is_robots: true, .. }) => Err(Denial::RobotsUnreadable.into()),
            next => next,
        }
    }
}

#[pyclass(module = "mannerly")]
pub struct Exchange {
    errand: Py<Errand>,
    /// `None` once finished.
    inner: Option<mannerly_std::Exchange>,
    status: u16,
    #[pyo3(get)]
    url: String,
    #[pyo3(get)]
    address: String,
    #[pyo3(get)]
    is_robots: bool,
    #[pyo3(get)]
    is_conditional: bool,
}

#[pymethods]
impl Exchange {
    #[getter]
    fn send_within(&self) -> f64 {
        self.inner.as_ref().map_or(Duration::ZERO, |inner| inner.send_within()).as_secs_f64()
    }

    #[getter]
    fn time_left(&self) -> f64 {
        self.inner.as_ref().map_or(Duration::ZERO, |inner| inner.time_left()).as_secs_f64()
    }

    #[pyo3(signature = (method = "GET", /))]
    fn signature(&self, method: &str) -> PyResult<HashMap<&'static str, String>> {
        let (gate, inner) = (self.errand.get().gate.get(), self.inner.as_ref().ok_or_else(finished)?);
        gate.with(|keeper| Ok(keeper.signature(method, inner).into_iter().collect()))
    }

    #[pyo3(signature = (status, headers, /))]
    fn head(
        &mut self,
        py: Python<'_>,
        status: u16,
        headers: Vec<(PyBackedBytes, PyBackedBytes)>,
    ) -> PyResult<bool> {
        let (gate, inner) = (self.errand.get().gate.get(), self.inner.as_mut().ok_or_else(finished)?);
        self.status = status;
        let headers = headers.iter().filter_map(|(name, value)| Some((str::from_utf8(name).ok()?, &**value)));
        py.detach(|| gate.with(|keeper| Ok(keeper.head(inner, status, headers) == Flow::Continue)))
    }

    #[pyo3(signature = (length, /))]
    fn wire(&mut self, length: usize) -> PyResult<bool> {
        Ok(self.inner.as_mut().ok_or_else(finished)?.wire(length) == Flow::Continue)
    }

    #[pyo3(signature = (piece, /))]
    fn body(&mut self, piece: &[u8]) -> PyResult<bool> {
        Ok(self.inner.as_mut().ok_or_else(finished)?.body(piece) == Flow::Continue)
    }

    #[pyo3(signature = (*, error = None, cancelled = false, connected = true))]
    fn finish(
        &mut self,
        py: Python<'_>,
        error: Option<String>,
        cancelled: bool,
        connected: bool,
    ) -> PyResult<&'static str> {
        let (errand, inner) = (self.errand.get(), self.inner.take().ok_or_else(finished)?);
        let end = match error {
            _ if !connected => End::NoConnection(error.unwrap_or_default()),
            _ if cancelled => End::Cancelled,
            _ => error.map_or(End::Complete, End::Broken),
        };
        let finish = |keeper: &Keeper| keeper.finish(inner, &mut locked(&errand.inner), end);
        Ok(match py.detach(|| errand.gate.get().with(finish))? {
            Some(Outcome::Unchanged) => "unchanged",
            Some(Outcome::Gone) => "gone",
            Some(_) => "usable",
            None if !self.is_robots && (300..400).contains(&self.status) => "redirect",
            None => "again",
        })
    }
}

impl Exchange {
    fn new(errand: Py<Errand>, inner: mannerly_std::Exchange) -> Self {
        Self {
            errand,
            status: 0,
            url: inner.url().to_owned(),
            address: inner.address().to_string(),
            is_robots: inner.is_robots(),
            is_conditional: inner.is_conditional(),
            inner: Some(inner),
        }
    }
}

fn finished() -> PyErr {
    PyValueError::new_err("the exchange is finished")
}
