//! JSON files, with errors that name the line and the field.

use std::path::Path;

use serde::Deserialize;

use super::files::{MIB, excerpt};
use crate::error::{Error, Result};

/// A job file takes about 250 bytes for each changed method.
pub const MAX_JSON_BYTES: u64 = 1024 * MIB;
/// Our formats nest 8 deep.
const MAX_DEPTH: usize = 128;

/// The two fields that say what a file of ours is, whatever else it holds.
#[derive(Deserialize)]
pub struct Envelope {
    pub format: Option<String>,
    pub version: Option<u64>,
}

impl Envelope {
    pub fn require(&self, path: &Path, format: &str, version: u32) -> Result<()> {
        match (self.format.as_deref(), self.version) {
            (Some(stated), _) if stated != format => Err(format!("its format is \"{stated}\", not \"{format}\"")),
            (None, _) => Err(format!("it has no \"format\": \"{format}\"")),
            (_, Some(stated)) if stated > version.into() => Err(format!(
                "it has format version {stated}, and this release reads up to {version}: upgrade jit-report"
            )),
            (_, None | Some(0)) => Err("it has no \"version\"".to_owned()),
            _ => Ok(()),
        }
        .map_err(|reason| Error::in_file(path, reason))
    }
}

pub fn parse<'a, T: Deserialize<'a>>(path: &Path, text: &'a [u8]) -> Result<T> {
    // Tracking the field's path is slow, so it is done only to explain a failure.
    serde_json::from_slice(text).map_err(|first| {
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(text));
        let field = tracked.err().map(|error| error.path().to_string()).filter(|field| field != "." && first.is_data());
        let message = first.to_string();
        let reason = excerpt(message.split(" at line ").next().unwrap_or_default());
        let explained = match field {
            _ if text.trim_ascii().is_empty() => "the file is empty".to_owned(),
            _ if first.is_eof() => "the JSON ends early: the file is cut off".to_owned(),
            Some(field) => format!("{}: {reason}", excerpt(&field)),
            None => format!("column {}: {reason}", first.column()),
        };
        Error::at_line(path, first.line() as u64, explained)
    })
}

/// Refuses a file that opens with more brackets than any of ours holds. Deeper in, the parser has the same limit.
pub fn refuse_deep_nesting(path: &Path, text: &[u8]) -> Result<()> {
    let opening =
        text.iter().filter(|byte| !byte.is_ascii_whitespace()).take(MAX_DEPTH + 1).take_while(|&&byte| byte == b'[');
    if opening.count() > MAX_DEPTH {
        return Err(Error::at_line(path, 1, format_args!("JSON nested deeper than the limit of {MAX_DEPTH}")));
    }
    Ok(())
}
