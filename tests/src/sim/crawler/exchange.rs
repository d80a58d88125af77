//! One request, from its permit to the end of its connection.

use std::fmt::Display;
use std::io::{Cursor, Write};

use mannerly_core::robots::Compiler;
use mannerly_core::{Ending, Flow, Head, Outcome, Permit};

use super::{Crawler, Tell};
use crate::sim::MINUTE;
use crate::sim::event::{Challenge, Close, Event, Reply, RetryAfter};
use crate::sim::world::ROBOTS;

#[derive(Debug)]
pub(super) struct Exchange {
    permit: Permit,
    resource: usize,
    stage: Stage,
    reply: Reply,
    bytes: u64,
}

/// What happens next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Arrival,
    Head,
    Body,
    End(Close),
}

impl Crawler<'_> {
    /// Gives the time at which the request arrives.
    pub(super) fn connect(&mut self, shop: usize, permit: Permit, resource: usize) -> u64 {
        if let Some(history) = permit.history() {
            self.disk.histories[resource] = history;
        }
        let at_last_moment = self.world.sites[shop].faults > 0 && self.rng.u8(..100) == 0;
        let arrival =
            if at_last_moment { self.booted_at + permit.send_by_ms() } else { self.now + self.rng.u64(..30) };
        let exchange =
            Exchange { permit, resource, stage: Stage::Arrival, reply: Reply::default(), bytes: 0 };
        self.visits[shop].exchange = Some(exchange);
        arrival
    }

    /// Takes the exchange one stage on, and gives the time of the next unless that is now.
    pub(super) fn advance(&mut self, shop: usize, tell: &mut Tell<'_>) -> Option<u64> {
        let mut exchange = self.visits[shop].exchange.take()?;
        let resource = exchange.resource;
        let (stage, takes) = match exchange.stage {
            Stage::Arrival => {
                let conditional = exchange.permit.is_conditional();
                tell(
                    self.now,
                    Event::Request { resource, conditional, user_agent: self.gate.policy().user_agent() },
                );
                exchange.reply = self.shops.reply(self.now, resource, conditional);
                if self.world.sites[shop].faults > 0 && self.rng.u32(..2000) == 0 {
                    self.mishaps.lost_permits += 1;
                    tell(
                        self.now,
                        Event::Closed { resource, reply: &exchange.reply, bytes: 0, close: Close::Reset },
                    );
                    return Some(self.now + self.rng.u64(..MINUTE));
                }
                (Stage::Head, exchange.reply.head_after)
            }
            Stage::Head => {
                tell(self.now, Event::Head { resource });
                match self.gate.head(self.clocks(), &mut exchange.permit, &head_of(&exchange.reply)) {
                    Flow::Continue => (Stage::Body, exchange.reply.body_takes),
                    Flow::Stop => (Stage::End(Close::Cut), 0),
                }
            }
            Stage::Body => (Stage::End(exchange.read_body(self.clocks().monotonic_ms())), 0),
            Stage::End(close) => {
                self.finish(shop, exchange, close, tell);
                return None;
            }
        };
        let (at, deadline) = (self.now + takes, self.booted_at + exchange.permit.deadline_ms());
        exchange.stage = if at > deadline { Stage::End(Close::Failed) } else { stage };
        self.visits[shop].exchange = Some(exchange);
        Some(at.min(deadline)).filter(|at| *at > self.now)
    }

    fn finish(&mut self, shop: usize, exchange: Exchange, close: Close, tell: &mut Tell<'_>) {
        let Exchange { permit, resource, reply, bytes, .. } = exchange;
        let now = self.clocks();
        let outcome = match (close, reply.robots) {
            (Close::Failed, _) => self.gate.finish(now, permit, Ending::Broken),
            (_, None) => self.gate.finish(now, permit, Ending::Complete),
            (_, Some(file)) => {
                let (policy, mut buffer) = (self.gate.policy().clone(), [0; 256]);
                let mut compiler = Compiler::new(policy.agent(), &mut buffer);
                compiler.push(ROBOTS[file].as_bytes());
                self.gate.finish(now, permit, Ending::Robots(compiler.finish()))
            }
        };
        // An answer is in flight until what follows from it is on disk.
        let close = if self.save() { close } else { Close::Reset };
        tell(self.now, Event::Closed { resource, reply: &reply, bytes, close });

        let redirect = match outcome {
            Outcome::Redirect(hop) => reply.location.map(|location| (location, hop)),
            _ => None,
        };
        if self.world.resources[resource].is_robots() {
            self.visits[shop].robots_redirect = redirect;
        } else if redirect.is_some() {
            self.visits[shop].redirect = redirect;
        } else if self.life > 0 && !matches!(outcome, Outcome::Later(_)) {
            self.disk.validators[resource] |= outcome == Outcome::Usable;
            self.next_link(shop);
        }
    }

    pub(super) fn reset_connection(&mut self, shop: usize, tell: &mut Tell<'_>) {
        let exchange = self.visits[shop].exchange.take().filter(|exchange| exchange.stage != Stage::Arrival);
        if let Some(Exchange { resource, reply, stage, permit, .. }) = exchange {
            let bytes = if stage == Stage::Body { reply.size.min(permit.byte_allowance()) } else { 0 };
            tell(self.now, Event::Closed { resource, reply: &reply, bytes, close: Close::Reset });
        }
    }
}

impl Exchange {
    /// A few bytes stand for the body; only its size on the wire is told in full.
    fn read_body(&mut self, now: u64) -> Close {
        let body = match self.reply {
            Reply { challenge: Some(Challenge::Body), .. } => "<title>Just a moment...</title>",
            Reply { robots: Some(file), .. } => ROBOTS[file],
            Reply { size: 0, .. } => "",
            _ => "Kettle",
        };
        self.bytes = self.reply.size.min(self.permit.byte_allowance() + 1);
        if self.permit.wire(now, self.bytes as usize) == Flow::Stop
            || self.permit.body(body.as_bytes()) == Flow::Stop
        {
            Close::Cut
        } else if self.reply.breaks_off {
            Close::Failed
        } else {
            Close::Complete
        }
    }
}

fn head_of(reply: &Reply) -> Head {
    let mut head = Head::new(reply.status);
    head.header("Content-Type", reply.content_type.as_bytes());
    let mut header = |name, value: &dyn Display| {
        let mut text = Cursor::new([0; 32]);
        write!(text, "{value}").expect("a short value");
        head.header(name, &text.get_ref()[..text.position() as usize]);
    };
    match reply.retry_after {
        Some(RetryAfter::Seconds(seconds)) => header("Retry-After", &seconds),
        Some(RetryAfter::Date(date)) => {
            let date = jiff::Timestamp::from_millisecond(date as i64).expect("a near date");
            header("Retry-After", &date.strftime("%a, %d %b %Y %T GMT"));
        }
        None => {}
    }
    if reply.announces_size {
        header("Content-Length", &reply.size);
    }
    if reply.challenge == Some(Challenge::Header) {
        header("cf-mitigated", &"challenge");
    }
    head
}
