//! The provider's resources, from the HCL of a recorded step.
//!
//! The recordings have one attribute to a line, and their only references are to names. An expression of any other
//! sort is left out, as is a block that no wait depends on.

use std::sync::LazyLock;

use acceptance_tests::{Value, json};
use engine::Definition;
use regex::Regex;

const KEPT_BLOCKS: [&str; 8] =
    ["resource", "node_pool", "autoscaling", "kubevirt", "azure", "agent", "dpu_cluster", "dpu_deployment"];

static ONE_LINE_BLOCK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?m)^([\w" ]+ \{)(.*)\}$"#).unwrap());
static BARE_KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([{,])(\w+)=").unwrap());

pub struct Configuration(Value);

impl Configuration {
    pub fn parse(hcl: &str) -> Self {
        let mut root = json!({});
        // The name and the labels of each block that is open.
        let mut open: Vec<Vec<&str>> = Vec::new();
        let hcl = ONE_LINE_BLOCK.replace_all(hcl, "$1\n$2\n}");
        for line in hcl.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let attribute = line.split_once('=').map(|(name, text)| (name.trim(), evaluate(text.trim(), &root)));
            match line.strip_suffix(" {") {
                Some(header) => open.push(header.split(' ').map(|word| word.trim_matches('"')).collect()),
                None if line == "}" => _ = open.pop(),
                None => assert!(attribute.is_some(), "this line is neither an attribute nor a block: {line}"),
            }
            if open.iter().all(|header| KEPT_BLOCKS.contains(&header[0])) {
                let block = open
                    .iter()
                    .flatten()
                    .fold(&mut root, |parent, word| parent.as_object_mut().unwrap().entry(*word).or_insert(json!({})));
                attribute.into_iter().for_each(|(name, value)| block[name] = value);
            }
        }
        Self(root["resource"].take())
    }

    /// The resource of this type. No recording has two.
    pub fn resource<R: Definition>(&self) -> Option<R> {
        let body = self.0.get(R::TYPE.name)?.as_object()?.values().next()?;
        Some(R::decode(&body.into()).unwrap_or_else(|problem| panic!("{problem:?} in {body}")))
    }
}

fn evaluate(expression: &str, root: &Value) -> Value {
    let literal = serde_json::from_str(&BARE_KEY.replace_all(expression, "$1\"$2\":"));
    literal.unwrap_or_else(|_| root["resource"].pointer(&format!("/{}", expression.replace('.', "/"))).cloned().into())
}
