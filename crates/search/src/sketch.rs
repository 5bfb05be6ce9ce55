//! MinHash sketches: a few bytes per set, so that thousands of sets can be compared in a millisecond.

use wide::u8x16;

pub(crate) const SLOTS: usize = 64;

/// One-permutation MinHash: each member falls in a slot, which keeps the least hash. Zero is empty.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Sketch(#[serde(with = "hex")] pub [u8; SLOTS]);

impl Sketch {
    pub fn of(members: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut least = [u32::MAX; SLOTS];
        for member in members {
            // CRC-32 is the same in every release. The product spreads its bits.
            let hash = u64::from(crc32fast::hash(member.as_ref())).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let slot = &mut least[(hash >> 58) as usize];
            *slot = (*slot).min((hash >> 26) as u32);
        }
        Self(least.map(|hash| if hash == u32::MAX { 0 } else { (hash % 255) as u8 + 1 }))
    }

    /// Estimates the Jaccard similarity of the two sets. A single matching slot may be chance, and gives 0.
    #[inline(always)]
    pub fn similarity(&self, other: &Self) -> f32 {
        // One bit per slot. The SIMD is explicit because a build optimised for size does not auto-vectorise.
        let (mut equal, mut empty) = (0u64, 0u64);
        for (&a, &b) in self.0.as_chunks().0.iter().zip(other.0.as_chunks().0) {
            let (a, b) = (u8x16::from_array(a), u8x16::from_array(b));
            equal = equal << 16 | u64::from(a.simd_eq(b).to_bitmask());
            empty = empty << 16 | u64::from((a | b).simd_eq(u8x16::ZERO).to_bitmask());
        }
        match equal & !empty {
            shared if shared == 0 || shared.is_power_of_two() => 0.0,
            shared => shared.count_ones() as f32 / empty.count_zeros() as f32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similarity_is_the_share_of_filled_slots_that_agree() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..1000 {
            let [a, b] = [(); 2].map(|()| Sketch(std::array::from_fn(|_| [0, 1, 255][random.usize(..3)])));
            let filled = || a.0.iter().zip(&b.0).filter(|(a, b)| **a | **b != 0);
            assert_eq!(
                a.similarity(&b),
                filled().filter(|(a, b)| a == b).count() as f32 / filled().count() as f32
            );
        }
    }
}
