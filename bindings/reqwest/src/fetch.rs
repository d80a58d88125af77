//! The loop of one fetch. It ends only between two steps, so the gate hears of every request.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use mannerly_session::{Action, Blocking, Call, Session, unblock};
use mannerly_std::{End, Received};
use tokio::sync::oneshot::Sender;
use tokio::time::{sleep, timeout};

use crate::{Error, Request, Response, exchange};

/// How long an answer may still take once its caller has gone.
const GRACE: Duration = Duration::from_secs(2);

type Shared = Arc<Blocking<Session>>;

pub async fn fetch<T>(session: Shared, request: Request, caller: &mut Sender<T>) -> Result<Response, Error> {
    let shared = session.clone();
    let mut call = unblock(move || shared.start(request).map(Blocking::new)).await?;
    while !caller.is_closed() {
        let (action, response);
        (call, action) = step(&session, call, Session::next).await?;
        let (mut exchange, headers) = match action {
            Action::Send(exchange, headers) => (exchange, headers),
            Action::Wait(wait) => {
                let _ = timeout(wait, caller.closed()).await;
                continue;
            }
        };
        // A request that was permitted has been charged and has its receipt, so it is sent in any case.
        let mut received = Received::default();
        let sent = exchange::send(session.client(), &mut exchange, headers, &mut received);
        let given_up = async {
            caller.closed().await;
            sleep(GRACE).await;
            End::Cancelled
        };
        let answer = (Ok(first(sent, given_up).await), received);
        (call, response) =
            step(&session, call, |session, call| session.finish(call, exchange, answer)).await?;
        if let Some(response) = response {
            return Ok(response);
        }
    }
    Err(Error::Closed)
}

/// Lends the call to a blocking thread.
async fn step<T: Send + 'static>(
    session: &Shared,
    mut call: Blocking<Call>,
    work: impl FnOnce(&Session, &mut Call) -> Result<T, Error> + Send + 'static,
) -> Result<(Blocking<Call>, T), Error> {
    let session = session.clone();
    unblock(move || work(&session, &mut call).map(|result| (call, result))).await
}

/// The result of whichever is ready first.
async fn first<T>(one: impl Future<Output = T>, other: impl Future<Output = T>) -> T {
    let (mut one, mut other) = (pin!(one), pin!(other));
    poll_fn(|context| match one.as_mut().poll(context) {
        Poll::Pending => other.as_mut().poll(context),
        ready => ready,
    })
    .await
}
