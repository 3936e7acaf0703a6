//! Flat, canonical difference bound matrices. A constraint, a delay or an assignment takes quadratic time.

use super::{Assignment, Bound, Constraint, LuBounds, Overflow, Width, kernels};

/// A non-empty zone, borrowed from a [`Dbm`] or a [`Pool`](super::Pool).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Zone<'a, W> {
    size: usize,
    cells: &'a [W],
}

impl<'a, W: Width> Zone<'a, W> {
    /// The zone with these [`cells`](Self::cells), over `size` clocks counting clock 0.
    pub fn new(size: usize, cells: &'a [W]) -> Self {
        debug_assert_eq!(cells.len(), size * size);
        Zone { size, cells }
    }

    /// The number of clocks, counting clock 0.
    pub fn size(self) -> usize {
        self.size
    }

    /// The matrix, row after row.
    pub fn cells(self) -> &'a [W] {
        self.cells
    }

    /// The tightest bound on `left - right`.
    #[inline]
    pub fn bound(self, left: u32, right: u32) -> Bound {
        self.cells[left as usize * self.size + right as usize].widen()
    }

    /// Whether every valuation satisfies the constraint.
    #[inline]
    pub fn implies(self, constraint: Constraint) -> bool {
        self.bound(constraint.left, constraint.right) <= constraint.bound
    }

    /// Whether no valuation satisfies the constraint.
    #[inline]
    pub fn excludes(self, constraint: Constraint) -> bool {
        self.implies(constraint.negated())
    }

    /// Whether `other` holds every valuation of this zone.
    pub fn is_subset(self, other: Zone<W>) -> bool {
        kernels::is_below(self.size, self.cells, other.cells)
    }

    /// Constraints that define the zone among non-negative valuations, without those that follow through clock 0.
    pub fn constraints(self) -> impl Iterator<Item = Constraint> + 'a {
        let clocks = 0..self.size as u32;
        let pairs = clocks.clone().flat_map(move |left| clocks.clone().map(move |right| (left, right)));
        pairs.map(move |(left, right)| Constraint { left, right, bound: self.bound(left, right) }).filter(move |c| {
            c.bound != Bound::INFINITY
                && c.truth().is_none()
                && (!c.is_diagonal() || c.bound < self.bound(c.left, 0) + self.bound(0, c.right))
        })
    }

    /// Adds disjoint zones that make up what is left when the conjunction `removed` is taken away.
    pub fn subtract(self, removed: &[Constraint], out: &mut Vec<Dbm<W>>) -> Result<(), Overflow> {
        if removed.iter().all(|&constraint| self.implies(constraint)) {
            return Ok(());
        }
        let mut rest = Dbm::from(self);
        if removed.iter().any(|&constraint| self.excludes(constraint)) || !rest.constrain_all(removed)? {
            out.push(Dbm::from(self));
            return Ok(());
        }
        rest.load(self);
        for &constraint in removed {
            if !rest.zone().implies(constraint) {
                let mut piece = Dbm::from(rest.zone());
                piece.constrain(constraint.negated())?;
                out.push(piece);
                rest.constrain(constraint)?;
            }
        }
        Ok(())
    }
}

/// A zone that can be changed. After an operation that finds it empty, or overflows, it must be loaded afresh.
#[derive(Clone, Debug, Default)]
pub struct Dbm<W> {
    size: usize,
    cells: Vec<W>,
    /// A column and a row for [`kernels::relax`], kept so that an operation allocates nothing.
    scratch: Vec<W>,
}

impl<W: Width> From<Zone<'_, W>> for Dbm<W> {
    fn from(zone: Zone<W>) -> Self {
        Dbm { size: zone.size, cells: zone.cells.to_vec(), scratch: Vec::new() }
    }
}

impl<W: Width> Dbm<W> {
    /// The one valuation in which all of `size` clocks, counting clock 0, are zero.
    pub fn zero(size: usize) -> Self {
        Dbm { size, cells: vec![W::ZERO; size * size], scratch: Vec::new() }
    }

    /// Every non-negative valuation.
    pub fn universe(size: usize) -> Self {
        let cell = |index: usize| if index < size || index / size == index % size { W::ZERO } else { W::INFINITY };
        Dbm { size, cells: (0..size * size).map(cell).collect(), scratch: Vec::new() }
    }

