//! The numbers worth trying: the code's own, and the neighbours of those and of the tests'.

use fastrand::Rng;

use crate::value::Value;

const USUAL: [i128; 12] = [0, 0, 1, 2, 3, 4, 5, 7, 10, 100, 1000, -1];
const USUAL_FRACTIONS: [f64; 6] = [0.5, 1.5, 2.5, 0.1, 19.99, -0.5];
/// Larger numbers make loops and allocations run away, unless the code or the tests have them.
const LARGE: i128 = 100_000;

pub(super) struct Numbers {
    /// The code's own. Those on changed lines stand many times.
    constants: Vec<i128>,
    fractions: Vec<f64>,
}

impl Numbers {
    pub(super) fn new(values: &[Value]) -> Self {
        let mut constants = Vec::new();
        let mut fractions = USUAL_FRACTIONS.to_vec();
        for value in values {
            match value {
                Value::Int(number) if number.unsigned_abs() < 1 << 65 => constants.push(*number),
                Value::Float(number) => fractions.push(*number),
                _ => {}
            }
        }
        Self {
            constants,
            fractions,
        }
    }

    fn constant(&self, rng: &mut Rng) -> Option<i128> {
        rng.choice(&self.constants).copied()
    }

    pub(super) fn whole(&self, rng: &mut Rng) -> i128 {
        match self.constant(rng) {
            Some(constant) if rng.u8(..3) > 0 => constant + [-1, 0, 0, 1][rng.usize(..4)],
            _ => USUAL[rng.usize(..USUAL.len())],
        }
    }

    pub(super) fn fraction(&self, rng: &mut Rng) -> f64 {
        self.fractions[rng.usize(..self.fractions.len())]
    }

    /// `largest` is the size of the largest number that the tests pass in its place.
    pub(super) fn near_whole(&self, number: i128, largest: i128, rng: &mut Rng) -> i128 {
        let ceiling = largest.saturating_mul(2).clamp(LARGE, 1 << 100);
        let factor = self.constant(rng).unwrap_or(10);
        let step = rng.i128(-1..=1);
        let other = match rng.u8(..16) {
            0 => number.checked_add(1),
            1 => number.checked_sub(1),
            2 => number.checked_neg(),
            3 => Some(rng.i128(0..=number.saturating_abs().clamp(10, ceiling) * 2)),
            4 => Some(rng.i128(0..=24)),
            // Units change at the multiples and the powers of the code's constants.
            5 => factor.checked_mul(self.whole(rng)).map(|it| it + step),
            6 | 7 => factor.checked_pow(rng.u32(2..7)).map(|it| it + step),
            8 => {
                let digits = rng.u32(1..=largest.max(100).ilog10().min(30) + 1);
                Some(rng.i128(0..10_i128.pow(digits)))
            }
            _ => None,
        };
        let other = other.filter(|it| it.saturating_abs() <= ceiling);
        other.unwrap_or_else(|| self.whole(rng))
    }

    pub(super) fn near_fraction(&self, number: f64, largest: i128, rng: &mut Rng) -> f64 {
        let constant = self.fraction(rng);
        let whole = self.near_whole(number as i128, largest, rng) as f64;
        let other = match rng.u8(..10) {
            0 => number + constant,
            1 => constant + [-0.01, 0.01][rng.usize(..2)],
            2 | 3 => whole + [0.5, 0.25, -0.01, 0.123_456][rng.usize(..4)],
            4 => constant,
            5 => -number,
            6 => number * 10_f64.powi(rng.i32(-9..=9)),
            _ => whole,
        };
        // Without the noise of the arithmetic in its last digits, and without a negative zero.
        let rounded: f64 = format!("{other:.11e}").parse().unwrap_or_default();
        if rounded.is_normal() { rounded } else { 0.0 }
    }
}

pub(super) fn is_large(value: &Value) -> bool {
    matches!(value, Value::Int(number) if number.saturating_abs() > LARGE)
}
