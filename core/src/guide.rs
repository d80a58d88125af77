//! How to put the gate inside a fetcher of your own.
//!
//! With threads and blocking calls, the `mannerly-std` client does all of this for you. Drive the
//! [`Gate`] yourself when you already have an HTTP client, an async runtime or no operating system.
//!
//! # The calling order
//!
//! Call [`Gate::ask`] and do what the [`Decision`] says, until the request is done or denied.
//!
//! | Decision | What you do |
//! |---|---|
//! | `Admit` | [`Gate::admit`] the site, its owner and its chain with their saved records; ask again. |
//! | `Resolve` | Look the host up; ask again with [`Request::address`]. |
//! | `Save` | Write each [`Gate::poll_save`] record, confirm it with [`Gate::saved`]; ask again. |
//! | `Wait` | Sleep until the given time, or do other work; ask again. |
//! | `Robots` | Send a request for [`Permit::path`], compiling the body as it comes; ask again. |
//! | `Go` | Store [`Permit::history`], and send the request. |
//! | `Deny` | Give the URL up. |
//!
//! For each permit, call [`Gate::head`] when the response's head is in, then [`Permit::wire`] and
//! [`Permit::body`] for each piece, then [`Gate::finish`], then save. Use the body only if the
//! [`Outcome`] says so. Before a clean exit, call [`Gate::rest`] and save.
//!
//! A permit borrows nothing, so tasks can share a gate behind a mutex that is never held while they
//! wait. Read the clock after taking the lock, because time must not go backwards.
//!
//! # What the gate cannot do for you
//!
//! - **One permit, one request.** Context off your client's redirects and retries, also the silent retry
//!   on a pooled connection that was closed. Ask about a redirect with [`Request::after`], and keep
//!   the first URL's site as its [`Request::owner`].
//! - **Dial [`Permit::address`].** A second lookup may give another address, whose block was not
//!   charged and which may be private.
//! - **Send the URL that you asked about.** Bring it into its normal form first, not afterwards.
//! - **Send GET or HEAD with [`Policy::user_agent`]**, and no cookies, logins or proxy.
//! - **Keep the times.** Write the request by [`Permit::send_by_ms`], close the connection by
//!   [`Permit::deadline_ms`], and stop reading at [`Flow::Stop`].
//! - **Name the site rightly.** It is the registrable domain by the public suffix list.
//!   [`Export::site_of`](crate::policy::Export::site_of) knows the sites of an exported policy.
//! - **Remember.** Hand back each site's record and each URL's [`History`]. Unless the policy's
//!   [`Conditional`](crate::policy::Conditional) is `Optional`, keep each URL's validators too.
//! - **Be the only one.** Two gates that crawl one site double its rate.
//!
//! # A whole driver
//!
//! Its clock, disk and server are made up, so that it runs anywhere.
//!
//! ```
//! use std::collections::HashMap;
//!
//! use mannerly_core::policy::Terms;
//! use mannerly_core::robots::Compiler;
//! use mannerly_core::store::FixedStore;
//! use mannerly_core::{Decision, Denial, Ending, Flow, Gate, Head, History, Now};
//! use mannerly_core::{Outcome, Permit, Policy, RECORD_BYTES, Request, Url};
//!
//! struct Driver {
//!     gate: Gate<FixedStore<4, 4, 4096>>,
//!     clock_ms: u64,
//!     records: HashMap<String, Vec<u8>>,
//!     histories: HashMap<String, History>,
//!     server_log: Vec<(u64, String)>,
//! }
//!
//! impl Driver {
//!     fn fetch(&mut self, site: &str, text: &str) -> Result<Outcome, Denial> {
//!         let url = Url::parse(text).ok_or(Denial::BadUrl)?;
//!         let history = self.histories.get(text).copied().unwrap_or_default();
//!         let mut request = Request::new(site, url).history(history);
//!         loop {
//!             let now = Now::new(self.clock_ms);
//!             match self.gate.ask(now, &request) {
//!                 Decision::Admit => {
//!                     let record = self.records.get(site).map(Vec::as_slice);
//!                     self.gate.admit(now, site, record, &Terms::default())?;
//!                 }
//!                 Decision::Resolve => request = request.address([127, 0, 0, 1].into()),
//!                 Decision::Save => self.save(),
//!                 Decision::Wait(wait) => self.clock_ms = wait.until_ms,
//!                 Decision::Deny(denial) => return Err(denial),
//!                 Decision::Robots(permit) => _ = self.send(permit, &url),
//!                 Decision::Go(permit) => {
//!                     self.histories.extend(permit.history().map(|new| (text.to_owned(), new)));
//!                     return Ok(self.send(permit, &url));
//!                 }
//!             }
//!         }
//!     }
//!
//!     fn send(&mut self, mut permit: Permit, url: &Url<'_>) -> Outcome {
//!         let path = permit.path(url);
//!         self.server_log.push((self.clock_ms, path.to_owned()));
//!         let (status, body): (u16, &[u8]) = match path {
//!             "/robots.txt" => (200, b"User-agent: *\nDisallow: /staff\nCrawl-delay: 5"),
//!             "/tea" => (200, b"<h1>Tea</h1>"),
//!             _ => (403, b"Go away"),
//!         };
//!
//!         let now = Now::new(self.clock_ms);
//!         let (policy, mut buffer) = (self.gate.policy().clone(), [0; 1024]);
//!         let mut compiler = permit.is_robots().then(|| Compiler::new(policy.agent(), &mut buffer));
//!         let mut flow = self.gate.head(now, &mut permit, &Head::new(status));
//!         let mut pieces = body.chunks(16);
//!         while let (Flow::Continue, Some(piece)) = (flow, pieces.next()) {
//!             compiler.iter_mut().for_each(|compiler| compiler.push(piece));
//!             // Once either call has said `Stop`, both do.
//!             _ = permit.wire(self.clock_ms, piece.len());
//!             flow = permit.body(piece);
//!         }
//!         let ending = compiler.map_or(Ending::Complete, |compiler| Ending::Robots(compiler.finish()));
//!         let outcome = self.gate.finish(now, permit, ending);
//!         self.save();
//!         outcome
//!     }
//!
//!     fn save(&mut self) {
//!         let mut buffer = [0; RECORD_BYTES];
//!         while let Some(record) = self.gate.poll_save(Now::new(self.clock_ms), &mut buffer) {
//!             self.records.insert(record.site.to_owned(), record.bytes.to_vec());
//!             let ticket = record.ticket;
//!             self.gate.saved(ticket);
//!         }
//!     }
//! }
//!
//! let policy = Policy::new("TeaBot", "TeaBot/1.0 (+https://example.org/bot)")?;
//! let mut gate = Gate::new(Now::new(0), policy, FixedStore::new())?;
//! gate.danger_allow_private();
//! let (records, histories, server_log) = Default::default();
//! let mut driver = Driver { gate, clock_ms: 0, records, histories, server_log };
//! let mut fetch = |path| driver.fetch("shop.example", &format!("https://shop.example{path}"));
//!
//! assert_eq!(fetch("/tea"), Ok(Outcome::Usable));
//! assert_eq!(fetch("/staff"), Err(Denial::Robots));
//! assert!(matches!(fetch("/members"), Ok(Outcome::Failed(_))));
//! assert!(matches!(fetch("/coffee"), Err(Denial::RunStopped(_))));
//!
//! let log = &driver.server_log;
//! assert!(log.iter().map(|(_, path)| path).eq(["/robots.txt", "/tea", "/members"]));
//! assert!(log.windows(2).all(|pair| pair[1].0 - pair[0].0 >= 5000));
//! # Ok::<(), mannerly_core::policy::Error>(())
//! ```

#[cfg(doc)]
use crate::{Decision, Flow, Gate, History, Outcome, Permit, Policy, Request};
