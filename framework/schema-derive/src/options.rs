//! What `#[schema(…)]` may say on a struct and on its fields.

use darling::ast::Data;
use darling::util::{Flag, PathList};
use darling::{FromDeriveInput, FromField, FromMeta};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, Type, Visibility};

#[derive(FromDeriveInput)]
#[darling(attributes(schema), forward_attrs(doc), supports(struct_named))]
pub struct Struct {
    pub ident: Ident,
    pub vis: Visibility,
    pub attrs: Vec<Attribute>,
    pub data: Data<(), Field>,
    #[darling(multiple)]
    pub exactly_one_of: Vec<PathList>,
    #[darling(multiple)]
    pub at_most_one_of: Vec<PathList>,
    #[darling(multiple)]
    pub check: Vec<syn::Path>,
}

#[derive(FromField)]
#[darling(attributes(schema), forward_attrs(doc))]
pub struct Field {
    pub ident: Option<Ident>,
    pub ty: Type,
    pub attrs: Vec<Attribute>,
    pub rename: Option<String>,
    pub block: Flag,
    pub flatten: Flag,
    pub required: Flag,
    pub default: Option<Verbatim>,
    pub min: Option<Verbatim>,
    pub max: Option<Verbatim>,
    #[darling(default)]
    pub requires: PathList,
    #[darling(multiple)]
    pub check: Vec<Verbatim>,
    pub identity: Flag,
    pub immutable: Flag,
    pub computed: Flag,
    pub local: Flag,
    pub exact: Flag,
    pub sticky: Flag,
    pub by_key: Flag,
    #[darling(default)]
    pub follows: PathList,
    pub at: Option<String>,
    pub since: Option<Verbatim>,
}

/// An expression as it was written. Darling's own `Expr` would parse the contents of a string literal as code.
pub struct Verbatim(pub Expr);

impl FromMeta for Verbatim {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        Ok(Self(expr.clone()))
    }
}

impl Field {
    pub fn rust_name(&self) -> String {
        self.ident.as_ref().map(|ident| ident.unraw().to_string()).unwrap_or_default()
    }

    /// The name that users write; empty if the field is flattened.
    pub fn name(&self) -> String {
        match &self.rename {
            _ if self.flatten.is_present() => String::new(),
            Some(name) => name.clone(),
            None => self.rust_name(),
        }
    }
}

/// A doc comment as Markdown, each paragraph on one line.
pub fn documentation(attrs: &[Attribute]) -> String {
    let lines = attrs.iter().filter_map(|attr| match &attr.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
        _ => None,
    });
    let lines: Vec<_> = lines.collect();
    lines.split(String::is_empty).map(|paragraph| paragraph.join(" ")).collect::<Vec<_>>().join("\n\n")
}
