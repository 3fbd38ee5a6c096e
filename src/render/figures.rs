//! How numbers are written. Signs are ASCII, and a change that is not zero never prints as zero.

use super::text::{Span, Text, Tone, name, text};
use crate::model::{Better, CommitDate, Decimal, Pair, PercentRange};
use crate::report::{Judgement, Movement, Split};

fn figure(digits: String) -> Text {
    Span::Figure(digits, Tone::Plain).into()
}

fn grouped(digits: &str) -> String {
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",") + fraction
}

fn sign(value: f64) -> &'static str {
    if value < 0.0 {
        "-"
    } else if value > 0.0 {
        "+"
    } else {
        ""
    }
}

pub fn tone(judgement: Judgement) -> Tone {
    match judgement {
        Judgement::Better => Tone::Good,
        Judgement::Worse => Tone::Bad,
        Judgement::Neutral => Tone::Plain,
    }
}

/// The tone of a change where lower is better.
pub fn cost_tone(change: f64) -> Tone {
    tone(Judgement::of(Better::Lower, change))
}

pub fn count(value: impl TryInto<u64>) -> Text {
    figure(grouped(&value.try_into().unwrap_or(0).to_string()))
}

/// A number that names something, such as a line or a context, and so has no separators.
pub fn ordinal(value: impl Into<u64>) -> Text {
    figure(value.into().to_string())
}

/// `1 method`, `2 methods`.
pub fn counted(value: impl TryInto<u64>, noun: &'static str) -> Text {
    let value = value.try_into().unwrap_or(0);
    text![count(value), " ", noun, (value != 1).then_some("s")]
}

/// `20 → 23`.
pub fn from_to(values: Pair<impl TryInto<u64>>) -> Text {
    text![count(values.base), " → ", count(values.diff)]
}

/// `20 → 23`, or `absent → 23`.
pub fn from_to_or_absent(values: Pair<Option<impl TryInto<u64>>>) -> Text {
    let Pair { base, diff } = values.map(|value| value.map_or("absent".into(), count));
    text![base, " → ", diff]
}

/// `20 → 23 bytes`.
pub fn counted_from_to(values: Pair<impl TryInto<u64>>, noun: &'static str) -> Text {
    text![count(values.base), " → ", counted(values.diff, noun)]
}

pub fn is_or_are(count: u64) -> &'static str {
    if count == 1 { "is" } else { "are" }
}

pub fn signed(value: impl Into<i128>) -> Text {
    let value = value.into();
    figure(format!("{}{}", sign(value as f64), grouped(&value.unsigned_abs().to_string())))
}

/// A change where lower is better.
pub fn delta(value: impl Into<i128>) -> Text {
    let value = value.into();
    signed(value).toned(cost_tone(value as f64))
}

pub fn delta_bytes(value: impl Into<i128>) -> Text {
    let value = value.into();
    text![delta(value), if value.abs() == 1 { " byte" } else { " bytes" }]
}

/// `-602 / +406`.
pub fn saved_and_added(bytes: Pair<u64>) -> Text {
    text![delta(-i128::from(bytes.base)), " / ", delta(bytes.diff)]
}

pub fn split_bytes(split: Split) -> Text {
    saved_and_added(Pair::new(split.saved, split.added))
}

/// `60 / 36 / 39`.
pub fn split_methods(split: Split) -> Text {
    Text::join([split.smaller, split.larger, split.same_size].map(count), " / ")
}

/// Two decimal places, or as many as it takes to show the first digit.
fn places(value: f64) -> usize {
    let size = value.abs();
    if size == 0.0 || size >= 0.005 { 2 } else { (-size.log10()).ceil().min(12.0) as usize }
}

fn decimals(value: f64) -> String {
    grouped(&format!("{:.*}", places(value), value.abs()))
}

/// A signed change in percent, with no tone.
pub fn percent(value: f64) -> Text {
    percent_to(places(value), value)
}

fn percent_to(places: usize, value: f64) -> Text {
    figure(format!("{}{}%", sign(value), grouped(&format!("{:.places$}", value.abs()))))
}

