//! `#[derive(Choice)]`.

use darling::ast::Data;
use darling::{FromDeriveInput, FromVariant};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;

#[derive(FromDeriveInput)]
#[darling(supports(enum_unit))]
pub struct Enum {
    ident: Ident,
    data: Data<Variant, ()>,
}

#[derive(FromVariant)]
#[darling(attributes(schema))]
struct Variant {
    ident: Ident,
    rename: Option<String>,
}

pub fn expand(Enum { ident, data }: Enum) -> darling::Result<TokenStream> {
    let variants = data.take_enum().unwrap_or_default();
    let names: Vec<_> = variants.iter().map(|v| v.rename.clone().unwrap_or_else(|| v.ident.to_string())).collect();
    let idents: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
    Ok(quote! {
        impl ::schema::Text for #ident {
            const CHOICES: &'static [&'static str] = &[#(#names),*];

            fn parse(text: &str) -> ::std::result::Result<Self, ::std::string::String> {
                ::schema::parse_choice(text, <Self as ::schema::Text>::CHOICES, [#(Self::#idents),*])
            }
        }

        impl ::std::fmt::Display for #ident {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.write_str(match self { #(Self::#idents => #names),* })
            }
        }
    })
}
