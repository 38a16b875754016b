//! Inputs and output digests that are the same here and in `harness/digest.ts`.

pub fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846ca68b);
    x ^ (x >> 16)
}

/// Draw number `index` of the sequence `stream`, from 0 up to `bound`.
pub fn draw(stream: u32, index: usize, bound: usize) -> u32 {
    (mix((index as u32).wrapping_add((stream + 1).wrapping_mul(0x9e3779b9))) >> 1) % bound as u32
}

/// A hash of an output record. A tuple hashes as a JavaScript array does.
pub trait Fingerprint {
    fn fingerprint(&self) -> u32;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Fingerprint for $integer {
            fn fingerprint(&self) -> u32 {
                mix(*self as u32 ^ mix(((*self as i64 >> 32) + 1) as u32))
            }
        }
    )*};
}
integers!(u32 u64 usize i64 isize);

impl Fingerprint for String {
    fn fingerprint(&self) -> u32 {
        self.as_str().fingerprint()
    }
}

impl Fingerprint for str {
    fn fingerprint(&self) -> u32 {
        let add = |hash: u32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
        mix(self.encode_utf16().fold(7, add))
    }
}

/// Only for a number with a fraction and no exponent, which both languages print alike.
impl Fingerprint for crate::tables::Float {
    fn fingerprint(&self) -> u32 {
        f64::from_bits(self.bits).to_string().fingerprint()
    }
}

/// The fingerprint of an array whose items have these fingerprints.
pub fn sequence(parts: &[u32]) -> u32 {
    mix(parts.iter().fold(7, |hash: u32, part| mix(hash.wrapping_mul(31).wrapping_add(*part))))
}

impl<A: Fingerprint, B: Fingerprint> Fingerprint for (A, B) {
    fn fingerprint(&self) -> u32 {
        sequence(&[self.0.fingerprint(), self.1.fingerprint()])
    }
}

impl<A: Fingerprint, B: Fingerprint, C: Fingerprint> Fingerprint for (A, B, C) {
    fn fingerprint(&self) -> u32 {
        sequence(&[self.0.fingerprint(), self.1.fingerprint(), self.2.fingerprint()])
    }
}
