//! The geometry of the two charts, in percent of the plot with y downwards, so that they fit any screen.

use mannerly_store::catalog::reports::{PriceRow, Receipt};

use crate::words;

/// The gap before each request, against the promised one.
pub struct GapChart {
    pub bars: Vec<Bar>,
    pub bar_width: f64,
    /// The line's height, and the gap in words.
    pub promise: Option<(f64, String)>,
    /// The same for the site's Crawl-delay, if that is longer.
    pub crawl_delay: Option<(f64, String)>,
    pub shortest: String,
    pub too_short: usize,
    pub from: String,
    pub to: String,
}

pub struct Bar {
    pub x: f64,
    pub y: f64,
    pub class: &'static str,
    pub title: String,
}

impl GapChart {
    /// `receipts` are oldest first. `None` without two of them.
    pub fn new(receipts: &[&Receipt], promised: Option<u64>, in_force: Option<u64>) -> Option<Self> {
        let gaps: Vec<_> = receipts
            .windows(2)
            .map(|pair| {
                (pair[1].sent_at.saturating_sub(pair[0].ended_at.unwrap_or(pair[0].sent_at)), pair[1])
            })
            .collect();
        let shortest = gaps.iter().map(|(gap, _)| *gap).min()?;
        // The hours between two runs would flatten every other bar, so long waits are cut off.
        let top = 2.5 * promised.max(in_force).unwrap_or(0).max(shortest).max(1) as f64;
        let y = |gap: u64| 100.0 - (100.0 * gap as f64 / top).clamp(1.0, 100.0);
        let is_short = |gap: u64| promised.is_some_and(|promised| gap < promised);
        let step = 100.0 / gaps.len() as f64;
        let bar_width = (step * 0.7).min(4.0);
        let bars = gaps.iter().enumerate().map(|(index, (gap, receipt))| Bar {
            x: (index as f64 + 0.5) * step - bar_width / 2.0,
            y: y(*gap),
            class: match *gap {
                gap if is_short(gap) => "short",
                gap if gap as f64 > top => "long",
                _ => "kept",
            },
            title: format!("{} before {}", words::duration(*gap), receipt.url),
        });
        Some(Self {
            bars: bars.collect(),
            bar_width,
            promise: promised.map(|gap| (y(gap), words::duration(gap))),
            crawl_delay: in_force.filter(|_| in_force > promised).map(|gap| (y(gap), words::duration(gap))),
            shortest: words::duration(shortest),
            too_short: gaps.iter().filter(|(gap, _)| is_short(*gap)).count(),
            from: words::date(receipts.first()?.sent_at),
            to: words::date(receipts.last()?.sent_at),
        })
    }
}

/// A price over time. It stays level until the next change.
pub struct PriceChart {
    pub steps: Vec<Step>,
    /// The highest and lowest price, each with its height.
    pub levels: Vec<(f64, String)>,
    pub from: String,
    pub to: String,
}

pub struct Step {
    pub x: f64,
    pub end_x: f64,
    pub y: f64,
    pub next_y: f64,
    pub title: String,
}

impl PriceChart {
    /// Only the prices in the latest currency are drawn. `None` if there are none.
    pub fn new(prices: &[PriceRow], last_seen: u64) -> Option<Self> {
        let currency = &prices.last()?.currency;
        let points: Vec<(u64, f64, String)> = prices
            .iter()
            .filter(|row| row.currency == *currency)
            .filter_map(|row| {
                let price = row.price.as_ref()?;
                let text = format!("{price} {}", currency.as_deref().unwrap_or_default());
                Some((row.seen_at, price.parse().ok()?, text))
            })
            .collect();
        let lowest = points.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let highest = points.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (start, range) = (points[0].0, highest.1 - lowest.1);
        let span = last_seen.saturating_sub(start).max(1) as f64;
        // The last price keeps a stretch of its own even if it has only just been seen.
        let x = |at: u64| 1.0 + 93.0 * (at.saturating_sub(start) as f64 / span).min(1.0);
        let y = |price: f64| if range > 0.0 { 82.0 - 64.0 * (price - lowest.1) / range } else { 50.0 };
        let steps = points.iter().enumerate().map(|(index, (at, price, text))| {
            let next = points.get(index + 1);
            Step {
                x: x(*at),
                end_x: next.map_or(100.0, |next| x(next.0)),
                y: y(*price),
                next_y: y(next.map_or(*price, |next| next.1)),
                title: format!("{text} from {}", words::date(*at)),
            }
        });
        let levels = [highest].into_iter().chain((range > 0.0).then_some(lowest));
        Some(Self {
            steps: steps.collect(),
            levels: levels.map(|(_, price, text)| (y(*price), text.clone())).collect(),
            from: words::date(start),
            to: words::date(last_seen),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn receipt(sent_at: u64, ended_at: u64) -> Receipt {
        let text = String::new;
        let (owner, site, kind, url, address, rule) = (text(), text(), text(), text(), text(), text());
        let (ended_at, status, bytes, outcome) = (Some(ended_at), None, None, None);
        Receipt {
            id: 0,
            sent_at,
            ended_at,
            owner,
            site,
            run: 1,
            kind,
            url,
            address,
            rule,
            status,
            bytes,
            outcome,
        }
    }

    #[test]
    fn a_gap_runs_from_the_end_of_the_last_answer() {
        let receipts = [receipt(0, 900), receipt(1500, 1600), receipt(2600, 2700), receipt(90_000, 90_100)];
        let chart = GapChart::new(&Vec::from_iter(&receipts), Some(1000), None).unwrap();
        assert_eq!(chart.bars.iter().map(|bar| bar.class).collect::<Vec<_>>(), ["short", "kept", "long"]);
        assert_eq!((chart.shortest.as_str(), chart.too_short), ("600 ms", 1));
    }

    #[test]
    fn prices_in_an_earlier_currency_are_not_drawn() {
        let price = |seen_at, price: &str, currency: &str| {
            let (price, currency) = (Some(price.into()), Some(currency.into()));
            PriceRow { seen_at, price, currency, receipt: 0, has_response: false }
        };
        let prices = [price(0, "110", "SEK"), price(10, "10", "EUR"), price(20, "9.50", "EUR")];
        let chart = PriceChart::new(&prices, 30).unwrap();
        assert_eq!(chart.levels.iter().map(|level| &level.1).collect::<Vec<_>>(), ["10 EUR", "9.50 EUR"]);
    }
}
