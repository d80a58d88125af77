//! One request, from its permit to the end of its connection.

use std::fmt::Display;
use std::io::{Cursor, Write};

use mannerly_core::Flow;

use super::{Crawler, Tell};
use crate::MINUTE;
use crate::computer::now;
use crate::driver::{End, Request};
use crate::event::{Challenge, Close, Event, Reply, RetryAfter};
use crate::world::ROBOTS;

#[derive(Debug)]
pub(super) struct Exchange {
    request: Request,
    stage: Stage,
    reply: Reply,
    bytes: u64,
}

/// What happens next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    NoConnection,
    Arrival,
    Head,
    Body,
    End(Close),
}

impl Crawler<'_> {
    pub(super) fn resolve(&mut self, shop: usize, target: usize) {
        let site = &self.world.sites[target];
        let addresses = [site.dead_address.unwrap_or(site.address).into(), site.address.into()];
        let found = match site.dead_address {
            // Half of the names are still in a cache.
            _ if self.is_offline() && self.rng.bool() => &[][..],
            Some(_) => &addresses,
            None => &addresses[1..],
        };
        self.driver.resolved(shop, found);
    }

    /// Gives the time at which the request arrives, or connecting fails.
    pub(super) fn connect(&mut self, shop: usize, request: Request) -> u64 {
        let is_dead = request.address != self.world.sites[self.world.site_of(request.resource)].address;
        self.mishaps.dead_addresses += u32::from(is_dead);
        let stage = if is_dead || self.is_offline() { Stage::NoConnection } else { Stage::Arrival };
        let at_last_moment = match stage {
            Stage::NoConnection => self.rng.u8(..4) == 0,
            _ => self.world.sites[shop].faults > 0 && self.rng.u8(..100) == 0,
        };
        self.visits[shop].exchange = Some(Exchange { request, stage, reply: Reply::default(), bytes: 0 });
        if at_last_moment { request.send_by } else { now() + self.rng.u64(..30) }
    }

    /// Takes the exchange one stage on, and gives the time of the next unless that is now.
    pub(super) fn advance(&mut self, shop: usize, tell: &mut Tell<'_>) -> Option<u64> {
        let mut exchange = self.visits[shop].exchange.take()?;
        let Request { resource, is_conditional: conditional, deadline, .. } = exchange.request;
        let (stage, takes) = match exchange.stage {
            Stage::NoConnection => {
                self.driver.finish(
                    shop,
                    if self.blames_shops { End::Broken } else { End::NoConnection },
                    None,
                );
                return None;
            }
            Stage::Arrival => {
                self.visits[shop].has_asked_shop |= self.world.site_of(resource) == shop;
                tell(Event::Request { resource, conditional, user_agent: self.policy.user_agent() });
                exchange.reply = self.shops.reply(now(), resource, conditional);
                if self.world.sites[shop].faults > 0 && self.rng.u32(..2000) == 0 {
                    self.mishaps.lost_permits += 1;
                    self.driver.drop_fetch(shop, true);
                    tell(Event::Closed { resource, reply: &exchange.reply, bytes: 0, close: Close::Reset });
                    return Some(now() + self.rng.u64(..MINUTE));
                }
                (Stage::Head, exchange.reply.head_after)
            }
            Stage::Head => {
                tell(Event::Head { resource });
                match self.read_head(shop, &exchange.reply) {
                    Flow::Continue => (Stage::Body, exchange.reply.body_takes),
                    Flow::Stop => (Stage::End(Close::Cut), 0),
                }
            }
            Stage::Body => (Stage::End(self.read_body(shop, &mut exchange)), 0),
            Stage::End(close) => {
                let end = if close == Close::Failed { End::Broken } else { End::Complete };
                self.driver.finish(shop, end, exchange.reply.location);
                // An answer is in flight until what follows from it is on disk.
                let close = if self.has_died() { Close::Reset } else { close };
                tell(Event::Closed { resource, reply: &exchange.reply, bytes: exchange.bytes, close });
                return None;
            }
        };
        let at = now() + takes;
        exchange.stage = if at > deadline { Stage::End(Close::Failed) } else { stage };
        self.visits[shop].exchange = Some(exchange);
        Some(at.min(deadline)).filter(|at| *at > now())
    }

    pub(super) fn reset_connection(&mut self, shop: usize, tell: &mut Tell<'_>) {
        let has_arrived =
            |exchange: &Exchange| !matches!(exchange.stage, Stage::NoConnection | Stage::Arrival);
        if let Some(Exchange { request, reply, stage, .. }) =
            self.visits[shop].exchange.take().filter(has_arrived)
        {
            let bytes = if stage == Stage::Body { reply.size.min(request.byte_allowance) } else { 0 };
            tell(Event::Closed { resource: request.resource, reply: &reply, bytes, close: Close::Reset });
        }
    }

    fn read_head(&mut self, shop: usize, reply: &Reply) -> Flow {
        let mut texts = [[0; 80]; 3];
        let [retry_after, length, location] = &mut texts;
        let retry_after = reply.retry_after.map(|after| match after {
            RetryAfter::Seconds(seconds) => written(retry_after, &seconds),
            RetryAfter::Date(date) => {
                let date = jiff::Timestamp::from_millisecond(date as i64).expect("a near date");
                written(retry_after, &date.strftime("%a, %d %b %Y %T GMT"))
            }
        });
        let location = reply.location.map(|id| &self.world.resources[id]).map(|to| {
            written(location, &format_args!("https://{}{}", self.world.origins[to.origin].host, to.path))
        });
        let optional = [
            ("Retry-After", retry_after),
            ("Content-Length", reply.announces_size.then(|| written(length, &reply.size))),
            ("Location", location),
            ("cf-mitigated", (reply.challenge == Some(Challenge::Header)).then_some(b"challenge".as_slice())),
        ];
        let (mut headers, mut count) = ([("Content-Type", reply.content_type.as_bytes()); 5], 1);
        for header in optional.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            (headers[count], count) = (header, count + 1);
        }
        self.driver.head(shop, reply.status, &headers[..count])
    }

    /// A few bytes stand for the body; only its size on the wire is told in full.
    fn read_body(&mut self, shop: usize, exchange: &mut Exchange) -> Close {
        let body = match exchange.reply {
            Reply { challenge: Some(Challenge::Body), .. } => "<title>Just a moment...</title>",
            Reply { robots: Some(file), .. } => ROBOTS[file],
            Reply { size: 0, .. } => "",
            _ => "Kettle",
        };
        exchange.bytes = exchange.reply.size.min(exchange.request.byte_allowance + 1);
        match self.driver.body(shop, exchange.bytes, body) {
            Flow::Stop => Close::Cut,
            Flow::Continue if exchange.reply.breaks_off => Close::Failed,
            Flow::Continue => Close::Complete,
        }
    }
}

fn written<'a>(buffer: &'a mut [u8], value: &dyn Display) -> &'a [u8] {
    let mut text = Cursor::new(buffer);
    write!(text, "{value}").expect("a short value");
    let length = text.position() as usize;
    &text.into_inner()[..length]
}
