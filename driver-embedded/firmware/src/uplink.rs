//! The MQTT session with the operator's broker, between two visits.
//!
//! The box proves itself with its password and the broker with its certificate, so a command comes from
//! someone whom the broker lets write to its topic. Commands are retained messages: they wait for a box
//! that is off or busy, and arrive before its next visit.

use embassy_time::{Duration, Instant, with_deadline, with_timeout};
use mannerly_core::Command;
use mannerly_core::policy::Broker;
use mannerly_embedded::AsyncStream;
use minimq::{
    Buffers, ConfigBuilder, Connection, Error, Op, PubError, Publication, QoS, Session, TopicFilter,
};

use crate::backoff::Backoff;
use crate::executor;
use crate::messages::{self, Message, Topic};
use crate::network::{Network, Stream};
use crate::shops::Shops;

const ANSWER_WITHIN: Duration = Duration::from_secs(20);
const KEEP_ALIVE_SECONDS: u16 = 240;
const NO_ANSWER: &str = "it did not answer";

pub struct Uplink {
    broker: Broker<'static>,
    backoff: Backoff,
    failures: usize,
    retry_at: Instant,
}

impl Uplink {
    pub fn new(broker: Broker<'static>) -> Self {
        Self { broker, backoff: Backoff::new(Duration::from_secs(2)), failures: 0, retry_at: Instant::MIN }
    }

    /// Takes commands and reports, and stays until a visit is due or until `latest`. If the broker is
    /// away, it says when to try again.
    pub async fn serve(
        &mut self,
        network: &mut Network,
        shops: &mut Shops,
        latest: Instant,
    ) -> Result<(), Instant> {
        if Instant::now() < self.retry_at {
            return Err(self.retry_at);
        }
        let result = match network.connect_broker(&self.broker, self.failures).await {
            Ok(mut stream) => {
                let result = self.talk(&mut stream, shops, latest).await;
                stream.close().await;
                result
            }
            Err(problem) => Err(problem),
        };
        result.map_err(|problem| {
            println!("broker: {problem}");
            (self.failures, self.retry_at) = (self.failures + 1, self.backoff.next_try());
            self.retry_at
        })
    }

    async fn talk(
        &mut self,
        stream: &mut Stream<'_>,
        shops: &mut Shops,
        latest: Instant,
    ) -> Result<(), &'static str> {
        let Broker { user, password, .. } = self.broker;
        let (mut received, mut to_send) = ([0; 512], [0; 1792]);
        let config = ConfigBuilder::new(Buffers::new(&mut received, &mut to_send))
            .keepalive_interval(KEEP_ALIVE_SECONDS)
            .client_id(user)
            .and_then(|config| config.auth(user, password.as_bytes()))
            .map_err(|_| "the account cannot be used")?;
        let mut session = Session::new(config);
        let connection = with_timeout(ANSWER_WITHIN, session.connect(stream)).await.map_err(|_| NO_ANSWER)?;
        let connection = connection.map_err(explain)?;
        let mut talk = Talk { connection, user, shops, unreported: u32::MAX, used_releases: 0 };
        talk.subscribe().await?;
        // The retained commands come before the answer to this.
        talk.publish(messages::topic(user, "health", &[]), Some(Message::health(talk.shops))).await?;
        loop {
            talk.report().await?;
            self.backoff.reset();
            let until = talk.shops.next_visit().map_or(latest, |(at, _)| at.min(latest));
            if !talk.receive(until).await? {
                let _ = with_timeout(ANSWER_WITHIN, talk.connection.disconnect()).await;
                return Ok(());
            }
        }
    }
}

struct Talk<'a, 'b, 's> {
    connection: Connection<'a, 'b, &'a mut Stream<'s>>,
    user: &'static str,
    shops: &'a mut Shops,
    /// A bit for each shop whose state is to be published.
    unreported: u32,
    /// A bit for each shop whose release is to be deleted, so that it cannot lift a hold of the same
    /// number after the flash was erased.
    used_releases: u32,
}

