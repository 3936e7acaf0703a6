//! Packs a discrete state into as few words as its declared ranges allow.

use crate::network::Slot;

#[derive(Clone, Copy)]
struct Field {
    word: u32,
    shift: u32,
    mask: u32,
    low: i32,
}

pub(super) struct Packer {
    fields: Vec<Field>,
    words: usize,
}

impl Packer {
    pub fn new(slots: &[Slot]) -> Self {
        let (mut word, mut used) = (0, 0);
        let field = |slot: &Slot| {
            let bits = slot.range.count().next_power_of_two().trailing_zeros();
            if used + bits > u64::BITS {
                (word, used) = (word + 1, 0);
            }
            used += bits;
            Field { word, shift: (used - bits) % u64::BITS, mask: ((1u64 << bits) - 1) as u32, low: slot.range.low }
        };
        let fields = slots.iter().map(field).collect();
        Packer { fields, words: word as usize + 1 }
    }

    pub fn pack(&self, values: &[i32], words: &mut Vec<u64>) {
        words.clear();
        let mut current = 0;
        for (field, value) in self.fields.iter().zip(values) {
            if field.word as usize != words.len() {
                words.push(std::mem::take(&mut current));
            }
            current |= u64::from(value.wrapping_sub(field.low) as u32) << field.shift;
        }
        words.push(current);
    }

    pub fn unpack(&self, words: &[u64], values: &mut [i32]) {
        for (field, value) in self.fields.iter().zip(values) {
            *value = field.low.wrapping_add(((words[field.word as usize] >> field.shift) as u32 & field.mask) as i32);
        }
    }

    /// The bits that hold the chosen slots.
    pub fn mask(&self, chosen: &[bool]) -> Vec<u64> {
        let mut words = vec![0; self.words];
        for (field, _) in self.fields.iter().zip(chosen).filter(|(_, is_chosen)| **is_chosen) {
            words[field.word as usize] |= u64::from(field.mask) << field.shift;
        }
        words
    }
}
