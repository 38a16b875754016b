//! Results as `comparable` of `suites/_tpch_rows.ts` gives them.

use crate::Fingerprint;

/// A row of a result, as the fingerprint of its cells.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line(pub u32);

impl Fingerprint for Line {
    fn fingerprint(&self) -> u32 {
        self.0
    }
}

#[macro_export]
macro_rules! line {
    ($($cell:expr),*) => {{
        use $crate::Fingerprint;
        $crate::tpch::lines::Line($crate::digest::sequence(&[$($cell.fingerprint()),*]))
    }};
}

/// A number with so many decimal places, as the low 32 bits of its millionths.
pub fn decimal(value: isize, places: u32) -> i64 {
    (value.wrapping_mul(10isize.pow(6 - places)) as i32).into()
}

pub fn whole(value: u32) -> i64 {
    decimal(value as isize, 0)
}

/// A row of query 1, from its two letters and its sums.
pub fn pricing(letters: [u8; 2], sums: [isize; 6]) -> Line {
    let [quantity, price, volume, charge, discount, count] = sums;
    let mean = |sum| decimal((sum as f64 / (100 * count) as f64 * 1e6).round() as isize, 6);
    let letters = std::str::from_utf8(&letters).unwrap();
    crate::line!(
        letters[..1],
        letters[1..],
        decimal(quantity, 2),
        decimal(price, 2),
        decimal(volume, 4),
        decimal(charge, 6),
        mean(quantity),
        mean(price),
        mean(discount),
        decimal(count, 0)
    )
}
