//! The page's script and styles, joined from their modules, and the policy that allows only them.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

macro_rules! sources {
    ($folder:literal: $($file:literal),*) => {
        [$(include_str!(concat!("../../../templates/page/", $folder, "/", $file))),*]
    };
}

pub struct Assets {
    pub script: String,
    pub style: String,
    pub policy: String,
}

impl Assets {
    pub fn new() -> Assets {
        // Each module comes after those that it imports.
        let script = bundle(&sources!("script":
            "dom.js", "format.js", "names.js", "unpack.js", "data.js", "measures.js", "detail.js", "state.js",
            "keys.js", "choices.js", "order.js", "query.js", "csv.js", "list.js", "filters.js", "tokens.js",
            "align.js", "arrows.js", "listing.js", "reader.js", "account.js", "viewer.js", "main.js"
        ));
        let style = bundle(&sources!("style":
            "theme.css", "layout.css", "charts.css", "code.css", "explorer.css", "viewer.css", "profiles.css",
            "adapt.css"
        ));
        Assets::of(script, style)
    }

    pub fn of_history() -> Assets {
        let script = bundle(&sources!("script": "dom.js", "format.js", "unpack.js"))
            + &bundle(&sources!("../history": "data.js", "view.js", "chart.js", "sections.js", "main.js"));
        let style = bundle(&sources!("style": "theme.css", "layout.css", "charts.css", "explorer.css", "adapt.css"))
            + &bundle(&sources!("../history": "history.css"));
        Assets::of(script, style)
    }

    fn of(script: String, style: String) -> Assets {
        let hash = |source: &str| BASE64_STANDARD.encode(Sha256::digest(source));
        let policy = format!(
            "default-src 'none'; script-src 'sha256-{}' 'sha256-{}'; style-src 'sha256-{}'; base-uri 'none'; \
             form-action 'none'",
            hash(&script),
            hash(super::profiles::SCRIPT),
            hash(&style)
        );
        Assets { script, style, policy }
    }
}

/// The modules share one scope, so their one-line imports can go, and building needs no JavaScript tool.
fn bundle(sources: &[&str]) -> String {
    let lines = sources.iter().flat_map(|source| source.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}
