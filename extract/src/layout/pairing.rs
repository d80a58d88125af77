//! Pairs prices with names so that the whole page fits best.
//!
//! Taking the nearest name fails where a price at the foot of one tile touches the next tile's name.

/// For each row, the column that it gets when the total cost is least (the Hungarian method).
/// There must be at least as many columns as rows.
pub(crate) fn cheapest(costs: &[Vec<i64>]) -> Vec<usize> {
    let width = costs.first().map_or(0, Vec::len);
    let mut row_potential = vec![0; costs.len()];
    // One more column stands for the row that is being added.
    let mut column_potential = vec![0; width + 1];
    let mut owner: Vec<Option<usize>> = vec![None; width + 1];
    for new_row in 0..costs.len() {
        owner[width] = Some(new_row);
        let mut slack = vec![i64::MAX; width];
        let mut came_from = vec![width; width];
        let mut visited = vec![false; width + 1];
        let mut current = width;
        while let Some(row) = owner[current] {
            visited[current] = true;
            let (mut step, mut next) = (i64::MAX, width);
            for column in (0..width).filter(|&column| !visited[column]) {
                let reduced = costs[row][column] - row_potential[row] - column_potential[column];
                if reduced < slack[column] {
                    (slack[column], came_from[column]) = (reduced, current);
                }
                if slack[column] < step {
                    (step, next) = (slack[column], column);
                }
            }
            for column in 0..=width {
                match owner[column] {
                    Some(row) if visited[column] => {
                        row_potential[row] += step;
                        column_potential[column] -= step;
                    }
                    _ => slack[column] -= step,
                }
            }
            current = next;
        }
        while current != width {
            owner[current] = owner[came_from[current]];
            current = came_from[current];
        }
    }
    let mut chosen = vec![0; costs.len()];
    for (column, row) in owner[..width].iter().enumerate() {
        if let Some(row) = *row {
            chosen[row] = column;
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_total_wins_over_the_nearest() {
        assert_eq!(super::cheapest(&[vec![5, 1, 90], vec![90, 5, 1], vec![90, 90, 5]]), [0, 1, 2]);
        assert_eq!(super::cheapest(&[vec![5, 1, 9], vec![9, 2, -4]]), [1, 2]);
    }
}