pub fn cost_percent(value: f64) -> Text {
    percent(value).toned(cost_tone(value))
}

/// A change that is past a limit, with enough decimals that it does not read as the limit.
pub fn percent_past(value: f64, limit: f64) -> Text {
    percent_to(places(value).max(places(value - limit)), value).toned(cost_tone(value))
}

/// A geometric mean as the change that it stands for.
pub fn ratio(value: f64) -> Text {
    cost_percent((value - 1.0) * 100.0)
}

/// `-196 (-0.02%)`, or `+5 (from 0)`.
pub fn net<T: Copy + Into<i128>>(sums: Pair<T>) -> Text {
    match sums.percent() {
        _ if sums.delta() == 0 => count(0),
        Some(change) => text![signed(sums.delta()), " (", percent(change), ")"].toned(cost_tone(change)),
        None => text![delta(sums.delta()), " (from 0)"],
    }
}

/// `part` as a percentage of `whole`.
pub fn share(part: u64, whole: u64) -> Text {
    figure(format!("{}%", decimals(part as f64 * 100.0 / whole.max(1) as f64)))
}

/// `part` as a whole percentage of `whole`. It never rounds to 0% or to 100%.
pub fn rough_share(part: u64, whole: u64) -> Text {
    let share = (part as f64 * 100.0 / whole.max(1) as f64).round();
    figure(if part > 0 && share == 0.0 {
        "<1%".to_owned()
    } else {
        format!("{}%", if part < whole { share.min(99.0) } else { share })
    })
}

/// A limit as the user gave it.
pub fn limit(percent: f64) -> Text {
    figure(format!("{percent}%"))
}

/// Throughput is read to two decimals, below which it is noise.
pub fn throughput(value: f64) -> Text {
    cost_percent(if Movement::is_visible(value) { value } else { 0.0 })
}

/// One figure when both ends print alike.
pub fn range(range: PercentRange) -> Text {
    let (low, high) = (throughput(range.min_percent), throughput(range.max_percent));
    if low == high { low } else { text![low, " to ", high] }
}

pub fn decimal(value: Decimal, is_change: bool) -> Text {
    let digits =
        value.to_whole().map_or_else(|| decimals(value.to_f64()), |whole| grouped(&whole.unsigned_abs().to_string()));
    let sign = sign(value.to_f64());
    figure(format!("{}{digits}", if is_change || sign == "-" { sign } else { "" }))
}

/// The first seven digits of a hash, and anything else whole.
pub fn commit(hash: &str) -> Text {
    name(if hash.bytes().all(|byte| byte.is_ascii_hexdigit()) { hash.get(..7).unwrap_or(hash) } else { hash })
}

pub fn day(date: CommitDate) -> Text {
    figure(date.day().to_string())
}

/// `a, b, c and 4 more`.
pub fn list(items: impl IntoIterator<Item = Text>, most: usize) -> Text {
    let mut items: Vec<Text> = items.into_iter().collect();
    let more = items.len().saturating_sub(most);
    items.truncate(most);
    text![Text::join(items, ", "), (more > 0).then(|| text![" and ", count(more), " more"])]
}

pub fn names<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> Text {
    list(items.into_iter().map(name), 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_expected() {
        let range = |min_percent, max_percent| range(PercentRange { min_percent, max_percent });
        for (text, shown) in [
            (signed(-1_234_567), "-1,234,567"),
            (saved_and_added(Pair::new(602, 0)), "-602 / 0"),
            (net(Pair::new(1000_u64, 990)), "-10 (-1.00%)"),
            (net(Pair::new(0_u64, 5)), "+5 (from 0)"),
            (percent(-0.00042), "-0.0004%"),
            (range(-0.001, 0.004), "0.00%"),
            (range(0.261, 0.264), "+0.26%"),
            (range(-1.4833, 3.6449), "-1.48% to +3.64%"),
            (rough_share(999, 1000), "99%"),
        ] {
            assert_eq!(text.plain(), shown);
        }
    }
}
