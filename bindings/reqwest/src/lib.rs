//! A polite async HTTP client on reqwest and tokio. It keeps a policy's promises, with stops, budgets and
//! receipts in a data folder.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let client = mannerly_reqwest::Client::open("mannerly.toml").await?;
//! let page = client.get("https://shop.example/tea").await?;
//! println!("{}", page.text()?);
//! client.close().await?;
//! # Ok(()) }
//! ```
//!
//! The disk, the database and DNS are used on tokio's blocking threads, and a response's body is in memory.

mod body;
mod exchange;
mod fetch;

use std::sync::Arc;

use mannerly_session::{Blocking, Session, unblock};
pub use mannerly_session::{Config, Error, Kind, Request, Response};
use tokio::sync::oneshot;

/// A client that tasks can share by cloning it.
///
/// The first request to a site begins a run. [`close`](Self::close) ends the runs, so that the next client
/// waits until each site is due. After a mere drop, the next client resumes them.
#[derive(Clone)]
pub struct Client(Arc<Blocking<Session>>);

impl Client {
    /// Reads the policy, and takes the data folder or joins the database's fleet.
    pub async fn open(config: impl Into<Config>) -> Result<Self, Error> {
        let config = config.into();
        unblock(|| Ok(Self(Arc::new(Blocking::new(Session::open(config)?))))).await
    }

    /// Fetches a URL: reads robots.txt if need be, sleeps through the gaps, and follows redirects. Requests to
    /// one site are served in the order in which they came.
    ///
    /// An error status is a response. Under a policy that demands conditional requests, so is a 304 for a URL
    /// that has not changed since it was last given out.
    ///
    /// # Cancel safety
    ///
    /// The future may be dropped at any time, and then the gate is asked nothing more for it. A request that was
    /// already permitted gets two seconds to end, so that a refusal is still heard. It counts for the gap and the budget.
    pub async fn get(&self, request: impl Into<Request>) -> Result<Response, Error> {
        let request = request.into();
        let (url, turn) = (request.url().to_owned(), self.0.turn(request.url()).await);
        let ((mut caller, result), session) = (oneshot::channel(), self.0.clone());
        // A task of its own, which can still report to the gate after this future is dropped.
        tokio::spawn(async move {
            let result = fetch::fetch(session, request, &mut caller).await;
            let _ = caller.send((result, turn));
        });
        let (result, _turn) = result.await.map_err(|_| Error::Closed)?;
        result.inspect(|response| self.0.deliver(&url, response))
    }

    /// Says that the pass over every site is done, once the requests that are waiting have been served. Each
    /// site is then denied until its next run is due.
    pub async fn end_runs(&self) -> Result<(), Error> {
        self.clone().close().await
    }

    /// [Ends the runs](Self::end_runs), and frees the data folder if this is the last clone.
    pub async fn close(self) -> Result<(), Error> {
        for site in self.0.sites() {
            let (session, _turn) = (self.0.clone(), self.0.turn(&site).await);
            unblock(move || session.end_run(&site)).await?;
        }
        unblock(move || {
            drop(Arc::into_inner(self.0).map(Blocking::into_inner));
            Ok(())
        })
        .await
    }
}
