//! How to put the gate inside a fetcher of your own.
//!
//! With threads and blocking calls, the `mannerly-std` client does all of this for you. Drive the
//! [`Gate`] yourself when you already have an HTTP client, an async runtime or no operating system.
//!
//! # The calling order
//!
//! Make a [`Fetch`] for each URL. Call [`Gate::step`] and do what the [`Step`] says, until it is `Done`.
//!
//! | Step | What you do |
//! |---|---|
//! | `Load` | Read the site's saved record, and give it to [`Gate::load`]. |
//! | `Resolve` | Look the host up, and give all its addresses to [`Gate::resolved`]. |
//! | `Save` | Write each [`Gate::poll_save`] record, and confirm it with [`Gate::saved`]. |
//! | `Sleep` | Sleep until the given time, or do other work. |
//! | `Send` | Store [`Permit::history`], and send one request for [`Fetch::request_url`]. |
//! | `Done` | Use the last body only if the [`Outcome`] is `Usable`. |
//!
//! For each request, call [`Gate::head`] when the response's head is in, then [`Permit::wire`] and
//! [`Permit::body`] for each piece, then [`Gate::report`]. The fetch deals with robots.txt, redirects,
//! retries and dead addresses. When all URLs are done, call [`Gate::end_runs`] and save.
//!
//! [`Gate::ask`] and [`Gate::finish`] decide a single request, and leave all of that to their caller.
//!
//! A permit borrows nothing, so tasks can share a gate behind a mutex that is never held while they
//! wait. Read the clock after taking the lock, because time must not go backwards.
//!
//! # What the gate cannot do for you
//!
//! - **One permit, one request.** Context off your client's redirects and retries, also the silent retry
//!   on a pooled connection that was closed.
//! - **Say whether the request left.** End with [`Ending::NoConnection`] or [`Ending::NotSent`] only if no
//!   byte of it was written. The shop is then not blamed, and the request is made again.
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
//! use mannerly_core::fetch::{Failure, Fetch, FixedLink, Known, Step};
//! use mannerly_core::policy::Terms;
//! use mannerly_core::robots::Compiler;
//! use mannerly_core::store::FixedStore;
//! use mannerly_core::{Cause, Denial, Ending, Flow, Gate, Head, History, Now};
//! use mannerly_core::{Outcome, Permit, Policy, RECORD_BYTES};
//!
//! type Link = FixedLink<'static, 256>;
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
//!     fn fetch(&mut self, site: &'static str, url: &str) -> Result<Outcome, Failure> {
//!         let mut link = Link::default();
//!         link.set(None, url.as_bytes()).ok_or(Denial::BadUrl)?;
//!         link.site = site;
//!         let mut fetch = Fetch::new(link);
//!         loop {
//!             let (now, url) = (Now::new(self.clock_ms), fetch.wanted().as_str().to_owned());
//!             let history = self.histories.get(&url).copied().unwrap_or_default();
//!             match self.gate.step(now, &mut fetch, Known::new(history, false)) {
//!                 Step::Load(site) => {
//!                     let record = self.records.get(&*site).map(Vec::as_slice);
//!                     self.gate.load(now, &site, record, &Terms::default())?;
//!                 }
//!                 Step::Resolve => self.gate.resolved(now, &mut fetch, &[[127, 0, 0, 1].into()]),
//!                 Step::Save => self.save(),
//!                 Step::Sleep(wait) => self.clock_ms = wait.until_ms,
//!                 Step::Send(permit) => {
//!                     self.histories.extend(permit.history().map(|new| (url, new)));
//!                     self.send(&mut fetch, permit);
//!                 }
//!                 Step::Done(result) => return result,
//!             }
//!         }
//!     }
//!
//!     fn send(&mut self, fetch: &mut Fetch<Link>, mut permit: Permit) {
//!         let path = fetch.request_url(&permit).path();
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
//!         // The last argument is the answer's `Location`, if it has one.
//!         self.gate.report(now, fetch, permit, ending, None);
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
//! assert_eq!(fetch("/staff"), Err(Denial::Robots.into()));
//! assert_eq!(fetch("/members"), Err(Failure::Failed(Cause::Forbidden)));
//! assert!(matches!(fetch("/coffee"), Err(Failure::Denied(Denial::RunStopped(_)))));
//!
//! let log = &driver.server_log;
//! assert!(log.iter().map(|(_, path)| path).eq(["/robots.txt", "/tea", "/members"]));
//! assert!(log.windows(2).all(|pair| pair[1].0 - pair[0].0 >= 5000));
//! # Ok::<(), mannerly_core::policy::Error>(())
//! ```

#[cfg(doc)]
use crate::fetch::{Fetch, Step};
#[cfg(doc)]
use crate::{Ending, Flow, Gate, History, Outcome, Permit, Policy};
