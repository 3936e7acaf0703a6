//! Each operation against its definition on a grid of valuations.

use fastrand::Rng;

use super::*;

/// Constants are multiples of this, so that the grid has a point in every region of two clocks.
const UNIT: i64 = 3;
const SIZE: usize = 3;

fn grid(limit: i64) -> Vec<[i64; SIZE]> {
    (0..=limit * UNIT).flat_map(|x| (0..=limit * UNIT).map(move |y| [0, x, y])).collect()
}

fn satisfies(point: &[i64], constraint: Constraint) -> bool {
    Bound::new(point[constraint.left as usize] - point[constraint.right as usize], false) <= constraint.bound
}

fn satisfies_all(point: &[i64], constraints: &[Constraint]) -> bool {
    constraints.iter().all(|&constraint| satisfies(point, constraint))
}

fn contains<W: Width>(zone: &Dbm<W>, point: &[i64]) -> bool {
    zone.zone().constraints().all(|constraint| satisfies(point, constraint))
}

fn conjunction(random: &mut Rng, size: usize) -> Vec<Constraint> {
    let one = |random: &mut Rng| {
        let (left, right) = (random.u32(..size as u32), random.u32(..size as u32));
        Constraint { left, right, bound: Bound::new(random.i64(-2..=2) * UNIT, random.bool()) }
    };
    (0..random.usize(..=size + 1)).map(|_| one(random)).filter(|constraint| constraint.truth().is_none()).collect()
}

fn zone<W: Width>(random: &mut Rng, size: usize) -> (Dbm<W>, Vec<Constraint>) {
    loop {
        let (mut zone, constraints) = (Dbm::universe(size), conjunction(random, size));
        if zone.constrain_all(&constraints).unwrap() {
            return (zone, constraints);
        }
    }
}

#[test]
fn incremental_closure_matches_floyd_warshall_at_every_vector_length() {
    let mut random = Rng::with_seed(1);
    for size in (2..40).cycle().take(200) {
        let (zone, constraints) = zone::<i16>(&mut random, size);
        let free = |left, right| if left == 0 || left == right { Bound::ZERO } else { Bound::INFINITY };
        let mut bounds: Vec<Vec<_>> =
            (0..size).map(|left| (0..size).map(|right| free(left, right)).collect()).collect();
        for Constraint { left, right, bound } in constraints {
            bounds[left as usize][right as usize] = bounds[left as usize][right as usize].min(bound);
        }
        for index in 0..size * size * size {
            let (via, left, right) = (index / size / size, index / size % size, index % size);
            bounds[left][right] = bounds[left][right].min(bounds[left][via] + bounds[via][right]);
        }
        assert_eq!(zone.zone().cells().iter().map(|cell| cell.widen()).collect::<Vec<_>>(), bounds.concat());
    }
}

#[test]
fn delay_and_subtraction_match_their_definitions() {
    let mut random = Rng::with_seed(2);
    for _ in 0..300 {
        let ((start, inside), other) = (zone::<i32>(&mut random, SIZE), conjunction(&mut random, SIZE));
        let (mut delayed, mut pieces) = (start.clone(), Vec::new());
        let is_inhabited = delayed.delay_within(&other).unwrap();
        start.zone().subtract(&other, &mut pieces).unwrap();
        let doubled = |constraints: &[Constraint]| -> Vec<_> {
            constraints.iter().map(|c| Constraint { bound: c.bound.shifted(c.bound.value()), ..*c }).collect()
        };
        let origin = doubled(&[inside.as_slice(), &other].concat());
        for point @ [_, x, y] in grid(5) {
            let reached = (0..=2 * x.min(y)).any(|delay| satisfies_all(&[0, 2 * x - delay, 2 * y - delay], &origin));
            assert_eq!(is_inhabited && contains(&delayed, &point), reached && satisfies_all(&point, &other));
            let is_left = satisfies_all(&point, &inside) && !satisfies_all(&point, &other);
            assert_eq!(pieces.iter().filter(|piece| contains(piece, &point)).count(), usize::from(is_left));
        }
    }
}

#[test]
fn an_interpolant_holds_one_side_and_excludes_the_other() {
    let (mut random, mut interpolator, mut interpolant) = (Rng::with_seed(3), Interpolator::default(), Vec::new());
    for _ in 0..2000 {
        let ((kept, _), bad) = (zone::<i64>(&mut random, 5), conjunction(&mut random, 5));
        let meets = kept.clone().constrain_all(&bad).unwrap();
        assert_eq!(interpolator.separate(kept.zone(), &bad, &mut interpolant), !meets);
        if !meets {
            assert!(interpolant.iter().all(|&constraint| kept.zone().implies(constraint)));
            assert!(!Dbm::<i64>::universe(5).constrain_all(&[interpolant.as_slice(), &bad].concat()).unwrap());
        }
    }
}

#[test]
fn extrapolation_adds_only_simulated_valuations() {
    let mut random = Rng::with_seed(4);
    for size in (2..20).cycle().take(400) {
        let (original, _) = zone::<i32>(&mut random, size);
        let mut codes = Vec::new();
        LuBounds::append_empty(&mut codes, size);
        for constraint in (0..size).flat_map(|_| conjunction(&mut random, size)).filter(|c| !c.is_diagonal()) {
            LuBounds::raise(&mut codes, constraint).unwrap();
        }
        let mut widened = original.clone();
        widened.extrapolate(LuBounds::new(&codes)).unwrap();
        assert!(original.zone().is_subset(widened.zone()));
        assert!(LuBounds::new(&codes).simulates(original.zone(), widened.zone()));
    }
}

#[test]
fn a_sum_that_does_not_fit_is_reported() {
    let mut zone = Dbm::<i16>::universe(3);
    let at_least = |left, right| Constraint { left, right, bound: Bound::new(-8000, false) };
    assert_eq!(zone.constrain(at_least(0, 1)), Ok(true));
    assert_eq!(zone.constrain(at_least(1, 2)), Err(Overflow));
}
