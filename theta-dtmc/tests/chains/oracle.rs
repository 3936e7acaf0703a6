//! Random chains with nested SCCs, and plain Gaussian elimination on their dense matrices.

use fastrand::Rng;
use theta_core::expr::Rational;

pub type Matrix = Vec<Vec<Rational>>;

/// State 0 is the initial one, and the last two are absorbing. Loops are laid inside each other along a line.
pub fn nested_chain(random: &mut Rng, size: usize) -> Matrix {
    fn loops(random: &mut Rng, counts: &mut [Vec<u32>], first: usize, last: usize) {
        if first < last {
            counts[last][first] += random.u32(0..9);
            let middle = random.usize(first + 1..=last);
            loops(random, counts, first + 1, middle);
            loops(random, counts, middle + 1, last);
        }
    }
    let mut counts = vec![vec![0; size]; size];
    loops(random, &mut counts, 0, size - 3);
    for (state, row) in counts.iter_mut().enumerate() {
        row[if state < size - 2 { state + 1 } else { state }] += random.u32(1..9);
        if state < size - 2 && random.bool() {
            row[if random.bool() { size - 1 } else { random.usize(..size) }] += random.u32(1..4);
        }
    }
    let scaled = |row: Vec<u32>| {
        row.iter().map(|&count| Rational::from(count) / Rational::from(row.iter().sum::<u32>())).collect()
    };
    counts.into_iter().map(scaled).collect()
}

/// Whether each state can come to a goal through states in which it may stay.
pub fn can_reach(matrix: &Matrix, stay: &[bool], goal: &[bool]) -> Vec<bool> {
    (0..matrix.len()).fold(goal.to_vec(), |known, _| {
        let leads = |state: usize| matrix[state].iter().zip(&known).any(|(weight, &known)| known && !weight.is_zero());
        (0..matrix.len()).map(|state| known[state] || stay[state] && leads(state)).collect()
    })
}

/// Solves x = `matrix` x + `constant` for the `open` states, and x = `constant` for the others.
pub fn solve(matrix: &Matrix, open: &[bool], constant: &[Rational]) -> Vec<Rational> {
    let size = matrix.len();
    let entry = |row: usize, column: usize| {
        Rational::from(u8::from(row == column)) - if open[row] { matrix[row][column].clone() } else { Rational::ZERO }
    };
    let mut rows: Matrix = (0..size)
        .map(|row| (0..size).map(|column| entry(row, column)).chain([constant[row].clone()]).collect())
        .collect();
    for column in 0..size {
        let found = (column..size).find(|&row| !rows[row][column].is_zero()).expect("the system is regular");
        rows.swap(column, found);
        let pivot: Vec<Rational> = rows[column].iter().map(|entry| entry / &rows[column][column]).collect();
        for row in rows.iter_mut().filter(|row| !row[column].is_zero()) {
            let factor = row[column].clone();
            row.iter_mut().zip(&pivot).for_each(|(entry, above)| *entry -= &factor * above);
        }
        rows[column] = pivot;
    }
    rows.into_iter().map(|row| row[size].clone()).collect()
}

pub fn until(matrix: &Matrix, stay: &[bool], goal: &[bool]) -> Vec<Rational> {
    let open: Vec<bool> = can_reach(matrix, stay, goal).iter().zip(goal).map(|(&can, &goal)| can && !goal).collect();
    solve(matrix, &open, &goal.iter().map(|&goal| u8::from(goal).into()).collect::<Vec<_>>())
}
