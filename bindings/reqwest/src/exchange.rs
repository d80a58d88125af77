//! Sends one permitted request, with every default of reqwest that would break a promise turned off.

use std::error::Error;

use mannerly_core::Flow;
use mannerly_std::{Client, End, Exchange, Received};
use reqwest::{Request, Url, redirect, retry};

use crate::body::Decoder;

/// As in the blocking client.
const HEAD_BYTES: usize = 64 * 1024;

pub async fn send(
    client: &Client,
    exchange: &mut Exchange,
    headers: Vec<(&'static str, String)>,
    received: &mut Received,
) -> End {
    let (http, request) = match prepare(client, exchange, headers) {
        Ok(prepared) => prepared,
        Err(error) => return End::NotSent(describe(&*error)),
    };
    let mut response = match http.execute(request).await {
        Ok(response) => response,
        Err(error) if error.is_connect() => return End::NoConnection(describe(&error)),
        Err(error) => return End::Broken(describe(&error)),
    };
    let status = response.status().as_u16();
    let headers = || response.headers().iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
    if headers().map(|(name, value)| name.len() + value.len()).sum::<usize>() > HEAD_BYTES {
        return End::Broken("the response's head is too large".into());
    }
    received.set_head(status, headers());
    if client.keeper().head(exchange, status, headers()) == Flow::Stop {
        return End::Complete;
    }
    let Some(decoder) = Decoder::new(response.headers()) else { return End::Undecodable };
    decoder
        .read(&mut response, exchange, received)
        .await
        .map_or_else(|error| End::Broken(describe(&*error)), |()| End::Complete)
}

fn prepare(
    client: &Client,
    exchange: &Exchange,
    headers: Vec<(&'static str, String)>,
) -> Result<(reqwest::Client, Request), Box<dyn Error>> {
    let url = Url::parse(exchange.url())?;
    // Each request has a client of its own, which pins the address and has no old connection to retry on.
    // Another crate in the program may have turned on reqwest's features for decoding or HTTP/2.
    let http = reqwest::Client::builder()
        .resolve(url.host_str().unwrap_or_default(), (exchange.address(), 0).into())
        .tls_backend_preconfigured(client.tls().clone())
        .user_agent(client.keeper().policy_file().policy().user_agent())
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .no_proxy()
        .no_gzip()
        .no_deflate()
        .no_brotli()
        .no_zstd()
        .http1_only()
        .connect_timeout(exchange.send_within())
        .timeout(exchange.time_left())
        .build()?;
    let request = http.get(url).header("Accept-Encoding", "gzip").header("Connection", "close");
    let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
    // The runtime may have been too busy to come here in time.
    if exchange.send_within().is_zero() {
        return Err("the time to send it has passed".into());
    }
    Ok((http, request.build()?))
}

/// The innermost cause, because reqwest's own message only names the URL.
fn describe(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), describe)
}
