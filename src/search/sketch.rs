//! A few bytes that stand for a set, so that thousands of sets can be compared in a millisecond.

const SLOTS: usize = 64;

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

    /// About how many members the two share, as a part of all that they have. One alone counts for nothing.
    pub fn similarity(&self, other: &Self) -> f32 {
        let (mut shared, mut all) = (0u8, 0u8);
        for (&a, &b) in self.0.iter().zip(&other.0) {
            shared += u8::from((a == b) & (a != 0));
            all += u8::from(a | b != 0);
        }
        if shared < 2 { 0.0 } else { f32::from(shared) / f32::from(all) }
    }
}
