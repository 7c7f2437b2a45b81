//! Everything that has a reference page, and where its files are.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use schema::{Block, Field};
use tfplugin::Provider;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Provider,
    Resource,
    DataSource,
    Ephemeral,
    List,
}

impl Section {
    pub const ALL: [Self; 5] = [Self::Provider, Self::Resource, Self::DataSource, Self::Ephemeral, Self::List];

    /// As the registry names it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Provider => "Provider",
            Self::Resource => "Resource",
            Self::DataSource => "Data Source",
            Self::Ephemeral => "Ephemeral Resource",
            Self::List => "List Resource",
        }
    }

    fn slug(self) -> String {
        self.title().to_lowercase().replace(' ', "-")
    }

    /// Its folder under `docs/`, `examples/` and `schemas/`.
    pub fn folder(self) -> Option<String> {
        (self != Self::Provider).then(|| format!("{}s", self.slug()))
    }
}

pub struct Entry<'a> {
    pub section: Section,
    pub name: &'a str,
    pub block: &'a Block,
    /// The version of a resource's state format.
    pub version: Option<i64>,
}

pub fn entries<S>(provider: &Provider<S>) -> Vec<Entry<'_>> {
    let entry = |section, name, block| Entry { section, name, block, version: None };
    let mut entries = vec![entry(Section::Provider, "hcp", provider.config)];
    for (name, handler) in &provider.resources {
        entries.push(Entry { version: Some(handler.version()), ..entry(Section::Resource, name, handler.schema()) });
        entries.extend(handler.list_schema().map(|block| entry(Section::List, name, block)));
    }
    entries
        .extend(provider.data_sources.iter().map(|(name, handler)| entry(Section::DataSource, name, handler.schema())));
    entries.extend(
        provider.ephemeral_resources.iter().map(|(name, handler)| entry(Section::Ephemeral, name, handler.schema())),
    );
    entries
}

impl Entry<'_> {
    /// The registry leaves the provider's own prefix out of a page's name.
    pub fn page(&self) -> String {
        let stem = self.name.strip_prefix("hcp_").unwrap_or(self.name);
        self.section.folder().map_or("index.md".into(), |folder| format!("{folder}/{stem}.md"))
    }

    /// The secrets of the provider and of an ephemeral resource need no such mark, since neither is ever saved.
    pub fn is_write_only(&self, field: &Field) -> bool {
        self.section == Section::Resource && field.is_write_only()
    }

    pub fn schema_file(&self) -> String {
        self.section.folder().map_or("provider.json".into(), |folder| format!("{folder}/{}.json", self.name))
    }

    pub fn example_folder(&self) -> PathBuf {
        let folder = self.section.folder().map_or("provider".into(), |folder| format!("{folder}/{}", self.name));
        crate::repository().join("examples").join(folder)
    }

    pub fn example(&self) -> Result<String> {
        if self.section == Section::List {
            let advice =
                "# In a .tfquery.hcl file. `terraform query -generate-config-out=found.tf` writes the imports.";
            return Ok(format!("{advice}\nlist {:?} \"all\" {{\n  provider = hcp\n}}\n", self.name));
        }
        let path = self.example_folder().join(format!("{}.tf", self.section.slug()));
        fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))
    }
}
