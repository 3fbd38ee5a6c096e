//! Pairs that the user names, for a function that was renamed.

use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::model::{Pair, Side};

/// `OLD=NEW`: the one-sided function whose name holds the first text is the one whose name holds the second.
#[derive(Debug, Clone)]
pub struct ByHand {
    texts: Pair<String>,
    was_found: Arc<Pair<AtomicBool>>,
}

impl FromStr for ByHand {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let texts = text.split_once('=').filter(|(old, new)| !old.is_empty() && !new.is_empty());
        Ok(Pair::from(texts.ok_or("expected OLD=NEW, each a part of a method's name")?).into())
    }
}

impl From<Pair<&str>> for ByHand {
    fn from(texts: Pair<&str>) -> Self {
        ByHand { texts: texts.map(str::to_owned), was_found: Arc::default() }
    }
}

impl ByHand {
    /// The key under which the first of `pairs` that names a function puts it.
    pub fn key(pairs: &[ByHand], side: Side, name: &str) -> Option<String> {
        let at = pairs.iter().position(|pair| name.contains(&pair.texts[side]))?;
        pairs[at].was_found[side].store(true, Ordering::Relaxed);
        Some(format!("{at} "))
    }

    /// After the comparison, what was wrong with this pair, if it named nothing.
    pub fn complaint(&self) -> Option<String> {
        let is_unused = Side::BOTH.into_iter().any(|side| !self.was_found[side].load(Ordering::Relaxed));
        let Pair { base, diff } = &self.texts;
        is_unused.then(|| {
            format!(
                "--pair {base}={diff} pairs nothing: it needs a method only in the base whose name holds \"{base}\", \
                 and one only in the diff whose name holds \"{diff}\"; in object code, both must be in one file"
            )
        })
    }
}
