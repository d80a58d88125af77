//! Shop owners' messages and runs that were set aside, which wait for the operator's verdict.

use super::orders;
use crate::catalog::judging::end_case;
use crate::sql::{Result, Row, params};
use crate::{Database, Error};

const FIELDS: &str = "id, site, kind, url, text, received_at";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MessageKind {
    OptOut,
    Correction,
    Feed,
    /// The crawl's own report of differences that it holds back.
    Data,
}

impl MessageKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::OptOut => "opt_out",
            Self::Correction => "correction",
            Self::Feed => "feed",
            Self::Data => "data",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::OptOut, Self::Correction, Self::Feed, Self::Data].into_iter().find(|kind| kind.name() == name)
    }
}

#[derive(Debug, Clone)]
pub struct Message {
    /// Given when it is stored.
    pub id: u64,
    pub site: String,
    pub kind: MessageKind,
    pub url: Option<String>,
    pub text: String,
    pub received_at: u64,
}

fn message(row: &Row<'_>) -> Result<Message> {
    let kind: String = row.get(2)?;
    Ok(Message {
        id: row.get(0)?,
        site: row.get(1)?,
        kind: MessageKind::named(&kind)
            .ok_or_else(|| Error::Query(format!("{kind:?} is no kind of message")))?,
        url: row.get(3)?,
        text: row.get(4)?,
        received_at: row.get(5)?,
    })
}

impl Database {
    /// Queues a message, unless the same one is waiting. A request to opt out suspends the site.
    pub fn receive_message(&self, message: &Message) -> Result<()> {
        let Message { site, kind, url, text, received_at, .. } = message;
        self.write_synced(|sql| {
            let twin = "SELECT id FROM messages
                WHERE verdict IS NULL AND site = $1 AND kind = $2 AND COALESCE(url, '') = $3 AND text = $4";
            let link = url.as_deref().unwrap_or_default();
            if sql.query_one(twin, params![site, kind.name(), link, text], |_| Ok(()))?.is_none() {
                sql.execute(
                    "INSERT INTO messages (site, kind, url, text, received_at) VALUES ($1, $2, $3, $4, $5)",
                    params![site, kind.name(), url, text, received_at],
                )?;
            }
            if *kind == MessageKind::OptOut {
                sql.execute(
                    "INSERT INTO orders (site, suspended_at) VALUES ($1, $2) ON CONFLICT (site)
                     DO UPDATE SET suspended_at = COALESCE(orders.suspended_at, excluded.suspended_at)",
                    params![site, received_at],
                )?;
            }
            Ok(())
        })
    }

    /// Oldest first.
    pub fn waiting_messages(&self) -> Result<Vec<Message>> {
        let text = format!("SELECT {FIELDS} FROM messages WHERE verdict IS NULL ORDER BY id");
        self.read(|sql| sql.query(&text, params![], message))
    }

    /// The next answered messages below a number, newest first, each with whether it was accepted.
    #[doc(hidden)]
    pub fn answered_messages(&self, before: Option<u64>) -> Result<Vec<(Message, bool)>> {
        let text = format!(
            "SELECT {FIELDS}, verdict FROM messages WHERE verdict IS NOT NULL AND id < $1
             ORDER BY id DESC LIMIT 500"
        );
        let before = before.unwrap_or(u64::MAX).min(i64::MAX.cast_unsigned());
        let answered = |row: &Row<'_>| Ok((message(row)?, row.get::<String>(6)? == "accepted"));
        self.read(|sql| sql.query(&text, params![before], answered))
    }

    /// Accepts or dismisses a waiting message, and carries that out. `None` if it is not waiting.
    pub fn answer_message(&self, id: u64, accept: bool, now: u64) -> Result<Option<Message>> {
        let text =
            format!("UPDATE messages SET verdict = $2 WHERE id = $1 AND verdict IS NULL RETURNING {FIELDS}");
        let verdict = if accept { "accepted" } else { "dismissed" };
        if accept {
            self.publish_case(id, now)?;
        }
        self.write_synced(|sql| {
            let Some(message) = sql.query_one(&text, params![id, verdict], message)? else { return Ok(None) };
            match (message.kind, accept) {
                (MessageKind::OptOut, true) => orders::opt_out(sql, &message.site, now)?,
                (MessageKind::OptOut, false) => sql.execute(
                    "UPDATE orders SET suspended_at = NULL WHERE site = $1 AND NOT EXISTS (
                         SELECT 1 FROM messages WHERE site = $1 AND kind = 'opt_out' AND verdict IS NULL)",
                    params![message.site],
                )?,
                (MessageKind::Feed, true) => sql.execute(
                    "INSERT INTO sites (site, given_feed) VALUES ($1, $2)
                     ON CONFLICT (site) DO UPDATE SET given_feed = excluded.given_feed, remark = NULL",
                    params![message.site, message.url],
                )?,
                (MessageKind::Data, _) => end_case(sql, &message.site, id, accept, now)?,
                _ => 0,
            };
            Ok(Some(message))
        })
    }
}
