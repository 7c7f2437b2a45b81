//! What the derives refuse to compile, and the words of each error.

use darling::FromDeriveInput;
use syn::{DeriveInput, parse_quote};

use crate::{choice, schema};

fn error_of<T: FromDeriveInput>(
    input: &DeriveInput,
    expand: fn(T) -> darling::Result<proc_macro2::TokenStream>,
) -> String {
    T::from_derive_input(input).and_then(expand).expect_err("it compiles").to_string()
}

#[test]
fn a_mistake_in_a_schema_is_named() {
    let cases: [(DeriveInput, &str); 6] = [
        (parse_quote! { struct Pool { #[schema(imutable)] name: String } }, "Did you mean `immutable`"),
        (parse_quote! { struct Pool { #[schema(requires(size))] name: String } }, "no field `size`"),
        (parse_quote! { struct Pool { #[schema(check = fits(size))] name: String } }, "no field `size`"),
        (parse_quote! { #[schema(exactly_one_of(name, size))] struct Pool { name: String } }, "no field `size`"),
        (parse_quote! { struct Pool(String); }, "named fields"),
        (parse_quote! { enum Pool { Small } }, "named fields"),
    ];
    for (input, words) in cases {
        let error = error_of(&input, schema::expand);
        assert!(error.contains(words), "{error:?} lacks {words:?}");
    }
}

#[test]
fn a_choice_carries_no_data() {
    let error = error_of(&parse_quote! { enum Size { Small, Exactly(u32) } }, choice::expand);
    assert!(error.contains("no fields"), "{error}");
}
