//! Walks one file's syntax, noting where each value flows and where a value is used to read an object.

use std::collections::HashMap;
use std::sync::LazyLock;

use proc_macro2::{TokenStream, TokenTree};
use regex::Regex;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, FnArg, Item, Lit, Member, Pat, Signature, Stmt, Token};

use super::flow::{Flow, Flows, Literal, Slot};
use super::source::{KindName, Usage};

/// Methods whose result holds the items of their receiver and of their arguments.
const KEEP_ITEMS: &[&str] = &[
    "as_deref",
    "as_ref",
    "as_slice",
    "as_str",
    "chain",
    "clone",
    "cloned",
    "collect",
    "concat",
    "copied",
    "first",
    "flatten",
    "into",
    "into_iter",
    "iter",
    "last",
    "next",
    "or",
    "or_else",
    "rev",
    "to_owned",
    "to_string",
    "to_vec",
    "unwrap_or",
    "unwrap_or_default",
    "unwrap_or_else",
];
/// Methods whose result holds some of the items of their receiver.
const SELECT_ITEMS: &[&str] = &["filter", "find", "rfind", "skip", "skip_while", "take", "take_while"];
/// Methods whose result holds what their arguments give.
const MAKE_ITEMS: &[&str] =
    &["and_then", "filter_map", "find_map", "flat_map", "map", "map_or", "map_or_else", "then", "then_some"];

#[derive(Default)]
pub struct Findings {
    pub flows: Flows,
    pub uses: Vec<(Usage, Flow)>,
    pub literals: Vec<Literal>,
    /// Each with its file.
    pub kinds_defined: Vec<(String, KindName)>,
    /// Each after its file.
    pub constants_named: Vec<(String, String)>,
    pub kinds_of_constants: HashMap<String, Vec<KindName>>,
    closures_named: usize,
}

pub fn walk(file: &str, syntax: &syn::File, findings: &mut Findings) {
    Walker { file, findings, variables: Vec::new() }.visit_file(syntax);
}

#[derive(Clone)]
enum Variable {
    Value(Flow),
    /// A closure that `let` has named. It is treated as a function, under a name that no other has.
    Closure(String),
}

struct Walker<'a> {
    file: &'a str,
    findings: &'a mut Findings,
    /// Those in scope, the innermost last.
    variables: Vec<(String, Variable)>,
}

