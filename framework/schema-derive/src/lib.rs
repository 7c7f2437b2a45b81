//! Derive macros for the `schema` crate, which documents their options.

mod choice;
mod options;
mod schema;
#[cfg(test)]
mod tests;

use darling::FromDeriveInput;
use proc_macro::TokenStream;

/// Makes a struct's fields the attributes and blocks of a schema.
#[proc_macro_derive(Schema, attributes(schema))]
pub fn derive_schema(input: TokenStream) -> TokenStream {
    derive(input, schema::expand)
}

/// Makes an enum's variants the values of a string, in any letter case. `#[schema(rename = "…")]` respells one.
#[proc_macro_derive(Choice, attributes(schema))]
pub fn derive_choice(input: TokenStream) -> TokenStream {
    derive(input, choice::expand)
}

fn derive<T: FromDeriveInput>(
    input: TokenStream,
    expand: fn(T) -> darling::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let input = syn::parse_macro_input!(input as syn::DeriveInput);
    T::from_derive_input(&input).and_then(expand).unwrap_or_else(darling::Error::write_errors).into()
}
