//! Divides a run of lines into blocks so that the whole fits best, and says how sure each block is.

use std::ops::Range;

/// Some lines that may be one block.
pub(crate) struct Candidate {
    pub lines: Range<usize>,
    /// The logarithm of its odds.
    pub score: f64,
}

/// Candidates are sorted by their first line, and each line has one that holds it alone.
pub(crate) struct Division<'a> {
    pub candidates: &'a [Candidate],
    pub lines: usize,
}

impl Division<'_> {
    /// The candidates that cover all lines with the highest total score, in order.
    pub fn best(&self) -> Vec<usize> {
        let mut best = vec![(f64::MIN, 0); self.lines + 1];
        best[0].0 = 0.0;
        for (index, Candidate { lines, score }) in self.candidates.iter().enumerate() {
            let total = best[lines.start].0 + score;
            if total > best[lines.end].0 {
                best[lines.end] = (total, index);
            }
        }
        let (mut chosen, mut end) = (Vec::new(), self.lines);
        while end > 0 {
            chosen.push(best[end].1);
            end = self.candidates[best[end].1].lines.start;
        }
        chosen.reverse();
        chosen
    }

    /// Each candidate's probability over all ways to divide the lines (the forward-backward algorithm).
    pub fn probabilities(&self) -> Vec<f64> {
        let add = |a: f64, b: f64| a.max(b) + (-(a - b).abs()).exp().ln_1p();
        let (mut before, mut after) = (vec![f64::MIN; self.lines + 1], vec![f64::MIN; self.lines + 1]);
        (before[0], after[self.lines]) = (0.0, 0.0);
        for Candidate { lines, score } in self.candidates {
            before[lines.end] = add(before[lines.end], before[lines.start] + score);
        }
        for Candidate { lines, score } in self.candidates.iter().rev() {
            after[lines.start] = add(after[lines.start], after[lines.end] + score);
        }
        let probability = |Candidate { lines, score }: &Candidate| {
            (before[lines.start] + score + after[lines.end] - after[0]).exp()
        };
        self.candidates.iter().map(probability).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Candidate, Division};

    #[test]
    fn the_odds_of_two_divisions() {
        let candidates =
            [(0..1, 0.0), (0..2, 3f64.ln()), (1..2, 0.0)].map(|(lines, score)| Candidate { lines, score });
        let division = Division { candidates: &candidates, lines: 2 };
        assert_eq!(division.best(), [1]);
        let percent: Vec<f64> = division.probabilities().iter().map(|part| (100.0 * part).round()).collect();
        assert_eq!(percent, [25.0, 75.0, 25.0]);
    }
}
