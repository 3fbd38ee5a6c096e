//! A value for each of the two compilers.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One of the two compilers compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Base,
    Diff,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Base, Side::Diff];

    pub fn name(self) -> &'static str {
        match self {
            Side::Base => "base",
            Side::Diff => "diff",
        }
    }

    pub fn other(self) -> Side {
        match self {
            Side::Base => Side::Diff,
            Side::Diff => Side::Base,
        }
    }
}

/// A value for each compiler, as `[base, diff]`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(from = "(T, T)")]
#[schemars(rename = "Pair_of_{T}", into = "(T, T)")]
pub struct Pair<T> {
    pub base: T,
    pub diff: T,
}

impl<T> From<(T, T)> for Pair<T> {
    fn from((base, diff): (T, T)) -> Self {
        Self { base, diff }
    }
}

impl<T: Serialize> Serialize for Pair<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.base, &self.diff).serialize(serializer)
    }
}

impl<T> Pair<T> {
    pub const fn new(base: T, diff: T) -> Self {
        Self { base, diff }
    }

    pub fn of(mut value: impl FnMut(Side) -> T) -> Self {
        Self::new(value(Side::Base), value(Side::Diff))
    }

    /// Like [`Pair::of`], with the two sides made at the same time. The base's error comes first.
    pub fn try_in_parallel<E: Send>(value: impl Fn(Side) -> Result<T, E> + Sync) -> Result<Self, E>
    where
        T: Send,
    {
        let (base, diff) = rayon::join(|| value(Side::Base), || value(Side::Diff));
        Ok(Pair::new(base?, diff?))
    }

    pub fn map<U>(self, mut f: impl FnMut(T) -> U) -> Pair<U> {
        Pair::new(f(self.base), f(self.diff))
    }

    pub fn try_map<U, E>(self, mut f: impl FnMut(T) -> Result<U, E>) -> Result<Pair<U>, E> {
        Ok(Pair::new(f(self.base)?, f(self.diff)?))
    }

    pub fn as_ref(&self) -> Pair<&T> {
        Pair::new(&self.base, &self.diff)
    }

    pub fn differs(&self) -> bool
    where
        T: PartialEq,
    {
        self.base != self.diff
    }
}

impl<T: Default> Pair<T> {
    /// `value` on one side, and zero or nothing on the other.
    pub fn on(side: Side, value: T) -> Self {
        if side == Side::Base { Pair::new(value, T::default()) } else { Pair::new(T::default(), value) }
    }
}

impl<T> Pair<Option<T>> {
    /// A value that one side has and the other lacks.
    pub fn only(side: Side, value: T) -> Self {
        Pair::on(side, Some(value))
    }

    pub fn both(self) -> Option<Pair<T>> {
        self.base.zip(self.diff).map(Pair::from)
    }
}

impl<T: PartialEq> Pair<Option<T>> {
    /// Whether both sides have a value, and it is the same.
    pub fn agrees(&self) -> bool {
        self.base.is_some() && !self.differs()
    }

    /// Whether both sides have a value, and the two differ.
    pub fn disagrees(&self) -> bool {
        self.base.is_some() && self.diff.is_some() && self.differs()
    }
}

impl<Items: IntoIterator> Pair<Items> {
    /// For each key, the items of each side that have it, in their order.
    pub fn grouped<Key: Ord>(self, key: impl Fn(Side, &Items::Item) -> Key) -> BTreeMap<Key, Pair<Vec<Items::Item>>> {
        let mut groups = BTreeMap::<Key, Pair<Vec<_>>>::new();
        for (side, items) in Side::BOTH.into_iter().zip([self.base, self.diff]) {
            items.into_iter().for_each(|item| groups.entry(key(side, &item)).or_default()[side].push(item));
        }
        groups
    }
}

impl<T> std::ops::Index<Side> for Pair<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Base => &self.base,
            Side::Diff => &self.diff,
        }
    }
}

impl<T> std::ops::IndexMut<Side> for Pair<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Base => &mut self.base,
            Side::Diff => &mut self.diff,
        }
    }
}

impl<T: Copy + Into<i128>> Pair<T> {
    /// Diff minus base.
    pub fn delta(self) -> i128 {
        self.diff.into() - self.base.into()
    }

    /// The change in percent of the base. `None` when the base is 0, where no percentage is true.
    pub fn percent(self) -> Option<f64> {
        let base: i128 = self.base.into();
        (base != 0).then(|| self.delta() as f64 * 100.0 / base.abs() as f64)
    }
}

impl Pair<u64> {
    pub fn is_zero(self) -> bool {
        self == Self::default()
    }
}

/// Saturates, since a job file can hold any number.
impl std::ops::AddAssign for Pair<u64> {
    fn add_assign(&mut self, other: Self) {
        self.base = self.base.saturating_add(other.base);
        self.diff = self.diff.saturating_add(other.diff);
    }
}

impl std::iter::Sum for Pair<u64> {
    fn sum<Pairs: Iterator<Item = Self>>(pairs: Pairs) -> Self {
        let mut sum = Pair::default();
        pairs.for_each(|pair| sum += pair);
        sum
    }
}
