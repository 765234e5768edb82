//! Runs swc's parser, and decides whether a file of unstated kind is an ES module.

use swc_common::{BytePos, Spanned};
use swc_ecma_ast::{EsVersion, ModuleDecl, ModuleItem, Program};
use swc_ecma_parser::error::SyntaxError;
use swc_ecma_parser::{EsSyntax, Lexer, Parser, StringInput, Syntax, TsSyntax};

use crate::{Diagnostic, MAX_SOURCE_SIZE, Options, SourceKind, Span};

pub fn parse(source: &str, options: &Options) -> Result<(Program, SourceKind), Vec<Diagnostic>> {
    if source.len() > MAX_SOURCE_SIZE {
        let message = format!("the file is larger than the limit of {} MB", MAX_SOURCE_SIZE >> 20);
        return Err(vec![Diagnostic::new(message, Span::default())]);
    }
    crate::nesting::check(source).map_err(|error| vec![error])?;
    let first = if options.kind == SourceKind::Detect { SourceKind::CommonJs } else { options.kind };
    let errors = match parse_as(source, first, options) {
        Ok(program) => return Ok((program, first)),
        Err(errors) if first == SourceKind::CommonJs => errors,
        Err(errors) => return Err(errors),
    };
    // As in Node, a file that fails as CommonJS gets a second chance as a module. swc also needs the module grammar
    // for the imports and exports that TypeScript erases or turns into CommonJS.
    match parse_as(source, SourceKind::Module, options) {
        Ok(program) if options.typescript && is_typescript_commonjs(&program, options.kind) => {
            Ok((program, SourceKind::CommonJs))
        }
        // TypeScript projects write `import` and `export` whatever they compile to.
        Ok(program) if options.kind == SourceKind::Detect || options.typescript => Ok((program, SourceKind::Module)),
        // The grammar that got further is the one that the author meant.
        Err(later)
            if (options.kind == SourceKind::Detect || options.typescript)
                && later[0].span.start >= errors[0].span.start =>
        {
            Err(later)
        }
        _ => Err(errors),
    }
}

fn is_typescript_commonjs(program: &Program, stated: SourceKind) -> bool {
    let Program::Module(module) = program else { return false };
    let mut declarations = module.body.iter().filter_map(ModuleItem::as_module_decl);
    let is_commonjs = |declaration: &ModuleDecl| match declaration {
        ModuleDecl::TsImportEquals(import) => !import.is_export,
        ModuleDecl::TsExportAssignment(_) => true,
        _ => false,
    };
    let is_erased = |declaration: &ModuleDecl| match declaration {
        ModuleDecl::Import(import) => import.type_only,
        ModuleDecl::ExportNamed(export) => export.type_only,
        ModuleDecl::ExportDecl(export) => export.decl.is_ts_interface() || export.decl.is_ts_type_alias(),
        _ => false,
    };
    (stated == SourceKind::CommonJs || declarations.clone().any(is_commonjs))
        && declarations.all(|declaration| is_commonjs(declaration) || is_erased(declaration))
}

fn parse_as(source: &str, kind: SourceKind, options: &Options) -> Result<Program, Vec<Diagnostic>> {
    let syntax = if options.typescript {
        Syntax::Typescript(TsSyntax { tsx: options.jsx.is_some(), decorators: true, ..TsSyntax::default() })
    } else {
        Syntax::Es(EsSyntax {
            jsx: options.jsx.is_some(),
            decorators: true,
            decorators_before_export: true,
            auto_accessors: true,
            import_attributes: true,
            explicit_resource_management: true,
            // Lowering checks this, since it also knows the surroundings of a direct `eval`.
            allow_super_outside_method: true,
            ..EsSyntax::default()
        })
    };
    let input = StringInput::new(source, BytePos(1), BytePos(1 + source.len() as u32));
    let mut parser = Parser::new_from(Lexer::new(syntax, EsVersion::EsNext, input, None));
    let result = match kind {
        SourceKind::Module => parser.parse_module().map(Program::Module),
        SourceKind::Script | SourceKind::Eval => parser.parse_script().map(Program::Script),
        SourceKind::CommonJs | SourceKind::Detect => parser.parse_commonjs().map(Program::Script),
    };
    let mut errors = parser.take_errors();
    // Lowering checks these, with the exceptions that Annex B and `eval` make.
    errors.retain(|error| match error.kind() {
        SyntaxError::DeclNotAllowed => &source[Span::from(error.span()).range()] != "function",
        kind => *kind != SyntaxError::InvalidNewTarget,
    });
    match result {
        Ok(program) if errors.is_empty() => return Ok(program),
        Ok(_) => {}
        Err(error) => match respell_using(source, Span::from(error.span()).start as usize) {
            Some(respelt) => return parse_as(&respelt, kind, options),
            None => errors.push(error),
        },
    }
    errors.sort_by_key(|error| error.span().lo);
    Err(errors.iter().map(|error| Diagnostic::new(error.kind().msg(), error.span())).collect())
}

/// swc cannot parse `for (using x = a; ...)`. If that is where it failed, gives the text with `const` there instead,
/// and every position as it was. Lowering reads the true keyword from the original.
fn respell_using(source: &str, failure: usize) -> Option<String> {
    let using = source.get(..failure)?.trim_end().strip_suffix("using")?;
    let before = using.trim_end().strip_suffix("await").unwrap_or(using);
    before.trim_end().strip_suffix('(')?.trim_end().strip_suffix("for")?;
    Some(format!("{before}const{}{}", " ".repeat(failure - before.len() - "const".len()), &source[failure..]))
}
