//! Every string in the stored job file of version 1 stays text, in two Markdown parsers.

use jit_report::{Summarize, Target};
use proptest::prelude::*;
use serde_json::Value;

use crate::support::*;

/// The tags in order, the text in code, and the text outside it.
fn dissect(html: &str) -> (Vec<&str>, String, String) {
    let (mut tags, mut code, mut prose, mut in_code) = (Vec::new(), String::new(), String::new(), false);
    for (tag, text) in html.split('<').filter_map(|piece| piece.split_once('>')) {
        let name = tag.split(' ').next().unwrap();
        in_code = name == "code" || (in_code && name != "/code");
        tags.push(name);
        let text = text
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&quot;", "\"")
            .replace("&#35;", "#")
            .replace("&amp;", "&");
        if in_code { &mut code } else { &mut prose }.push_str(&text);
    }
    (tags, code, prose)
}

/// The stored job, with `text` in every string that is not one of the format's own words.
fn job_with(text: &str) -> Value {
    fn fill(value: &mut Value, key: &str, text: &str) {
        let is_fixed = |word: &str| {
            ["format", "kind", "origin", "tier", "side", "lacking", "code", "basis", "better", "remark", "shard"]
                .contains(&key)
                || ["major", "minor", "helper", "jump"].contains(&word)
        };
        match value {
            Value::String(lines) if key == "text" => {
                *lines = format!(" {0}\n-{0}\n+{0}\n", text.replace(['\n', '\r'], " "))
            }
            Value::String(word) if !is_fixed(word) && word.parse::<f64>().is_err() => *word = format!("{word}q{text}"),
            Value::Array(items) => items.iter_mut().for_each(|item| fill(item, key, text)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| fill(field, key, text)),
            _ => {}
        }
    }
    let mut job = serde_json::from_slice(&std::fs::read(fixture("v1/job.json")).unwrap()).unwrap();
    fill(&mut job, "", text);
    job
}

fn markdown_with(text: &str, target: Target) -> String {
    let scratch = Scratch::new();
    Summarize::new()
        .path(scratch.path(scratch.write("job.json", job_with(text).to_string())))
        .run()
        .to_markdown(target)
        .unwrap()
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = vec![
        "`", "```", "|", "<Option>", "__Canon__", "@team", "#16", "$x$", "*", "~", "\\", "&amp;", "</code>",
        "</details>", "<!--", "[a](b)", "\"", " ", "\n", "\n\n```\n", "\r", "é",
    ];
    prop::collection::vec(prop::sample::select(pieces), 1..7).prop_map(|pieces| pieces.concat() + "z")
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn any_string_leaves_the_structure_alone_and_stays_whole(text in hostile(), is_azure: bool) {
        let target = if is_azure { Target::Azure } else { Target::GitHub };
        let harmless = render(&markdown_with("z", target));
        let (tags, ..) = dissect(&harmless[0]);
        for html in render(&markdown_with(&text, target)) {
            let (found, code, prose) = dissect(&html);
            prop_assert_eq!(&found, &tags);
            let name = format!("Demo:Shrinks()q{}", text.replace('\n', "\\n").replace('\r', "\\r"));
            prop_assert!(code.contains(&name), "{} is not whole", name);
            prop_assert!(!prose.contains(['@', '#', '$', '`']), "{}", prose);
        }
    }
}