impl Talk<'_, '_, '_> {
    async fn subscribe(&mut self) -> Result<(), &'static str> {
        let topic = messages::topic(self.user, messages::COMMANDS, &[]);
        let sent =
            with_timeout(ANSWER_WITHIN, self.connection.subscribe(&[TopicFilter::new(&topic)], &[])).await;
        self.await_answer(sent.map_err(|_| NO_ANSWER)?.map_err(explain)?).await
    }

    /// Publishes until the broker has everything.
    async fn report(&mut self) -> Result<(), &'static str> {
        loop {
            let (change, count) = (self.shops.prices.next_change(), self.shops.list.len());
            let (topic, message) = if let Some(change) = &change {
                (messages::topic(self.user, "price", &[change.site, change.id]), Message::price(change))
            } else if let Some(shop) = take_first(&mut self.used_releases, count) {
                (messages::topic(self.user, messages::RELEASE, &[self.shops.list[shop].name]), None)
            } else if let Some(shop) = take_first(&mut self.unreported, count) {
                let message = Message::site(self.shops, shop);
                (messages::topic(self.user, "site", &[self.shops.list[shop].name]), Some(message))
            } else {
                return Ok(());
            };
            self.publish(topic, message).await?;
            if let Some(change) = change {
                self.shops.prices.reported(&change);
            }
        }
    }

    /// Retains a message, or with `None` deletes the retained one. Returns once the broker has accepted it.
    async fn publish(&mut self, topic: Topic, message: Option<Message>) -> Result<(), &'static str> {
        let payload = |buffer: &mut [u8]| {
            message.as_ref().map_or(Ok(0), |json| serde_json_core::to_slice(json, buffer))
        };
        let publication = Publication::new(&topic, payload).qos(QoS::AtLeastOnce).retain();
        match with_timeout(ANSWER_WITHIN, self.connection.publish(publication))
            .await
            .map_err(|_| NO_ANSWER)?
        {
            Ok(Some(sent)) => self.await_answer(sent).await,
            Err(PubError::Session(error)) => Err(explain(error)),
            _ => Err("a message could not be made"),
        }
    }

    async fn await_answer(&mut self, sent: Op) -> Result<(), &'static str> {
        let by = Instant::now() + ANSWER_WITHIN;
        while self.connection.is_pending(&sent) {
            self.receive(by).await?.then_some(()).ok_or(NO_ANSWER)?;
        }
        self.connection.is_complete(&sent).then_some(()).ok_or(NO_ANSWER)
    }

    /// Takes one packet, and carries it out if it is a command. False if the time is up.
    async fn receive(&mut self, until: Instant) -> Result<bool, &'static str> {
        executor::expect_progress_by(until);
        if until <= Instant::now() {
            return Ok(false);
        }
        let Ok(packet) = with_deadline(until, self.connection.poll()).await else { return Ok(false) };
        let Some(message) = packet.map_err(explain)?.filter(|message| !message.payload().is_empty()) else {
            return Ok(true);
        };
        let Some((shop, command)) =
            messages::command(self.user, self.shops, message.topic(), message.payload())
        else {
            println!(
                "broker: the command on {} is not understood",
                message.topic().as_bytes().escape_ascii()
            );
            return Ok(true);
        };
        let name = self.shops.list[shop].name;
        let has_changed = self.shops.command(shop, command).unwrap_or_else(|error| {
            println!("{name}: {command:?} failed: {error}");
            false
        });
        if let Command::Release(_) = command {
            self.used_releases |= 1 << shop;
        }
        if has_changed {
            println!("{name}: carried out {command:?}");
            // A chain's release also frees its sites.
            self.unreported = u32::MAX;
        }
        Ok(true)
    }
}

/// Clears the lowest bit that is set, if it is among the first `count`.
fn take_first(bits: &mut u32, count: usize) -> Option<usize> {
    let first = Some(bits.trailing_zeros() as usize).filter(|first| *first < count)?;
    *bits &= !(1 << first);
    Some(first)
}

fn explain<E>(error: Error<E>) -> &'static str {
    match error {
        Error::Peer(minimq::PeerError::Rejected(_)) => "it refused the account or a topic",
        Error::Peer(_) => "its answer cannot be used",
        _ => "the connection was lost",
    }
}
