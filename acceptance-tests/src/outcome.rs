//! What a finished command said.

use std::fmt;
use std::time::Duration;

use sandbox::Object;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub is_error: bool,
    pub summary: String,
    pub detail: String,
    /// The resource, or else the labels of the block that the CLI points into.
    pub address: String,
    /// The first word of the line that the CLI points at: an attribute, a block type, or `resource`.
    pub attribute: String,
}

impl Diagnostic {
    fn parse(json: &Value) -> Self {
        let line = json.text("/snippet/code").trim_start();
        let enclosing_block =
            || json.text("/snippet/context").split('"').skip(1).step_by(2).collect::<Vec<_>>().join(".");
        Self {
            is_error: json["severity"] == "error",
            summary: json.text("/summary").into(),
            detail: json.text("/detail").into(),
            address: json["address"].as_str().map_or_else(enclosing_block, Into::into),
            attribute: line.chars().take_while(|it| it.is_alphanumeric() || *it == '_').collect(),
        }
    }

    /// Whether the summary and the detail, between them, hold every one of `words`.
    pub fn mentions(&self, words: &[&str]) -> bool {
        words.iter().all(|word| self.summary.contains(word) || self.detail.contains(word))
    }
}

pub struct Outcome {
    pub command: String,
    /// `None` if a signal ended the command.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    #[track_caller]
    pub fn expect_success(self) -> Self {
        assert!(self.succeeded(), "{self}");
        self
    }

    #[track_caller]
    pub fn expect_failure(self) -> Self {
        assert!(!self.succeeded(), "expected a failure, but {self}");
        self
    }

    /// The JSON documents that a command with `-json` printed.
    pub fn documents(&self) -> impl Iterator<Item = Value> {
        serde_json::Deserializer::from_str(&self.stdout).into_iter().map_while(Result::ok)
    }

    /// The messages of one type, such as `planned_change` or `list_resource_found`.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.documents().filter(|event| event["type"] == kind).collect()
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let of_document = |document: Value| {
            let entries = document.get("diagnostic").into_iter().chain(document.items("/diagnostics"));
            entries.map(Diagnostic::parse).collect::<Vec<_>>()
        };
        self.documents().flat_map(of_document).collect()
    }

    pub fn errors(&self) -> Vec<Diagnostic> {
        self.diagnostics().into_iter().filter(|it| it.is_error).collect()
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.diagnostics().into_iter().filter(|it| !it.is_error).collect()
    }

    /// Fails unless one error holds all of `words`.
    #[track_caller]
    pub fn assert_error(&self, words: &[&str]) -> &Self {
        assert!(self.errors().iter().any(|it| it.mentions(words)), "no error mentions {words:?}: {self}");
        self
    }

    /// Fails unless one error points at `attribute` and holds all of `words`.
    #[track_caller]
    pub fn assert_error_at(&self, attribute: &str, words: &[&str]) -> &Self {
        let found = self.errors().iter().any(|it| it.attribute == attribute && it.mentions(words));
        assert!(found, "no error at {attribute} mentions {words:?}: {self}");
        self
    }

    #[track_caller]
    pub fn assert_warning(&self, words: &[&str]) -> &Self {
        assert!(self.warnings().iter().any(|it| it.mentions(words)), "no warning mentions {words:?}: {self}");
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "`{}` exited with {:?} after {:.1?}", self.command, self.exit_code, self.elapsed)?;
        let diagnostics = self.diagnostics();
        if diagnostics.is_empty() {
            writeln!(formatter, "{}", self.stdout)?;
        }
        for Diagnostic { is_error, summary, detail, address, attribute } in diagnostics {
            let severity = if is_error { "Error" } else { "Warning" };
            writeln!(formatter, "{severity} ({address} at {attribute}): {summary}\n{detail}\n")?;
        }
        formatter.write_str(&self.stderr)
    }
}
