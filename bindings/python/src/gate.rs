//! The keeper, on a data folder or a database. Whatever may touch the disk runs without the GIL.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use mannerly_core::policy::Conditional;
use mannerly_core::{Denial, Kind};
use mannerly_session::{KeptValidators, kind_of};
use mannerly_std::{Dns, Error, Fetch, Keeper, Options, PolicyFile, Validators, site_of};
use mannerly_store::Database;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::errand::Errand;
use crate::errors::{PolicyError, exception, session_exception};

#[pyclass(frozen, module = "mannerly")]
pub struct Gate {
    /// `None` once closed, which frees the data folder for another crawl.
    keeper: RwLock<Option<Keeper>>,
    /// The sites whose runs were begun.
    runs: Mutex<HashSet<String>>,
    pub dns: Dns,
    #[pyo3(get)]
    user_agent: String,
    validators: Mutex<Option<KeptValidators>>,
}

#[derive(FromPyObject)]
pub enum Addresses {
    One(IpAddr),
    Many(Vec<IpAddr>),
}

pub fn pinned((host, addresses): (String, Addresses)) -> impl Iterator<Item = (String, IpAddr)> {
    let addresses = match addresses {
        Addresses::One(address) => vec![address],
        Addresses::Many(addresses) => addresses,
    };
    addresses.into_iter().map(move |address| (host.clone(), address))
}

#[pymethods]
impl Gate {
    #[new]
    #[pyo3(signature = (
        policy, data = "mannerly-data".into(), *, database = None, allow_private = false,
        resolve = HashMap::new(), start_urls = Vec::new(), keeps_validators = false,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        py: Python<'_>,
        policy: PathBuf,
        data: PathBuf,
        database: Option<&str>,
        allow_private: bool,
        resolve: HashMap<String, Addresses>,
        start_urls: Vec<String>,
        keeps_validators: bool,
    ) -> PyResult<Self> {
        let mut file = PolicyFile::load(policy).map_err(|error| PolicyError::new_err(error.to_string()))?;
        for url in &start_urls {
            // A URL that cannot be listed is denied when it is asked about.
            let _ = file.add_url(url);
        }
        let sites = file.sites().filter_map(|site| file.terms(&site.name, 0).limits);
        let mut limits = sites.chain([file.policy().limits.clone()]);
        if !keeps_validators && limits.any(|set| set.conditional != Conditional::Optional) {
            let problem = "cannot enforce revisit.conditional: this fetcher does not keep each URL's ETag";
            return Err(PolicyError::new_err(problem));
        }
        drop(limits);

        let user_agent = file.policy().user_agent().to_owned();
        let mut options = Options::default();
        options.allow_private = allow_private;
        let (keeper, database) = py.detach(|| {
            let unusable = |error: mannerly_store::Error| PyOSError::new_err(error.to_string());
            let database =
                database.map_or_else(|| Database::open_folder(&data), Database::connect).map_err(unusable)?;
            options.journal = Some(database.journal(&file).map_err(unusable)?);
            Keeper::new(file, options).map(|keeper| (keeper, database)).map_err(exception)
        })?;
        Ok(Self {
            keeper: RwLock::new(Some(keeper)),
            runs: Mutex::default(),
            dns: Dns::new(&Vec::from_iter(resolve.into_iter().flat_map(pinned))),
            user_agent,
            validators: Mutex::new(Some(KeptValidators::new(database))),
        })
    }

    #[pyo3(signature = (
        url, *, kind = None, owner = None, depth = 0, redirects = 0, etag = None, last_modified = None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn errand(
        this: Py<Self>,
        url: &str,
        kind: Option<&str>,
        owner: Option<&str>,
        depth: u32,
        redirects: u32,
        etag: Option<String>,
        last_modified: Option<String>,
    ) -> PyResult<Errand> {
        let owner = site_of(owner.unwrap_or(url)).ok_or_else(|| exception(Denial::BadUrl.into()))?;
        let mut fetch = Fetch::new(url)
            .owner(&owner)
            .depth(depth.try_into().unwrap_or(u8::MAX))
            .redirects(redirects.try_into().unwrap_or(u8::MAX))
            .validators(Validators { etag, last_modified });
        if let Some(kind) = kind {
            let known = Kind::ALL.iter().find(|known| known.name() == kind);
            let unknown = || PyValueError::new_err(format!("{kind:?} is no kind of request"));
            fetch = fetch.kind(*known.ok_or_else(unknown)?);
        }
        let errand = this.get().with(|keeper| keeper.errand(fetch))?;
        Ok(Errand::new(this, owner, errand))
    }

    fn _kind_of(&self, url: &str) -> PyResult<Option<&'static str>> {
        self.with(|keeper| Ok(kind_of(keeper.policy_file(), url).map(Kind::name)))
    }

    fn _validators(&self, py: Python<'_>, url: &str) -> PyResult<(Option<String>, Option<String>)> {
        let get = |keeper: &Keeper| {
            Ok(locked(&self.validators).as_ref().map(|kept| kept.get(keeper.policy_file(), url)))
        };
        let found = py.detach(|| self.with(get))?.transpose().map_err(session_exception)?.unwrap_or_default();
        Ok((found.etag, found.last_modified))
    }

    fn _keep(
        &self,
        py: Python<'_>,
        url: &str,
        etag: Option<String>,
        last_modified: Option<String>,
    ) -> PyResult<()> {
        let keep = |keeper: &Keeper| {
            if let Some(kept) = &*locked(&self.validators) {
                kept.keep(keeper.policy_file(), url, Validators { etag, last_modified });
            }
            Ok(())
        };
        py.detach(|| self.with(keep))
    }

    #[pyo3(signature = (*, finished = true))]
    fn close(&self, py: Python<'_>, finished: bool) -> PyResult<()> {
        let closed = py.detach(|| {
            let Some(keeper) = self.keeper.write().unwrap_or_else(PoisonError::into_inner).take() else {
                return Ok(());
            };
            drop(locked(&self.validators).take());
            for site in locked(&self.runs).drain() {
                match if finished { keeper.end_run(&site) } else { Ok(()) } {
                    Ok(()) | Err(Error::Elsewhere) => keeper.leave(&site)?,
                    Err(error) => return Err(error),
                }
            }
            keeper.rest()
        });
        closed.map_err(exception)
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (kind, _error, _traceback, /))]
    fn __exit__(&self, kind: Bound<'_, PyAny>, _error: Py<PyAny>, _traceback: Py<PyAny>) -> PyResult<()> {
        self.close(kind.py(), kind.is_none())
    }
}

impl Gate {
    pub fn with<T>(&self, call: impl FnOnce(&Keeper) -> Result<T, Error>) -> PyResult<T> {
        let keeper = self.keeper.read().unwrap_or_else(PoisonError::into_inner);
        call(keeper.as_ref().ok_or_else(|| PyValueError::new_err("the gate is closed"))?).map_err(exception)
    }

    /// Begins at most one run per site, so that a run that was stopped stays stopped.
    pub fn begin_run(&self, keeper: &Keeper, site: &str) -> Result<(), Error> {
        let mut runs = locked(&self.runs);
        if !runs.contains(site) {
            keeper.begin_run(site)?;
            runs.insert(site.to_owned());
        }
        Ok(())
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
