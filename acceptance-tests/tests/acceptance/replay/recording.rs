//! A recording: one line for each watch event, and for the start and the end of each run of the CLI.

use acceptance_tests::Value;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Line {
    /// Counted from 1.
    #[serde(skip)]
    pub number: usize,
    pub ms: u64,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "UPPERCASE")]
pub enum Event {
    Step { step: String, hcl: String },
    Returned {},
    Added { object: Value },
    Modified { object: Value },
    Deleted { object: Value },
}

/// `name` is a branch and a file, as in `4.18/lifecycle`.
pub fn read(name: &str) -> Vec<Line> {
    let text = upstream_files::text(&format!("recordings/hypershift-{name}.jsonl"));
    let parse = |(index, line)| Line { number: index + 1, ..serde_json::from_str(line).unwrap() };
    text.lines().enumerate().map(parse).collect()
}

/// The names of all recordings, sorted.
pub fn names() -> Vec<String> {
    let entries = |path| std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap());
    let mut names = Vec::new();
    for folder in entries(upstream_files::path("recordings")) {
        let Some(branch) = folder.file_name().to_string_lossy().strip_prefix("hypershift-").map(str::to_owned) else {
            continue;
        };
        let files = entries(folder.path()).map(|file| file.file_name().to_string_lossy().into_owned());
        names.extend(files.filter_map(|file| Some(format!("{branch}/{}", file.strip_suffix(".jsonl")?))));
    }
    names.sort();
    names
}
