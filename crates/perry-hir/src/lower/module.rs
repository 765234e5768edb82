//! The top level: imports and exports.

use rustc_hash::FxHashSet;
use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use super::function::Header;
use super::pattern::for_each_name;
use super::typescript::is_erased;
use crate::*;

const COMMONJS_PARAMETERS: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];

impl Lowerer<'_> {
    pub(super) fn top_level(&mut self, program: &ast::Program) {
        let span = Span { start: 0, end: self.source.len() as u32 };
        self.in_function(Header::new("", FunctionKind::TopLevel, span), |this| {
            this.function_mut().runs_once = this.options.runs_once || this.module.kind == SourceKind::Module;
            match this.module.kind {
                SourceKind::Module => this.make_strict(),
                SourceKind::CommonJs => this.commonjs_parameters(),
                SourceKind::Script | SourceKind::Eval | SourceKind::Detect => {}
            }
            this.function_mut().body = match program {
                ast::Program::Script(script) if this.options.dynamic.is_some() => this.dynamic_code(script, span),
                ast::Program::Script(script) => {
                    this.directives(&script.body);
                    this.statements(&script.body)
                }
                ast::Program::Module(module) => {
                    this.directives(module.body.iter().map_while(ast::ModuleItem::as_stmt));
                    this.disposing(|this, out| module.body.iter().for_each(|item| this.module_item(item, out)))
                }
            };
            if this.options.targets_commonjs && this.module.kind == SourceKind::Module {
                this.commonjs_names(span);
            }
            this.finish_exports();
            this.merge_namespaces();
            this.guess_requests();
        });
    }

    fn dynamic_code(&mut self, script: &ast::Script, span: Span) -> Vec<Stmt> {
        match &self.options.dynamic {
            Some(Dynamic::Function { body }) => return vec![Stmt::Return(self.dynamic_function(script, *body, span))],
            Some(Dynamic::Direct(surroundings)) => {
                let caller = self.in_function(Header::new("", surroundings.kind, span), |_| {});
                self.module.adopt(caller, surroundings);
                self.context.in_initializer = surroundings.in_initializer;
                if surroundings.strict {
                    self.make_strict();
                }
            }
            _ => {}
        }
        self.directives(&script.body);
        let completion = self.hidden("%completion");
        self.context.completion = Some(completion);
        let mut body = vec![Stmt::Expr(Expr::assign(Pattern::Init(completion), Expr::undefined(span)))];
        body.extend(self.statements(&script.body));
        body.push(Stmt::Return(Some(self.read(completion, span))));
        body
    }

    /// The parameters and the body were pasted together, and neither may reach into the other.
    fn dynamic_function(&mut self, script: &ast::Script, body: u32, span: Span) -> Option<Expr> {
        if let [ast::Stmt::Decl(ast::Decl::Fn(ast::FnDecl { function, .. }))] = &script.body[..]
            && function.body.as_ref().is_some_and(|it| Span::from(it.span) == Span { start: body, end: span.end })
        {
            let function = self.function(function, Header::new("anonymous", FunctionKind::Normal, span));
            return Some(Expr::new(ExprKind::Function(function), span));
        }
        self.error("Arg string terminates parameters early", span);
        None
    }

    /// Declares those of CommonJS's names that a TypeScript module uses.
    fn commonjs_names(&mut self, span: Span) {
        for name in COMMONJS_PARAMETERS.map(Name::from) {
            let is_used = self.module.references.values().any(|reference| reference.name == name);
            if !is_used || self.module.scopes[self.scope].names.contains_key(&name) {
                continue;
            }
            let meta = |property| Expr::new(ExprKind::ImportMeta, span).member(property);
            let value = match &*name {
                "require" => Expr::intrinsic("$moduleRequire", [], span),
                "module" => Expr::intrinsic("$moduleObject", [], span),
                "__filename" => meta("filename"),
                "__dirname" => meta("dirname"),
                _ => continue,
            };
            let binding = self.module.add_named(self.scope, &name, BindingKind::Let, span);
            self.module.bindings[binding].ready.0 = self.module.scopes[self.scope].opened;
            self.function_mut().body.insert(0, Stmt::Expr(Expr::assign(Pattern::Init(binding), value)));
        }
    }

    fn commonjs_parameters(&mut self) {
        for name in COMMONJS_PARAMETERS {
            let binding = self.module.add_named(self.scope, &name.into(), BindingKind::Parameter, Span::default());
            self.function_mut().parameters.push(Element { target: Pattern::Init(binding), default: None });
        }
    }

    fn module_item(&mut self, item: &ast::ModuleItem, out: &mut Vec<Stmt>) {
        let declaration = match item {
            ast::ModuleItem::Stmt(statement) => return self.statement(statement, out),
            ast::ModuleItem::ModuleDecl(declaration) => declaration,
        };
        match declaration {
            ast::ModuleDecl::Import(import) if !import.type_only => self.import(import),
            ast::ModuleDecl::ExportDecl(export) if !is_erased(&export.decl) => {
                let merges = matches!(&export.decl, ast::Decl::TsEnum(_) | ast::Decl::TsModule(_));
                self.declaration(&export.decl, out);
                for_each_declared(&export.decl, &mut |ident| {
                    if !merges || !self.local_exports.iter().any(|(_, name, _)| *name == *ident.sym) {
                        self.export_local(ident);
                    }
                });
            }
            ast::ModuleDecl::ExportNamed(export) if !export.type_only => self.export_list(export),
            ast::ModuleDecl::ExportDefaultDecl(export) => self.export_default_declaration(export, out),
            ast::ModuleDecl::ExportDefaultExpr(export) => {
                let value = self.named(&export.expr, "default".into());
                let binding = self.default_binding(BindingKind::Const, export.span.into());
                out.push(Stmt::Expr(Expr::assign(self.initialize(binding), value)));
            }
            ast::ModuleDecl::ExportAll(export) if !export.type_only => {
                let request = self.static_request(&export.src, export.with.as_deref());
                self.module.star_exports.push(request);
            }
            ast::ModuleDecl::TsImportEquals(import) if !import.is_type_only => {
                self.import_equals(import, out);
                if import.is_export {
                    self.export_local(&import.id);
                }
            }
            ast::ModuleDecl::TsExportAssignment(export) => {
                if self.module.kind != SourceKind::CommonJs {
                    self.error("`export =` cannot be used in an ES module", export.span);
                }
                let exports = self.variable(&"module".into(), export.span, Usage::Read).member("exports");
                out.push(Stmt::Expr(exports.set(self.expr(&export.expr))));
            }
            _ => {}
        }
    }

    fn export_local(&mut self, ident: &ast::Ident) {
        self.local_exports.push((ident.sym.clone(), ident.sym.clone().into(), ident.span.into()));
    }

    fn default_binding(&mut self, kind: BindingKind, span: Span) -> BindingId {
        let binding = self.module.add_binding(self.scope, "default".into(), kind, span);
        self.module.exports.push(Export { name: "default".into(), source: Exported::Local(binding), span });
        binding
    }

    fn export_default_declaration(&mut self, export: &ast::ExportDefaultDecl, out: &mut Vec<Stmt>) {
        let span = Span::from(export.span);
        let ident = match &export.decl {
            ast::DefaultDecl::Fn(function) if function.function.body.is_none() => return,
            ast::DefaultDecl::TsInterfaceDecl(_) => return,
            ast::DefaultDecl::Fn(ast::FnExpr { ident: Some(ident), function }) => {
                self.function_declaration(ident, function, out);
                ident
            }
            ast::DefaultDecl::Class(ast::ClassExpr { ident: Some(ident), class }) => {
                self.class_declaration(ident, class, out);
                ident
            }
            ast::DefaultDecl::Fn(anonymous) => {
                let binding = self.default_binding(BindingKind::Function, span);
                self.hoist(binding, "default".into(), &anonymous.function);
                return;
            }
            ast::DefaultDecl::Class(anonymous) => {
                let binding = self.default_binding(BindingKind::Const, span);
                let value = self.class(&anonymous.class, None, "default".into(), Some(binding));
                return out.push(Stmt::Expr(Expr::assign(self.initialize(binding), value)));
            }
        };
        self.local_exports.push((ident.sym.clone(), "default".into(), span));
    }

    pub(super) fn static_request(&mut self, specifier: &ast::Str, attributes: Option<&ast::ObjectLit>) -> u32 {
        let mut content_type = None;
        for attribute in attributes.iter().flat_map(|attributes| &attributes.props) {
            let pair = attribute.as_prop().and_then(|attribute| attribute.as_key_value());
            match pair.map(|pair| (self.key(&pair.key), &*pair.value)) {
                Some((Key::Named(key), ast::Expr::Lit(ast::Lit::Str(value))))
                    if key == "type" && content_type.is_none() =>
                {
                    content_type = Some(value.value.to_string_lossy().into_owned());
                }
                _ => self.error("the only import attribute is one `type`, which is a string", attribute.span()),
            }
        }
        let parts = vec![specifier.value.to_string_lossy().into_owned()];
        let span = specifier.span.into();
        self.module.requests.push(Request { parts, kind: RequestKind::Static, content_type, span });
        self.module.requests.len() as u32 - 1
    }

    pub(super) fn add_import(&mut self, request: u32, name: Option<Text>, span: Span) -> u32 {
        self.module.imports.push(Import { request, name, span, optional: self.options.typescript });
        self.module.imports.len() as u32 - 1
    }

    fn export_name(&mut self, name: &ast::ModuleExportName) -> Text {
        match name {
            ast::ModuleExportName::Ident(ident) => ident.sym.clone().into(),
            ast::ModuleExportName::Str(text) => {
                if text.value.as_str().is_none() {
                    self.error("Invalid module export name: contains unpaired surrogate", text.span);
                }
                text.value.clone()
            }
        }
    }

    fn import(&mut self, import: &ast::ImportDecl) {
        if import.phase != ast::ImportPhase::Evaluation {
            self.error("source and deferred imports are not supported", import.span);
        }
        let request = self.static_request(&import.src, import.with.as_deref());
        if self.options.typescript && !import.specifiers.is_empty() {
            // Until the binder finds a use.
            self.module.requests[request as usize].kind = RequestKind::Unused;
        }
        for specifier in import.specifiers.iter().filter(|specifier| !specifier.is_type_only()) {
            let local = specifier.local();
            let name = match specifier {
                ast::ImportSpecifier::Named(ast::ImportNamedSpecifier { imported: Some(name), .. }) => {
                    Some(self.export_name(name))
                }
                ast::ImportSpecifier::Named(_) => Some(local.sym.clone().into()),
                ast::ImportSpecifier::Default(_) => Some("default".into()),
                ast::ImportSpecifier::Namespace(_) => None,
            };
            let import = self.add_import(request, name, specifier.span().into());
            self.check_binding_name(&local.sym, local.span.into());
            self.declare_lexical(&local.sym, BindingKind::Import(import), local.span.into());
        }
    }

    fn export_list(&mut self, export: &ast::NamedExport) {
        let request = export.src.as_ref().map(|source| self.static_request(source, export.with.as_deref()));
        for specifier in &export.specifiers {
            let span = Span::from(specifier.span());
            let (original, name) = match specifier {
                ast::ExportSpecifier::Named(it) if it.is_type_only => continue,
                ast::ExportSpecifier::Named(it) => (Some(&it.orig), it.exported.as_ref().unwrap_or(&it.orig)),
                ast::ExportSpecifier::Namespace(it) => (None, &it.name),
                ast::ExportSpecifier::Default(_) => return self.error("Unexpected identifier", span),
            };
            let name = self.export_name(name);
            match (request, original) {
                (Some(request), _) => {
                    let original = original.map(|original| self.export_name(original));
                    let source = Exported::Import(self.add_import(request, original, span));
                    self.module.exports.push(Export { name, source, span });
                }
                (None, Some(ast::ModuleExportName::Ident(local))) => {
                    self.local_exports.push((local.sym.clone(), name, span));
                }
                (None, _) => self.error("Invalid module export name without 'from' clause", span),
            }
        }
    }

    fn finish_exports(&mut self) {
        for (local, name, span) in std::mem::take(&mut self.local_exports) {
            let Some(&binding) = self.module.scopes[self.scope].names.get(&local) else {
                // In TypeScript it is a type.
                if !self.options.typescript {
                    self.error(format!("Export '{local}' is not defined in module"), span);
                }
                continue;
            };
            let source = match self.module.bindings[binding].kind {
                BindingKind::Import(import) => {
                    let request = self.module.imports[import as usize].request;
                    self.module.requests[request as usize].kind = RequestKind::Static;
                    Exported::Import(import)
                }
                _ => Exported::Local(binding),
            };
            self.module.exports.push(Export { name, source, span });
        }
        let mut seen = FxHashSet::default();
        for export in &self.module.exports {
            if !seen.insert(&export.name) {
                let message = format!("Duplicate export of '{}'", export.name.to_string_lossy());
                self.errors.push(Diagnostic::new(message, export.span));
            }
            if let Exported::Local(binding) = export.source {
                self.module.bindings[binding].exported = true;
            }
        }
    }
}

pub(super) fn for_each_declared(declaration: &ast::Decl, visit: &mut impl FnMut(&ast::Ident)) {
    match declaration {
        ast::Decl::Class(class) => visit(&class.ident),
        ast::Decl::Fn(function) => visit(&function.ident),
        ast::Decl::Var(variables) => variables.decls.iter().for_each(|it| for_each_name(&it.name, visit)),
        ast::Decl::TsEnum(enumeration) => visit(&enumeration.id),
        ast::Decl::TsModule(namespace) => namespace.id.as_ident().into_iter().for_each(visit),
        ast::Decl::Using(_) | ast::Decl::TsInterface(_) | ast::Decl::TsTypeAlias(_) => {}
    }
}
