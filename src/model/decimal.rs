//! Fixed-point numbers, whose sums do not depend on the order of adding.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pair;

const SCALE: i128 = 1_000_000;
const PLACES: usize = 6;
/// A number with more whole digits is held at the cap. PerfScore can pass it, since block weights go up to 3.4e38.
const MAX_WHOLE_DIGITS: usize = 30;
/// Far enough below `i128::MAX` that a sum or difference of two cannot overflow.
const CAP: i128 = 10_i128.pow(MAX_WHOLE_DIGITS as u32) * SCALE;

/// A number with up to six decimals, as a string so that no JSON library rounds it. It is capped at 1e30.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend("pattern" = r"^-?[0-9]+(\.[0-9]+)?$"))]
pub struct Decimal(i128);

impl Decimal {
    pub const ZERO: Decimal = Decimal(0);

    pub fn whole(value: impl Into<i128>) -> Self {
        Self(value.into() * SCALE)
    }

    /// `None` for what is not finite.
    pub fn from_f64(value: f64) -> Option<Self> {
        // Below this size a float holds every millionth, and multiplying is far quicker than printing.
        if value.abs() < 1e9 {
            return Some(Self((value * SCALE as f64).round() as i64 as i128));
        }
        Self::parse(format!("{value:.PLACES$}").as_bytes())
    }

    /// Reads `-12.5`. Decimals past the sixth are dropped.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
        let (whole, rest) = digits.split_at(digits.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let fraction = if rest.is_empty() { rest } else { rest.strip_prefix(b".")? };
        if whole.is_empty() || !fraction.iter().all(u8::is_ascii_digit) {
            return None;
        } else if whole.len() > MAX_WHOLE_DIGITS
            && whole.iter().rev().skip(MAX_WHOLE_DIGITS).any(|&digit| digit != b'0')
        {
            return Some(Self(sign * CAP));
        }
        let millionths = fraction
            .iter()
            .zip([100_000, 10_000, 1000, 100, 10, 1])
            .map(|(digit, worth)| u32::from(digit - b'0') * worth);
        let whole = whole.iter().fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
        Some(Self(sign * (whole * SCALE + i128::from(millionths.sum::<u32>()))))
    }

    /// Whether the true value may be larger.
    pub fn is_capped(self) -> bool {
        self.0.abs() >= CAP
    }

    pub fn to_f64(self) -> f64 {
        self.0 as f64 / SCALE as f64
    }

    /// `None` if the number has a fraction.
    pub fn to_whole(self) -> Option<i128> {
        (self.0 % SCALE == 0).then_some(self.0 / SCALE)
    }
}

/// The count of millionths, which is all that a ratio or a sign needs.
impl From<Decimal> for i128 {
    fn from(value: Decimal) -> i128 {
        value.0
    }
}

impl std::ops::AddAssign for Decimal {
    fn add_assign(&mut self, other: Self) {
        self.0 = (self.0 + other.0).clamp(-CAP, CAP);
    }
}

impl std::ops::Sub for Decimal {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl std::ops::AddAssign for Pair<Decimal> {
    fn add_assign(&mut self, other: Self) {
        self.base += other.base;
        self.diff += other.diff;
    }
}

impl Pair<Decimal> {
    /// Diff minus base.
    pub fn change(self) -> Decimal {
        self.diff - self.base
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let size = self.0.abs();
        let text = format!("{sign}{}.{:0PLACES$}", size / SCALE, size % SCALE);
        f.pad(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl From<Decimal> for String {
    fn from(value: Decimal) -> String {
        value.to_string()
    }
}

impl TryFrom<String> for Decimal {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(text.as_bytes()).ok_or("expected a decimal number, such as \"12.5\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips() {
        for (text, shown) in [("12.500000", "12.5"), ("-0.25", "-0.25"), ("100", "100"), ("0", "0"), ("1.0000009", "1")]
        {
            assert_eq!(Decimal::parse(text.as_bytes()).unwrap().to_string(), shown);
        }
    }

    #[test]
    fn a_float_gives_its_nearest_millionth() {
        for (value, shown) in [(0.1 + 0.2, "0.3"), (-4.35, "-4.35"), (999_999_999.000_001, "999999999.000001")] {
            assert_eq!(Decimal::from_f64(value).unwrap().to_string(), shown);
        }
    }

    #[test]
    fn huge_numbers_and_their_sums_stop_at_the_cap() {
        let mut sum = Decimal::from_f64(f32::MAX.into()).unwrap();
        (0..1000).for_each(|_| sum += sum);
        assert_eq!((sum.is_capped(), sum.to_string().len()), (true, 31));
        assert_eq!(Decimal::parse(b"4722366482869645213696.000000").unwrap().to_string(), "4722366482869645213696");
    }

    #[test]
    fn what_is_no_number_is_refused() {
        for text in ["", "-", ".5", "1.2.3", "1e5", "12x"] {
            assert_eq!(Decimal::parse(text.as_bytes()), None, "{text}");
        }
        assert_eq!(Decimal::from_f64(f64::NAN), None);
    }
}
