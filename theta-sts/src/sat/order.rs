//! The decision order: VSIDS, with buckets in place of a heap, since it is filled anew for each query.

const BUCKETS: usize = 32;

pub(super) struct Order {
    activity: Vec<f32>,
    increment: f32,
    /// Bucket `b` holds variables whose activity is about `2^-b` of the highest possible.
    buckets: [Vec<u32>; BUCKETS],
    first: usize,
    is_queued: Vec<bool>,
}

impl Order {
    pub fn new(variables: usize) -> Self {
        Order {
            activity: vec![0.0; variables],
            increment: 1.0,
            buckets: Default::default(),
            first: BUCKETS,
            is_queued: vec![false; variables],
        }
    }

    #[inline]
    pub fn push(&mut self, variable: usize) {
        if !std::mem::replace(&mut self.is_queued[variable], true) {
            let exponent = |number: f32| (number.to_bits() >> 23) as usize;
            let bucket =
                (exponent(self.increment) + 5).saturating_sub(exponent(self.activity[variable])).min(BUCKETS - 1);
            self.buckets[bucket].push(variable as u32);
            self.first = self.first.min(bucket);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        while self.first < BUCKETS {
            if let Some(variable) = self.buckets[self.first].pop() {
                self.is_queued[variable as usize] = false;
                return Some(variable as usize);
            }
            self.first += 1;
        }
        None
    }

    pub fn clear(&mut self) {
        while self.pop().is_some() {}
    }

    #[inline]
    pub fn bump(&mut self, variable: usize) {
        self.activity[variable] += self.increment;
    }

    pub fn decay(&mut self) {
        self.increment /= 0.95;
        if self.increment > 1e20 {
            self.activity.iter_mut().for_each(|activity| *activity *= 1e-20);
            self.increment *= 1e-20;
        }
    }
}
