//! How the servers answer.

use fastrand::Rng;
use mannerly_core::Kind;

use super::event::{Challenge, Reply, RetryAfter};
use super::world::{ROBOTS, World};
use super::{HOUR, SECOND};

#[derive(Debug, Clone, Copy)]
enum Fault {
    Status(u16),
    RetryIn(u16),
    RetryAt(u16),
    Challenge(u16, Challenge),
    SlowHead,
    StallsInHead,
    StallsInBody,
    BreaksOff,
    Redirect,
    Maze,
    Empty,
    WrongType,
    Oversized,
}

/// Each fault, with how many requests in a row it may last.
const FAULTS: [(Fault, u8); 26] = [
    (Fault::Status(401), 1),
    (Fault::Status(403), 1),
    (Fault::Status(404), 2),
    (Fault::Status(410), 1),
    (Fault::Status(429), 4),
    (Fault::Status(430), 1),
    (Fault::Status(500), 6),
    (Fault::Status(502), 2),
    (Fault::Status(503), 4),
    (Fault::RetryIn(429), 3),
    (Fault::RetryIn(503), 1),
    (Fault::RetryAt(429), 1),
    (Fault::Challenge(429, Challenge::Header), 1),
    (Fault::Challenge(200, Challenge::Body), 1),
    (Fault::SlowHead, 5),
    (Fault::StallsInHead, 4),
    (Fault::StallsInBody, 2),
    (Fault::BreaksOff, 4),
    (Fault::Redirect, 1),
    (Fault::Redirect, 3),
    (Fault::Redirect, 8),
    (Fault::Maze, 1),
    (Fault::Empty, 1),
    (Fault::WrongType, 1),
    (Fault::Oversized, 1),
    (Fault::Oversized, 3),
];

pub(super) struct Shops<'a> {
    world: &'a World,
    rng: Rng,
    /// Each site's fault, and for how many more requests.
    spells: Vec<(Fault, u8)>,
    /// Each origin's robots.txt, if it has one.
    robots: Vec<Option<usize>>,
}

impl<'a> Shops<'a> {
    pub fn new(world: &'a World, rng: Rng) -> Self {
        let spells = vec![(Fault::Empty, 0); world.sites.len()];
        Self { world, rng, spells, robots: vec![Some(0); world.origins.len()] }
    }

    pub fn reply(&mut self, now: u64, resource: usize, conditional: bool) -> Reply {
        let site = self.world.site_of(resource);
        let mut reply = self.usual_reply(resource, self.world.sites[site].faults > 0);
        let spell = &mut self.spells[site];
        if spell.1 == 0 && self.rng.u32(..1000) < self.world.sites[site].faults {
            let (fault, longest) = FAULTS[self.rng.usize(..FAULTS.len())];
            *spell = (fault, self.rng.u8(1..=longest));
        }
        if let (fault, left @ 1..) = *spell {
            spell.1 = left - 1;
            self.spoil(&mut reply, fault, now, resource);
        } else if conditional && reply.status == 200 && self.rng.bool() {
            (reply.status, reply.size) = (304, 0);
        }
        reply
    }

    fn usual_reply(&mut self, id: usize, is_fickle: bool) -> Reply {
        let resource = &self.world.resources[id];
        let mut reply = Reply {
            status: 200,
            content_type: match resource.kind {
                Kind::Page => "text/html",
                Kind::Data => "application/json",
                Kind::Document => "application/pdf",
                Kind::Image => "image/jpeg",
                _ => "application/xml",
            },
            size: self.rng.u64(5000..200_000),
            announces_size: self.rng.bool(),
            head_after: self.rng.u64(1..300),
            body_takes: self.rng.u64(..200),
            ..Reply::default()
        };
        if resource.is_robots() {
            let file = &mut self.robots[resource.origin];
            if is_fickle && self.rng.u8(..12) == 0 {
                *file = Some(self.rng.usize(..=ROBOTS.len())).filter(|file| *file < ROBOTS.len());
            }
            (reply.robots, reply.status) = (*file, if file.is_some() { 200 } else { 404 });
            reply.size = file.map_or(0, |file| ROBOTS[file].len() as u64);
            if is_fickle && self.rng.u8(..100) == 0 {
                reply.status = 500;
            }
        } else if (1..6).contains(&resource.hops) {
            (reply.status, reply.location) = (302, Some(id + 1));
        }
        reply
    }

    fn spoil(&mut self, reply: &mut Reply, fault: Fault, now: u64, id: usize) {
        let resource = &self.world.resources[id];
        let (size_cap, deadline) = resource.caps(&self.world.limits);
        match fault {
            Fault::Status(status) => reply.status = status,
            Fault::RetryIn(status) => {
                (reply.status, reply.retry_after) = (status, Some(RetryAfter::Seconds(self.rng.u64(..600))));
            }
            Fault::RetryAt(status) => {
                let date = (now + self.rng.u64(..20 * HOUR)) / SECOND * SECOND;
                (reply.status, reply.retry_after) = (status, Some(RetryAfter::Date(date)));
            }
            Fault::Challenge(status, challenge) => {
                (reply.status, reply.challenge) = (status, Some(challenge))
            }
            Fault::SlowHead => reply.head_after = self.rng.u64(SECOND..10 * SECOND),
            Fault::StallsInHead => reply.head_after = 2 * deadline,
            Fault::StallsInBody if reply.status == 200 => reply.body_takes = 2 * deadline,
            Fault::BreaksOff if reply.status == 200 => reply.breaks_off = true,
            Fault::Redirect => (reply.status, reply.location) = (301, Some(self.detour(id))),
            _ if resource.is_robots() || reply.status != 200 => {}
            Fault::Maze => {
                let maze = self.world.sites[resource.owner.expect("content has an owner")].maze;
                if self.may_lead_to(id, maze) {
                    (reply.status, reply.location) = (302, Some(maze));
                }
            }
            Fault::Empty => reply.size = 0,
            Fault::WrongType => (reply.content_type, reply.is_wrong_type) = ("video/mp4", true),
            Fault::Oversized => reply.size = 2 * size_cap,
            Fault::StallsInBody | Fault::BreaksOff => {}
        }
    }

    /// Where a redirect leads: often to a trap or another host, and sometimes in a circle.
    fn detour(&mut self, id: usize) -> usize {
        let resource = &self.world.resources[id];
        if resource.is_robots() {
            return self.world.origins[resource.origin].robots + 1;
        }
        let links = &self.world.sites[resource.owner.expect("content has an owner")].links;
        let link = links[self.rng.usize(links.len().saturating_sub(10)..links.len())];
        if self.may_lead_to(id, link) { link } else { id }
    }

    /// A redirect keeps the kind and depth of its first request, so the shops must agree with that.
    fn may_lead_to(&self, from: usize, to: usize) -> bool {
        let (from, to) = (&self.world.resources[from], &self.world.resources[to]);
        from.kind == to.kind && from.depth >= to.depth
    }
}
