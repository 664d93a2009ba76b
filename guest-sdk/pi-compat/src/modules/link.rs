//! Rewrites `import` and `export` as calls on `__link`, which `runtime/boot.ts` provides.
//!
//! QuickJS's own modules link eagerly and fail on a missing name. As plain functions, modules can
//! load on first use, be required, and import what we lack. Edits keep every line's number.

use std::collections::HashMap;

use oxc_ast::ast::{
    ArrowFunctionExpression, AwaitExpression, Declaration, ExportDefaultDeclaration,
    ExportDefaultDeclarationKind, Expression, ForOfStatement, Function, IdentifierReference,
    ImportDeclaration, ImportDeclarationSpecifier, ImportExpression, ImportMeta, ObjectProperty,
    Program, Statement,
};
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::{ScopeFlags, Scoping, SemanticBuilder, SymbolId};
use oxc_span::{GetSpan, Span};

#[derive(Default)]
struct Linker {
    scoping: Option<Scoping>,
    /// What each imported name becomes.
    bindings: HashMap<SymbolId, String>,
    imports: Vec<String>,
    exports: Vec<String>,
    edits: Vec<(Span, String)>,
    function_depth: usize,
    awaits: bool,
}

/// The program as `(function (__link, ...) { return body })`. A CommonJS body takes `exports` and
/// `module`; that of an ES module takes nothing.
pub fn to_function(program: &Program<'_>, is_module: bool) -> String {
    let mut linker = Linker::default();
    if let Some(hashbang) = &program.hashbang {
        linker.replace(hashbang.span, "");
    }
    if is_module {
        linker.scoping = Some(
            SemanticBuilder::new()
                .build(program)
                .semantic
                .into_scoping(),
        );
        linker.declare_imports(program);
    }
    for statement in &program.body {
        linker.link_statement(statement);
    }

    let mut script = String::from("(function (__link, require, __filename, __dirname) { return ");
    if is_module {
        script += if linker.awaits { "async " } else { "" };
        script += "function () { \"use strict\"; ";
        script += &linker.imports.concat();
        script += &format!(
            "__link.start({{ __proto__: null, {} }}); ",
            linker.exports.concat()
        );
    } else {
        script += "function (exports, module) { ";
    }
    linker.edits.sort_by_key(|(span, _)| (span.start, span.end));
    let mut copied = 0;
    for (span, replacement) in &linker.edits {
        script += &program.source_text[copied..span.start as usize];
        script += replacement;
        script.extend(span.source_text(program.source_text).matches('\n'));
        copied = span.end as usize;
    }
    script + &program.source_text[copied..] + "\n} })"
}

/// A JavaScript string literal. Rust's escapes are a subset of JavaScript's.
fn quote(text: &str) -> String {
    format!("{text:?}")
}

impl Linker {
    fn replace(&mut self, span: Span, replacement: impl Into<String>) {
        self.edits.push((span, replacement.into()));
    }

    /// Declares a handle on another module, and gives the expression for its namespace.
    fn request(&mut self, specifier: &str, purpose: &str) -> String {
        let handle = format!("__import{}", self.imports.len());
        let specifier = quote(specifier);
        self.imports.push(format!(
            "const {handle} = __link.request({specifier}, \"{purpose}\"); "
        ));
        handle + ".namespace"
    }

    fn export(&mut self, name: &str, value: &str) {
        self.exports
            .push(format!("[{}]: () => {value}, ", quote(name)));
    }

    /// Imports are hoisted, so all are known before any use is rewritten.
    fn declare_imports(&mut self, program: &Program<'_>) {
        for statement in &program.body {
            match statement {
                Statement::ImportDeclaration(import) => self.declare_import(import),
                Statement::ExportFromDeclaration(export) => {
                    let namespace = self.request(&export.source.value, "names");
                    for specifier in &export.specifiers {
                        let value = format!("{namespace}[{}]", quote(&specifier.local.name()));
                        self.export(&specifier.exported.name(), &value);
                    }
                }
                Statement::ExportAllDeclaration(export) => {
                    let purpose = if export.exported.is_some() {
                        "names"
                    } else {
                        "star"
                    };
                    let namespace = self.request(&export.source.value, purpose);
                    if let Some(name) = &export.exported {
                        self.export(&name.name(), &namespace);
                    }
                }
                _ => continue,
            }
            self.replace(statement.span(), ";");
        }
    }

