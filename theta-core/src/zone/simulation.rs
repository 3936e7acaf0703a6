//! Lower and upper clock bounds, and the simulation between zones that they induce.
//!
//! The quadratic test is that of Herbreteau, Srivathsan and Walukiewicz, "Better abstractions for timed automata"
//! (LICS 2012). Diagonal constraints are added as by Gastin, Mukherjee and Srivathsan (CAV 2019).

use super::{Bound, Constraint, Dbm, Overflow, Width, Zone, kernels};

/// For each clock, the largest constants that matter as its lower bound (L) and as its upper bound (U).
///
/// It borrows a slice of `< -L` for each clock followed by `<= -U` for each, where infinity stands for no constant.
#[derive(Clone, Copy, Debug)]
pub struct LuBounds<'a, W>(&'a [W]);

impl<'a, W: Width> LuBounds<'a, W> {
    /// Views codes made by [`append_empty`](Self::append_empty) and [`raise`](Self::raise).
    pub fn new(codes: &'a [W]) -> Self {
        LuBounds(codes)
    }

    /// Appends the `2 * size` codes of bounds with no constant.
    pub fn append_empty(codes: &mut Vec<W>, size: usize) {
        let start = codes.len();
        codes.resize(start + 2 * size, W::INFINITY);
        codes[start] = W::truncate(Bound::new(0, true));
        codes[start + size] = W::ZERO;
    }

    /// Raises the codes to respect a constraint on one clock, and says whether they changed.
    #[inline]
    pub fn raise(codes: &mut [W], constraint: Constraint) -> Result<bool, Overflow> {
        if LuBounds(codes).respects(constraint) {
            return Ok(false);
        }
        let (index, code) = LuBounds(codes).place(constraint);
        codes[index] = W::narrow(code)?;
        Ok(true)
    }

    /// Whether a valuation that simulates one that satisfies this constraint on one clock satisfies it too.
    #[inline]
    pub fn respects(self, constraint: Constraint) -> bool {
        let (index, code) = self.place(constraint);
        self.0[index].widen() <= code || constraint.truth().is_some()
    }

    #[inline]
    fn place(self, Constraint { left, right, bound }: Constraint) -> (usize, Bound) {
        match left {
            0 => (right as usize, Bound::new(bound.value(), true)),
            _ => (self.size() + left as usize, Bound::new(-bound.value(), false)),
        }
    }

    fn size(self) -> usize {
        self.0.len() / 2
    }

    fn constant(self, index: usize) -> Option<i64> {
        (self.0[index] != W::INFINITY).then(|| -self.0[index].widen().value())
    }

    /// A clock's L.
    pub fn lower(self, clock: u32) -> Option<i64> {
        self.constant(clock as usize)
    }

    /// A clock's U.
    pub fn upper(self, clock: u32) -> Option<i64> {
        self.constant(self.size() + clock as usize)
    }

    /// The bounds as the constraints `x > L` and `x <= U`.
    pub fn constraints(self) -> impl Iterator<Item = Constraint> + 'a {
        (1..self.size() as u32).flat_map(move |clock| {
            let lower = self.lower(clock).map(|l| Constraint { left: 0, right: clock, bound: Bound::new(-l, true) });
            let upper = self.upper(clock).map(|u| Constraint { left: clock, right: 0, bound: Bound::new(u, false) });
            lower.into_iter().chain(upper)
        })
    }

    /// Whether each valuation of `small` is simulated by one of `large`: `small` is within aLU(`large`).
    #[inline]
    pub fn simulates(self, large: Zone<W>, small: Zone<W>) -> bool {
        let (lower, upper) = self.0.split_at(self.size());
        kernels::is_simulated(small.size(), small.cells(), large.cells(), lower, upper)
    }

    /// Like [`simulates`](Self::simulates), by a valuation that also satisfies each of `diagonals` that the
    /// simulated one does.
    pub fn simulates_keeping(self, large: Zone<W>, small: Zone<W>, diagonals: &[Constraint]) -> Result<bool, Overflow> {
        if !self.simulates(large, small) {
            return Ok(false);
        }
        let Some(index) = diagonals.iter().position(|&diagonal| !small.excludes(diagonal) && !large.implies(diagonal))
        else {
            return Ok(true);
        };
        let (diagonal, rest) = (diagonals[index], &diagonals[index + 1..]);
        let (mut large_part, mut small_part) = (Dbm::from(large), Dbm::from(small));
        small_part.constrain(diagonal)?;
        if !large_part.constrain(diagonal)? || !self.simulates_keeping(large_part.zone(), small_part.zone(), rest)? {
            return Ok(false);
        }
        small_part.load(small);
        Ok(!small_part.constrain(diagonal.negated())? || self.simulates_keeping(large, small_part.zone(), rest)?)
    }
}
