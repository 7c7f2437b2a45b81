//! `#[derive(Schema)]`.

use darling::util::PathList;
use darling::{Error, Result};
use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, Ident};

use crate::options::{Field, Struct, Verbatim, documentation};

pub fn expand(input: Struct) -> Result<TokenStream> {
    let Struct { ident, vis, attrs, data, exactly_one_of, at_most_one_of, check: checks } = input;
    let fields = data.take_struct().map(|fields| fields.fields).unwrap_or_default();
    let doc = documentation(&attrs);
    let members: Vec<_> = fields.iter().map(|field| &field.ident).collect();
    let constants: Vec<_> = fields.iter().map(constant).collect();
    let types = fields.iter().map(|field| &field.ty);
    let names = fields.iter().map(Field::name);
    let defaults = fields.iter().map(default);
    let rows = fields.iter().map(|field| row(field, &fields)).collect::<Result<Vec<_>>>()?;
    let groups = exactly_one_of.iter().map(|group| (group, true)).chain(at_most_one_of.iter().map(|g| (g, false)));
    let alternatives = groups.map(|(group, required)| {
        let names = sibling_names(group, &fields)?;
        Ok(quote!(::schema::Alternatives { names: &[#(#names),*], required: #required }))
    });
    let alternatives = alternatives.collect::<Result<Vec<_>>>()?;

    Ok(quote! {
        #[allow(dead_code, missing_docs, private_interfaces)]
        impl #ident {
            #(#vis const #constants: ::schema::FieldRef<Self, #types> = ::schema::FieldRef::new(#names, || #defaults);)*
        }

        impl ::schema::Schema for #ident {
            fn block() -> &'static ::schema::Block {
                static BLOCK: ::std::sync::OnceLock<::schema::Block> = ::std::sync::OnceLock::new();
                BLOCK.get_or_init(|| {
                    #[allow(unused_mut)]
                    let mut block = ::schema::Block {
                        doc: #doc,
                        fields: ::std::vec::Vec::new(),
                        alternatives: ::std::vec![#(#alternatives),*],
                        checks: ::std::vec![#(|value| #checks(&::schema::Draft::<Self>::new(value.clone())).into()),*],
                    };
                    #(#rows)*
                    block
                })
            }
        }

        #[allow(unused_variables, unused_mut)]
        impl ::schema::Typed for #ident {
            fn ty() -> ::schema::Type {
                ::schema::Type::Object(<Self as ::schema::Schema>::block())
            }

            fn decode(value: &::schema::Value) -> ::schema::Result<Self> {
                Ok(Self { #(#members: Self::#constants.decode(value)?),* })
            }

            fn encode(&self) -> ::schema::Value {
                let mut value = ::schema::Value::object();
                #(Self::#constants.encode(&mut value, &self.#members);)*
                value
            }
        }
    })
}

fn constant(field: &Field) -> Ident {
    format_ident!("{}", field.rust_name().to_shouty_snake_case())
}

fn default(field: &Field) -> TokenStream {
    match &field.default {
        Some(Verbatim(value)) => quote!(::schema::Value::from(#value)),
        None => quote!(::schema::Value::Null),
    }
}

/// The statement that adds `field` to `block`.
fn row(field: &Field, siblings: &[Field]) -> Result<TokenStream> {
    let Field { ty, block, identity, computed, local, exact, sticky, by_key, .. } = field;
    if field.flatten.is_present() {
        return Ok(quote!(block.include(<#ty as ::schema::Schema>::block());));
    }
    let (name, doc, default) = (field.name(), documentation(&field.attrs), default(field));
    let presence = if field.required.is_present() {
        quote!(presence: ::schema::Presence::Required,)
    } else if field.default.is_some() || block.is_present() {
        quote!(presence: ::schema::Presence::Optional,)
    } else {
        quote!()
    };
    let immutable = identity.is_present() || field.immutable.is_present();
    let [block, identity, computed, local, exact, sticky, by_key] =
        [block, identity, computed, local, exact, sticky, by_key].map(|flag| flag.is_present());
    let [min, max] = [&field.min, &field.max].map(|bound| optional(bound.as_ref().map(|Verbatim(bound)| bound)));
    let at = optional(field.at.as_ref());
    let since = field.since.as_ref().map_or_else(|| quote!(&[]), |Verbatim(since)| quote!(#since));
    let requires = sibling_names(&field.requires, siblings)?;
    let follows = field.follows.to_strings();
    let checks = field.check.iter().map(|Verbatim(call)| check(field, call, siblings)).collect::<Result<Vec<_>>>()?;
    Ok(quote! {
        block.fields.push(::schema::Field {
            #presence
            block: #block,
            default: #default,
            min: #min,
            max: #max,
            requires: &[#(#requires),*],
            checks: ::std::vec![#(#checks),*],
            behaviour: ::schema::Behaviour {
                identity: #identity,
                immutable: #immutable,
                computed: #computed,
                local: #local,
                exact: #exact,
                sticky: #sticky,
                by_key: #by_key,
                follows: &[#(#follows),*],
                at: #at,
                since: #since,
            },
            ..::schema::Field::of::<#ty>(#name, #doc)
        });
    })
}

/// A closure that decodes the arguments of a check, and skips it if any is unknown or invalid.
fn check(field: &Field, call: &Expr, siblings: &[Field]) -> Result<TokenStream> {
    let (function, others) = match call {
        Expr::Call(call) => (&*call.func, call.args.iter().map(|name| sibling(name, siblings)).collect::<Result<_>>()?),
        function => (function, Vec::new()),
    };
    let constants: Vec<_> = [field].into_iter().chain(others).map(constant).collect();
    let arguments: Vec<_> = (0..constants.len()).map(|position| format_ident!("argument_{position}")).collect();
    Ok(quote! {
        |parent| match (#(Self::#constants.decode(parent),)*) {
            (#(Ok(#arguments),)*) => (#function)(#(&#arguments),*).into(),
            _ => ::schema::Diagnostics::default(),
        }
    })
}

fn sibling<'a>(name: &impl ToTokens, siblings: &'a [Field]) -> Result<&'a Field> {
    let wanted = name.to_token_stream().to_string();
    let found = siblings.iter().find(|field| field.rust_name() == wanted.trim_start_matches("r#"));
    found.ok_or_else(|| Error::custom(format!("this struct has no field `{wanted}`")).with_span(name))
}

fn sibling_names(names: &PathList, siblings: &[Field]) -> Result<Vec<String>> {
    names.iter().map(|name| sibling(name, siblings).map(Field::name)).collect()
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}
