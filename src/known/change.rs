//! One form for every change: of a run or a summary, and of a method, a one-sided method or a datum.

use std::sync::Arc;

use crate::model::{CodeHash, CollectionChanges, Datum, Decimal, Method, MetricChange, OneSided, Pair, Tier, Word};

/// This metric counts the compiler's own memory, and so says nothing of the code.
const COMPILER_MEMORY: &str = "BytesAllocated";

/// What tells a method from others. A part that is `None` is not known, and agrees with any.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    pub name: Arc<str>,
    pub file: Option<Word>,
    pub tier: Option<Tier>,
    pub tier_name: Option<Word>,
    /// Its context's number, or its place in its base file.
    pub context: Option<u32>,
}

/// One version of a method.
#[derive(Debug, Clone)]
pub struct Code {
    pub bytes: u64,
    pub hash: Option<CodeHash>,
    /// A hash of the addresses that `hash` leaves out, if the code has any.
    pub addresses: Option<CodeHash>,
    /// The metrics that are known. For a method on both sides, only those that moved are.
    pub metrics: Vec<(Word, Decimal)>,
}

pub struct Change {
    pub identity: Identity,
    /// `None` on a side that lacks the method.
    pub codes: Pair<Option<Code>>,
}

impl Code {
    pub fn of_one_sided(method: &OneSided) -> Code {
        let metrics = method.metrics.to_vec();
        Code { bytes: method.bytes.into(), hash: method.hash, addresses: method.addresses, metrics }
    }

    pub fn metric(&self, name: &Word) -> Option<Decimal> {
        self.metrics.iter().find(|(own, _)| own == name).map(|(_, value)| *value)
    }

    /// Whether the two may be the same code, apart from addresses and the padding that follows from those.
    pub fn may_be(&self, other: &Code) -> bool {
        let hashes = Pair::new(self.hash, other.hash).both();
        let may_be_padded = hashes.is_some() && self.addresses != other.addresses;
        (self.bytes == other.bytes || may_be_padded) && !hashes.is_some_and(|hashes| hashes.differs())
    }

    pub fn has_figures_of(&self, other: &Code) -> bool {
        let agrees = |(name, value): &(Word, Decimal)| {
            &**name == COMPILER_MEMORY || other.metric(name).is_none_or(|theirs| theirs == *value)
        };
        self.bytes == other.bytes && self.metrics.iter().all(agrees)
    }
}

fn both_sides(
    bytes: Pair<u32>,
    hashes: Option<Pair<CodeHash>>,
    addresses: Pair<Option<CodeHash>>,
    metrics: &[MetricChange],
) -> Pair<Option<Code>> {
    Pair::of(|side| {
        let value = |moved: &MetricChange| (moved.0.clone(), Decimal::from_f64(moved.1[side]).unwrap_or_default());
        let hash = hashes.map(|hashes| hashes[side]);
        Some(Code {
            bytes: bytes[side].into(),
            hash,
            addresses: addresses[side],
            metrics: metrics.iter().map(value).collect(),
        })
    })
}

impl Change {
    pub fn of_method(method: &Method) -> Change {
        let identity = Identity {
            name: method.name.clone(),
            file: method.file.clone(),
            tier: method.tier,
            tier_name: method.tier_name.clone(),
            context: Some(method.context),
        };
        Change { identity, codes: both_sides(method.bytes, method.hashes, method.addresses, &method.metrics) }
    }

    pub fn of_one_sided(method: &OneSided) -> Change {
        let identity = Identity {
            name: (*method.name).into(),
            file: Some(method.file.clone()),
            tier: Some(method.tier),
            tier_name: method.tier_name.clone(),
            context: None,
        };
        Change { identity, codes: Pair::only(method.side, Code::of_one_sided(method)) }
    }

    pub fn of_datum(datum: &Datum) -> Change {
        let identity = Identity { name: (*datum.name).into(), file: Some(datum.file.clone()), ..Identity::default() };
        let code = |side| {
            Some(Code { bytes: datum.bytes[side]?, hash: datum.hashes[side], addresses: None, metrics: Vec::new() })
        };
        Change { identity, codes: Pair::of(code) }
    }

    /// The changes of a stored collection's methods, one-sided ones included.
    pub fn all_of(stored: &CollectionChanges<'_>) -> impl Iterator<Item = Change> {
        let changed = stored.changed_methods.iter().enumerate().map(|(at, (name, base, diff))| {
            let details = stored.changed_details.get(at);
            let identity = Identity {
                name: (**name).into(),
                file: details.and_then(|details| details.file.clone()),
                tier: details.and_then(|details| details.tier),
                tier_name: details.and_then(|details| details.tier_name.clone()),
                context: stored.changed_contexts.get(at).copied().or_else(|| details?.position),
            };
            let (hashes, metrics) = details.map_or((None, &[][..]), |details| (details.hashes, &details.metrics));
            let addresses = details.map(|details| details.addresses).unwrap_or_default();
            Change { identity, codes: both_sides(Pair::new(*base, *diff), hashes, addresses, metrics) }
        });
        changed.chain(stored.one_sided.iter().map(Change::of_one_sided))
    }
}