impl<'ast> Visit<'ast> for Walker<'_> {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        if !module.attrs.iter().any(is_for_tests) {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_const(&mut self, constant: &'ast syn::ItemConst) {
        let kinds_before = self.findings.kinds_defined.len();
        let flow = self.expression(&constant.expr);
        self.put(Slot::Constant(constant.ident.to_string()), flow);
        let kinds = self.findings.kinds_defined[kinds_before..].iter().map(|(_, kind)| kind.clone());
        self.findings.kinds_of_constants.entry(constant.ident.to_string()).or_default().extend(kinds);
    }

    fn visit_impl_item_const(&mut self, constant: &'ast syn::ImplItemConst) {
        let flow = self.expression(&constant.expr);
        self.put(Slot::Field(constant.ident.to_string()), flow);
    }

    fn visit_item_fn(&mut self, function: &'ast syn::ItemFn) {
        self.function(&function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &'ast syn::ImplItemFn) {
        self.function(&function.sig, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &'ast syn::TraitItemFn) {
        function.default.iter().for_each(|body| self.function(&function.sig, body));
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        self.expression(expression);
    }

    fn visit_block(&mut self, block: &'ast Block) {
        self.block(block);
    }

    /// The paths in `#[schema(at = …)]` have a test of their own, in `attributes::crds`.
    fn visit_attribute(&mut self, _: &'ast Attribute) {}
}

fn is_for_tests(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg") && attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "test")
}

impl Walker<'_> {
    fn put(&mut self, slot: Slot, flow: Flow) {
        self.findings.flows.put(slot, self.file, flow);
    }

    fn take(&self, slot: Slot) -> Flow {
        Flow::From(slot, self.file.to_owned())
    }

    fn literal(&self, text: &str) -> Literal {
        Literal { file: self.file.to_owned(), text: text.to_owned() }
    }

    fn variable(&self, name: &str) -> Option<Variable> {
        self.variables.iter().rfind(|(known, _)| known == name).map(|(_, variable)| variable.clone())
    }

    /// Forgets the variables that `walk` binds.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = self.variables.len();
        let flow = walk(self);
        self.variables.truncate(outer);
        flow
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        let name = signature.ident.to_string();
        let returned = self.scoped(|walker| {
            let parameters = signature.inputs.iter().filter_map(|input| match input {
                FnArg::Typed(typed) => Some(&*typed.pat),
                FnArg::Receiver(_) => None,
            });
            walker.bind_parameters(&name, parameters);
            walker.block(body)
        });
        self.put(Slot::Returned(name), returned);
    }

    fn bind_parameters<'p>(&mut self, function: &str, parameters: impl Iterator<Item = &'p Pat>) {
        for (position, parameter) in parameters.enumerate() {
            self.bind(parameter, self.take(Slot::Argument(function.to_owned(), position)));
        }
    }

    fn bind(&mut self, pattern: &Pat, flow: Flow) {
        match pattern {
            Pat::Ident(variable) => self.variables.push((variable.ident.to_string(), Variable::Value(flow))),
            Pat::Type(typed) => self.bind(&typed.pat, flow),
            Pat::Reference(reference) => self.bind(&reference.pat, flow),
            Pat::Or(alternatives) => alternatives.cases.iter().for_each(|case| self.bind(case, flow.clone())),
            Pat::Slice(slice) => slice.elems.iter().for_each(|item| self.bind(item, flow.clone())),
            Pat::TupleStruct(wrapper) => wrapper.elems.iter().for_each(|inner| self.bind(inner, flow.clone())),
            Pat::Tuple(tuple) => {
                for (position, member) in tuple.elems.iter().enumerate() {
                    self.bind(member, Flow::Member(Box::new(flow.clone()), position));
                }
            }
            Pat::Struct(structure) => {
                for field in &structure.fields {
                    self.bind(&field.pat, self.member(flow.clone(), &field.member));
                }
            }
            _ => {}
        }
    }

    fn member(&self, whole: Flow, member: &Member) -> Flow {
        match member {
            Member::Named(name) => self.take(Slot::Field(name.to_string())),
            Member::Unnamed(position) => Flow::Member(Box::new(whole), position.index as usize),
        }
    }

    fn block(&mut self, block: &Block) -> Flow {
        self.scoped(|walker| block.stmts.iter().fold(Flow::Unknown, |_, statement| walker.statement(statement)))
    }

    fn statement(&mut self, statement: &Stmt) -> Flow {
        match statement {
            Stmt::Expr(value, None) => return self.expression(value),
            Stmt::Expr(effect, Some(_)) => _ = self.expression(effect),
            Stmt::Macro(call) => _ = self.macro_call(&call.mac),
            Stmt::Item(Item::Macro(_)) => {}
            Stmt::Item(item) => self.visit_item(item),
            Stmt::Local(local) => local.init.iter().for_each(|init| self.local(&local.pat, init)),
        }
        Flow::Unknown
    }

    fn local(&mut self, pattern: &Pat, init: &syn::LocalInit) {
        if let (Pat::Ident(variable), Expr::Closure(closure)) = (pattern, &*init.expr) {
            self.findings.closures_named += 1;
            let name = format!("closure {}", self.findings.closures_named);
            let returned = self.scoped(|walker| {
                walker.bind_parameters(&name, closure.inputs.iter());
                walker.expression(&closure.body)
            });
            self.put(Slot::Returned(name.clone()), returned);
            return self.variables.push((variable.ident.to_string(), Variable::Closure(name)));
        }
        let flow = self.expression(&init.expr);
        init.diverge.iter().for_each(|(_, otherwise)| _ = self.expression(otherwise));
        self.bind(pattern, flow);
    }

    fn expressions<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) -> Vec<Flow> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    fn expression(&mut self, expression: &Expr) -> Flow {
        match expression {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                self.findings.literals.push(self.literal(&text.value()));
                Flow::Literal(self.literal(&text.value()))
            }
            Expr::Path(name) => self.name(&name.path),
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. }) => self.expression(expr),
            Expr::Array(array) => Flow::AnyOf(self.expressions(&array.elems)),
            Expr::Tuple(tuple) => Flow::Tuple(self.expressions(&tuple.elems)),
            Expr::Block(inner) => self.block(&inner.block),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => self.closure(closure, &Flow::Unknown),
            Expr::Field(access) => {
                let whole = self.expression(&access.base);
                self.member(whole, &access.member)
            }
            Expr::Index(access) => {
                let index = self.expression(&access.index);
                self.note_use(Usage::FieldOrKey, index);
                self.expression(&access.expr)
            }
            Expr::Struct(structure) => {
                for field in &structure.fields {
                    let flow = self.expression(&field.expr);
                    if let Member::Named(name) = &field.member {
                        self.put(Slot::Field(name.to_string()), flow);
                    }
                }
                self.expressions(structure.rest.as_deref());
                Flow::Unknown
            }
            Expr::Let(binding) => {
                let flow = self.expression(&binding.expr);
                self.bind(&binding.pat, flow);
                Flow::Unknown
            }
            Expr::If(choice) => {
                let then = self.scoped(|walker| {
                    walker.expression(&choice.cond);
                    walker.block(&choice.then_branch)
                });
                let otherwise = self.expressions(choice.else_branch.as_ref().map(|(_, otherwise)| &**otherwise));
                Flow::AnyOf([vec![then], otherwise].concat())
            }
            Expr::Match(choice) => self.match_arms(choice),
            Expr::ForLoop(each) => self.scoped(|walker| {
                let items = walker.expression(&each.expr);
                walker.bind(&each.pat, items);
                walker.block(&each.body)
            }),
            Expr::Binary(syn::ExprBinary { left, op: BinOp::Eq(_) | BinOp::Ne(_), right, .. }) => {
                let sides = Flow::AnyOf(self.expressions([&**left, &**right]));
                if is_call_of_name(left) || is_call_of_name(right) {
                    self.note_use(Usage::ComparedWithName, sides);
                }
                Flow::Unknown
            }
            other => {
                visit::visit_expr(self, other);
                Flow::Unknown
            }
        }
    }

    fn note_use(&mut self, usage: Usage, argument: Flow) {
        self.findings.uses.push((usage, argument));
    }

    fn match_arms(&mut self, choice: &syn::ExprMatch) -> Flow {
        let matched = self.expression(&choice.expr);
        let arms = choice.arms.iter().map(|arm| {
            self.scoped(|walker| {
                walker.bind(&arm.pat, matched.clone());
                walker.expressions(arm.guard.as_ref().map(|(_, guard)| &**guard));
                walker.expression(&arm.body)
            })
        });
        Flow::AnyOf(arms.collect())
    }

    fn name(&mut self, path: &syn::Path) -> Flow {
        let segments = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()));
        match &segments[..] {
            [.., owner, name] if owner.starts_with(char::is_uppercase) => self.take(Slot::Field(name.clone())),
            [.., name] => self.variable_or_constant(name),
            [] => Flow::Unknown,
        }
    }

    fn variable_or_constant(&mut self, name: &str) -> Flow {
        if let Some(Variable::Value(flow)) = self.variable(name) {
            return flow;
        }
        self.findings.constants_named.push((self.file.to_owned(), name.to_owned()));
        self.take(Slot::Constant(name.to_owned()))
    }

    /// The function or the named closure that an expression names.
    fn function_named(&self, expression: &Expr) -> Option<String> {
        let Expr::Path(syn::ExprPath { path, .. }) = expression else { return None };
        let name = path.segments.last()?.ident.to_string();
        match path.get_ident().and_then(|_| self.variable(&name)) {
            Some(Variable::Closure(closure)) => Some(closure),
            Some(Variable::Value(_)) => None,
            None => Some(name).filter(|name| name.contains(char::is_lowercase)),
        }
    }

    /// Passes arguments to a function, and gives what it returns.
    fn pass(&mut self, function: String, arguments: Vec<Flow>) -> Flow {
        for (position, argument) in arguments.into_iter().enumerate() {
            self.put(Slot::Argument(function.clone(), position), argument);
        }
        self.take(Slot::Returned(function))
    }

    fn closure(&mut self, closure: &syn::ExprClosure, argument: &Flow) -> Flow {
        self.scoped(|walker| {
            closure.inputs.iter().for_each(|parameter| walker.bind(parameter, argument.clone()));
            walker.expression(&closure.body)
        })
    }

    fn call(&mut self, call: &syn::ExprCall) -> Flow {
        let arguments = self.expressions(&call.args);
        self.note_kind(&arguments);
        match (self.function_named(&call.func), &arguments[..]) {
            (Some(name), [_, path]) if name == "find" => {
                self.note_use(Usage::Path, path.clone());
                Flow::Unknown
            }
            (Some(name), [wrapped]) if name == "Some" || name == "Ok" => wrapped.clone(),
            (Some(name), _) => self.pass(name, arguments),
            (None, _) => self.expression(&call.func),
        }
    }

    /// Kinds are made by `Kind::new` and by helpers around it, whose last arguments are all a name and its plural.
    fn note_kind(&mut self, arguments: &[Flow]) {
        if let [.., Flow::Literal(name), Flow::Literal(plural)] = arguments
            && name.text.starts_with(char::is_uppercase)
            && plural.text.starts_with(name.text.to_lowercase().trim_end_matches('y'))
        {
            let kind = KindName { name: name.text.clone(), plural: plural.text.clone() };
            self.findings.kinds_defined.push((self.file.to_owned(), kind));
        }
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) -> Flow {
        let (method, receiver) = (call.method.to_string(), self.expression(&call.receiver));
        // A closure or a function that is given to a method is taken to be called with the receiver's items.
        let arguments =
            Vec::from_iter(call.args.iter().map(|argument| match (argument, self.function_named(argument)) {
                (Expr::Closure(closure), _) => self.closure(closure, &receiver),
                (_, Some(function)) => self.pass(function, vec![receiver.clone()]),
                _ => self.expression(argument),
            }));
        if let (Some(usage), [argument]) = (Usage::of_method(&method), &arguments[..]) {
            self.note_use(usage, argument.clone());
            return Flow::Unknown;
        }
        if method == "contains" && call.args.iter().any(is_call_of_name) {
            self.note_use(Usage::ComparedWithName, receiver.clone());
        }
        match method.as_str() {
            "enumerate" => Flow::Tuple(vec![Flow::Unknown, receiver]),
            "zip" => Flow::Tuple([vec![receiver], arguments].concat()),
            method if KEEP_ITEMS.contains(&method) => Flow::AnyOf([vec![receiver], arguments].concat()),
            method if SELECT_ITEMS.contains(&method) => receiver,
            method if MAKE_ITEMS.contains(&method) => Flow::AnyOf(arguments),
            _ => self.pass(method, arguments),
        }
    }

    fn macro_call(&mut self, call: &syn::Macro) -> Flow {
        let Ok(arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) else {
            self.expressions_among(call.tokens.clone());
            return Flow::Unknown;
        };
        let flows = self.expressions(&arguments);
        match &flows[..] {
            [Flow::Literal(template), rest @ ..] if call.path.is_ident("format") => self.format(&template.text, rest),
            _ if call.path.is_ident("vec") => Flow::AnyOf(flows),
            _ => Flow::Unknown,
        }
    }

    fn format(&mut self, template: &str, arguments: &[Flow]) -> Flow {
        static PIECE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{(\w*)[^}]*\}|[^{]+").unwrap());
        let mut arguments = arguments.iter().cloned();
        let pieces = PIECE.captures_iter(template).map(|piece| match piece.get(1).map(|name| name.as_str()) {
            None => Flow::Literal(self.literal(&piece[0])),
            Some("") => arguments.next().unwrap_or_default(),
            Some(name) => self.variable_or_constant(name),
        });
        Flow::Joined(pieces.collect(), self.file.to_owned())
    }

    /// Walks the expressions in the body of a macro with a syntax of its own, such as `json!`.
    fn expressions_among(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for entry in tokens.split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',')) {
            let value = match entry {
                [_key, TokenTree::Punct(mark), value @ ..] if mark.as_char() == ':' && !starts_with_colon(value) => {
                    value
                }
                _ => entry,
            };
            match syn::parse2(value.iter().cloned().collect()) {
                Ok(expression) => _ = self.expression(&expression),
                Err(_) => value.iter().for_each(|token| {
                    if let TokenTree::Group(group) = token {
                        self.expressions_among(group.stream());
                    }
                }),
            }
        }
    }
}

fn starts_with_colon(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Punct(mark), ..] if mark.as_char() == ':')
}

/// Whether it is `something.name()`, or a reference to that.
fn is_call_of_name(expression: &Expr) -> bool {
    match expression {
        Expr::Reference(reference) => is_call_of_name(&reference.expr),
        Expr::MethodCall(call) => call.method == "name" && call.args.is_empty(),
        _ => false,
    }
}