    /// The zone as it is now.
    pub fn zone(&self) -> Zone<'_, W> {
        Zone { size: self.size, cells: &self.cells }
    }

    /// Becomes a copy of `zone`.
    pub fn load(&mut self, zone: Zone<W>) {
        self.size = zone.size;
        self.cells.clear();
        self.cells.extend_from_slice(zone.cells);
    }

    /// Becomes the image of `zone` with one new clock for each assignment, of which the first is clock 0.
    ///
    /// This resets, copies, adds and drops clocks in one pass.
    pub fn assign(&mut self, zone: Zone<W>, assignments: &[Assignment]) -> Result<(), Overflow> {
        self.size = assignments.len();
        self.cells.clear();
        for left in assignments {
            let row = &zone.cells[left.clock as usize * zone.size..][..zone.size];
            self.cells.extend(assignments.iter().map(|right| row[right.clock as usize]));
        }
        if assignments.iter().any(|assignment| assignment.offset != 0) {
            for (row, left) in self.cells.chunks_exact_mut(self.size).zip(assignments) {
                for (cell, right) in row.iter_mut().zip(assignments).filter(|(cell, _)| **cell != W::INFINITY) {
                    *cell = W::narrow(cell.widen().shifted(left.offset - right.offset))?;
                }
            }
        }
        Ok(())
    }

    /// Keeps the valuations that satisfy a constraint, and says whether there are any.
    #[inline]
    pub(crate) fn constrain(&mut self, constraint: Constraint) -> Result<bool, Overflow> {
        if self.zone().implies(constraint) {
            return Ok(true);
        }
        if self.zone().excludes(constraint) {
            return Ok(false);
        }
        self.tighten(constraint.right, |zone, clock| zone.bound(clock, constraint.left) + constraint.bound)?;
        Ok(true)
    }

    /// Keeps the valuations that satisfy every constraint, and says whether there are any.
    pub fn constrain_all(&mut self, constraints: &[Constraint]) -> Result<bool, Overflow> {
        for &constraint in constraints {
            if !self.constrain(constraint)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Keeps the valuations that satisfy `invariant`, adds those that a delay within it reaches, and says whether
    /// there are any.
    pub fn delay_within(&mut self, invariant: &[Constraint]) -> Result<bool, Overflow> {
        for &constraint in invariant {
            if constraint.right != 0 && !self.constrain(constraint)? {
                return Ok(false);
            }
        }
        // A shortest path passes clock 0 once, so upper bounds do not combine: one pass closes under them all.
        let ceilings = || invariant.iter().filter(|constraint| constraint.right == 0);
        if ceilings().any(|&constraint| self.zone().excludes(constraint)) {
            return Ok(false);
        }
        self.cells.iter_mut().step_by(self.size).skip(1).for_each(|cell| *cell = W::INFINITY);
        if ceilings().next().is_some() {
            self.tighten(0, |zone, clock| {
                ceilings()
                    .fold(Bound::INFINITY, |best, ceiling| best.min(zone.bound(clock, ceiling.left) + ceiling.bound))
            })?;
        }
        Ok(true)
    }

    /// Restores canonical form after paths of weight `path(clock)` from each clock to `pivot` have been added.
    #[inline]
    fn tighten(&mut self, pivot: u32, path: impl Fn(Zone<W>, u32) -> Bound) -> Result<(), Overflow> {
        let zone = Zone { size: self.size, cells: &self.cells };
        let row = &zone.cells[pivot as usize * zone.size..][..zone.size];
        let (low, high) = row.iter().fold((W::ZERO, W::ZERO), |(low, high), &cell| {
            (low.min(cell), high.max(if cell == W::INFINITY { W::ZERO } else { cell }))
        });
        self.scratch.clear();
        self.scratch.extend_from_slice(row);
        for clock in 0..zone.size as u32 {
            let path = path(zone, clock);
            self.scratch.push(if path < zone.bound(clock, pivot) {
                W::narrow(path + low.widen())?;
                W::narrow(path + high.widen())?;
                W::truncate(path)
            } else {
                W::INFINITY
            });
        }
        let (row, column) = self.scratch.split_at(self.size);
        kernels::relax(self.size, &mut self.cells, column, row);
        Ok(())
    }

    /// Widens the zone by the operator Extra⁺LU of Behrmann, Bouyer, Larsen and Pelánek (2006).
    pub fn extrapolate(&mut self, bounds: LuBounds<W>) -> Result<(), Overflow> {
        let size = self.size;
        let old = std::mem::replace(self, Dbm::universe(size));
        let old = old.zone();
        let is_above = |clock: u32, constant: Option<i64>| {
            clock != 0 && constant.is_none_or(|constant| old.bound(0, clock) < Bound::new(-constant, false))
        };
        for right in 0..size as u32 {
            if is_above(right, bounds.upper(right)) {
                if let Some(constant) = bounds.upper(right) {
                    self.constrain(Constraint { left: 0, right, bound: Bound::new(-constant, true) })?;
                }
                continue;
            }
            for left in (0..size as u32).filter(|&left| !is_above(left, bounds.lower(left))) {
                let bound = old.bound(left, right);
                if bounds.lower(left).is_some_and(|constant| bound <= Bound::new(constant, false)) {
                    self.constrain(Constraint { left, right, bound })?;
                }
            }
        }
        Ok(())
    }
}