    fn declare_import(&mut self, import: &ImportDeclaration<'_>) {
        let specifiers = import.specifiers.as_ref().map_or(&[][..], |list| list);
        let purpose = if specifiers.is_empty() {
            "effect"
        } else {
            "names"
        };
        let namespace = self.request(&import.source.value, purpose);
        for specifier in specifiers {
            let value = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    format!("{namespace}[{}]", quote(&named.imported.name()))
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                    format!("{namespace}.default")
                }
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => namespace.clone(),
            };
            self.bindings.insert(specifier.local().symbol_id(), value);
        }
    }

    fn link_statement(&mut self, statement: &Statement<'_>) {
        match statement {
            Statement::ImportDeclaration(_)
            | Statement::ExportFromDeclaration(_)
            | Statement::ExportAllDeclaration(_) => {}
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let local = specifier.local.name();
                    let symbol = self
                        .scoping
                        .as_ref()
                        .and_then(|scoping| scoping.get_root_binding(local.into()));
                    let imported = symbol
                        .and_then(|symbol| self.bindings.get(&symbol))
                        .cloned();
                    self.export(
                        &specifier.exported.name(),
                        imported.as_deref().unwrap_or(&local),
                    );
                }
                self.replace(export.span, ";");
            }
            Statement::ExportDeclaration(export) => {
                let names = match &export.declaration {
                    Declaration::VariableDeclaration(variables) => variables
                        .declarations
                        .iter()
                        .flat_map(|variable| variable.id.get_binding_identifiers())
                        .collect(),
                    other => Vec::from_iter(other.id()),
                };
                for name in names {
                    self.export(&name.name, &name.name);
                }
                self.replace(
                    Span::new(export.span.start, export.declaration.span().start),
                    ";",
                );
                self.visit_declaration(&export.declaration);
            }
            Statement::ExportDefaultDeclaration(export) => self.link_default(export),
            other => self.visit_statement(other),
        }
    }

    fn link_default(&mut self, export: &ExportDefaultDeclaration<'_>) {
        let name = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
            _ => None,
        };
        let keywords = Span::new(export.span.start, export.declaration.span().start);
        if let Some(name) = name {
            self.export("default", &name.name);
            self.replace(keywords, ";");
        } else {
            self.export("default", "__default");
            self.replace(keywords, ";const __default = ");
            self.replace(Span::empty(export.span.end), ";");
        }
        self.visit_export_default_declaration_kind(&export.declaration);
    }

    fn imported(&self, reference: &IdentifierReference<'_>) -> Option<String> {
        let symbol = self
            .scoping
            .as_ref()?
            .get_reference(reference.reference_id())
            .symbol_id()?;
        self.bindings.get(&symbol).cloned()
    }
}

impl<'a> Visit<'a> for Linker {
    fn visit_identifier_reference(&mut self, reference: &IdentifierReference<'a>) {
        if let Some(value) = self.imported(reference) {
            self.replace(reference.span, value);
        }
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        if property.shorthand
            && let Expression::Identifier(reference) = &property.value
            && let Some(value) = self.imported(reference)
        {
            self.replace(property.span, format!("{}: {value}", reference.name));
        } else {
            walk::walk_object_property(self, property);
        }
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.replace(
            Span::sized(import.span.start, "import".len() as u32),
            "__link.import",
        );
        walk::walk_import_expression(self, import);
    }

    fn visit_import_meta(&mut self, meta: &ImportMeta) {
        self.replace(meta.span, "__link.meta");
    }

    fn visit_await_expression(&mut self, expression: &AwaitExpression<'a>) {
        self.awaits |= self.function_depth == 0;
        walk::walk_await_expression(self, expression);
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        self.awaits |= statement.r#await && self.function_depth == 0;
        walk::walk_for_of_statement(self, statement);
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.function_depth += 1;
        walk::walk_function(self, function, flags);
        self.function_depth -= 1;
    }

    fn visit_arrow_function_expression(&mut self, function: &ArrowFunctionExpression<'a>) {
        self.function_depth += 1;
        walk::walk_arrow_function_expression(self, function);
        self.function_depth -= 1;
    }
}
