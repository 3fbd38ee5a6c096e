//! A short text that many methods repeat, such as a metric's name or an instruction's shape.
//!
//! A word is one pointer wide, and equal words made on one thread share their text.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

/// A thread forgets its words past this many, so that a long-lived program does not grow.
const REMEMBERED: usize = 1 << 16;

thread_local! {
    static KNOWN: RefCell<HashSet<Word>> = RefCell::default();
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Word(Arc<String>);

impl Ord for Word {
    fn cmp(&self, other: &Word) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) { Ordering::Equal } else { self.0.cmp(&other.0) }
    }
}

impl PartialOrd for Word {
    fn partial_cmp(&self, other: &Word) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Word {
        KNOWN.with_borrow_mut(|known| {
            if let Some(word) = known.get(text) {
                return word.clone();
            } else if known.len() >= REMEMBERED {
                known.clear();
            }
            let word = Word(Arc::new(text.to_owned()));
            known.insert(word.clone());
            word
        })
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Word {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        self
    }
}

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Word;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Word, E> {
                Ok(text.into())
            }
        }

        deserializer.deserialize_str(Visitor)
    }
}
