//! The module loader. The compiler has found and linked the modules; this decides when each of them runs.
//! See [`perry_abi::module`].

mod commonjs;
mod evaluation;
mod namespace;
mod resolve;

use crate::builtins::promise;
use crate::prelude::*;
use perry_abi::module::{Format, UNWRAPPED_DEFAULT, field};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

pub use commonjs::create_require;
pub(crate) use commonjs::{module_object, require_function};
pub use resolve::{file_url, url_path};

#[derive(Default)]
struct Loader {
    /// The program's `describe`, and how many modules it has.
    program: OnceCell<(Persistent, usize)>,
    modules: RefCell<FxHashMap<usize, Rc<Module>>>,
    builtins: RefCell<FxHashMap<String, Rc<Module>>>,
    by_path: OnceCell<FxHashMap<String, usize>>,
    /// `require.cache`.
    cache: OnceCell<Persistent>,
    /// How many modules have begun to wait for an `await`.
    async_count: Cell<u32>,
    /// The index of the module that the isolate starts at.
    entry: Cell<usize>,
    start: OnceCell<(Option<String>, &'static str)>,
}

/// A worker that is ended while modules run abandons frames, which never give up their counts.
impl Drop for Loader {
    fn drop(&mut self) {
        self.modules.get_mut().values().for_each(|module| module.progress.forget_parents());
        for (_, module) in self.modules.get_mut().drain() {
            // SAFETY: the isolate has ended, so every other count belongs to a frame that will not run again.
            (1..Rc::strong_count(&module)).for_each(|_| unsafe { Rc::decrement_strong_count(Rc::as_ptr(&module)) });
        }
    }
}

/// A list on the stack, where a worker's end does not leak it.
type Modules = smallvec::SmallVec<[Rc<Module>; 8]>;

pub(crate) struct Module {
    /// `None` for a built-in module as it is known by name, apart from any program.
    index: Option<usize>,
    format: Format,
    path: String,
    /// A vector with a word for each [`Kept`].
    values: Persistent,
    progress: evaluation::Progress,
}

/// The values that a module keeps. Each is `EMPTY` until it is made.
#[derive(Clone, Copy)]
enum Kept {
    Description = 1,
    /// For another format than an ES module: its `module.exports`, when an ES module first imported it.
    Exports,
    Error,
    Promise,
    Namespace,
    /// What `require` gives for an ES module.
    Required,
    Meta,
    /// The `module` of an ES module, or of the entry.
    Object,
}

fn loader<'s>(cx: &Scope<'s>) -> &'s Loader {
    cx.isolate().state()
}

impl Module {
    fn new(cx: &mut Scope, index: Option<usize>, format: Format, path: String) -> Rc<Module> {
        let values = cx.new_vector(Kept::Object as usize);
        Rc::new(Module { index, format, path, values: Persistent::new(cx, values), progress: Default::default() })
    }

    /// The program's module with this number.
    pub(crate) fn at(cx: &mut Scope, index: usize) -> JsResult<Rc<Module>> {
        let (loader, cx) = (loader(cx), &mut *cx.nested());
        if let Some(module) = loader.modules.borrow().get(&index) {
            return Ok(module.clone());
        }
        // A program of one module has no descriptions, but its `eval` can still import built-in modules.
        let Some((describe, _)) = loader.program.get() else {
            return Ok(Module::new(cx, None, Format::Script, "/".into()));
        };
        let description = call(cx, describe.handle(), Handle::UNDEFINED, &[cx.unsigned(index as u64)])?;
        let fields = array::elements(description.get(cx));
        let format = Format::ALL[fields[field::FORMAT].number_value().unwrap_or_default() as usize];
        let path = string::to_rust(fields[field::PATH], cx);
        let module = Module::new(cx, Some(index), format, path);
        module.keep(cx, Kept::Description, description);
        loader.modules.borrow_mut().insert(index, module.clone());
        Ok(module)
    }

    /// The built-in module with this name, which has no `node:`, if the host has it.
    fn builtin(cx: &mut Scope, name: &str) -> JsResult<Option<Rc<Module>>> {
        if let Some(module) = loader(cx).builtins.borrow().get(name) {
            return Ok(Some(module.clone()));
        }
        let Some(exports) = (cx.isolate().host.builtin_module)(cx, name)? else { return Ok(None) };
        let module = Module::new(cx, None, Format::Builtin, name.into());
        module.keep(cx, Kept::Exports, exports);
        loader(cx).builtins.borrow_mut().insert(name.into(), module.clone());
        Ok(Some(module))
    }

    fn require_builtin(cx: &mut Scope, name: &str) -> JsResult<Rc<Module>> {
        let message = || format!("No such built-in module: node:{name}");
        Module::builtin(cx, name)?.ok_or_else(|| coded_error(cx, "ERR_UNKNOWN_BUILTIN_MODULE", message()))
    }

    fn is_es(&self) -> bool {
        matches!(self.format, Format::Module | Format::AsyncModule)
    }

    fn kept<'s>(&self, cx: &Scope<'s>, kept: Kept) -> Option<Handle<'s>> {
        Some(cx.load(self.values.handle(), kept as usize)).filter(|value| !value.is_empty())
    }

    fn keep<'s>(&self, cx: &Scope, kept: Kept, value: Handle<'s>) -> Handle<'s> {
        self.values.handle().set_field(cx, kept as usize, value);
        value
    }

    /// One of the [`field`]s of its description.
    fn field<'s>(&self, cx: &Scope<'s>, field: usize) -> Handle<'s> {
        self.kept(cx, Kept::Description).map_or(Handle::UNDEFINED, |it| cx.root(array::elements(it.get(cx))[field]))
    }

    fn text(&self, cx: &Scope, field: usize) -> String {
        self.field(cx, field).to_option().map_or_else(String::new, |text| string::to_rust(text, cx))
    }

    fn dependencies(&self, cx: &mut Scope) -> JsResult<Modules> {
        let text = self.text(&cx.nested(), field::DEPENDENCIES);
        text.split_whitespace().flat_map(str::parse).map(|index| Module::at(cx, index)).collect()
    }

    /// Without any query.
    fn file(&self) -> &str {
        self.path.split_once('?').map_or(&self.path, |(file, _)| file)
    }

    fn folder(&self) -> &str {
        self.file().rsplit_once('/').map_or("", |(folder, _)| if folder.is_empty() { "/" } else { folder })
    }

    /// Throws if the compiler found it faulty.
    fn check(&self, cx: &mut Scope) -> JsResult<()> {
        match self.format {
            Format::Invalid => Err(error::throw(cx, error::ErrorKind::Syntax, self.text(cx, field::BODY))),
            Format::Unresolved => Err(coded_error(cx, "ERR_MODULE_NOT_FOUND", self.text(cx, field::BODY))),
            _ => Ok(()),
        }
    }
}

/// Throws an `Error` with one of Node's codes.
fn coded_error(cx: &mut Scope, code: &str, message: String) -> Thrown {
    let thrown = error::throw(cx, error::ErrorKind::Plain, message);
    let (error, code) = (cx.catch(thrown), string::from_str(cx, code));
    object::add(cx, error, name!(cx, "code"), code, Attributes::DEFAULT);
    cx.throw(error)
}

/// `process.getBuiltinModule`. The name may start with `node:`.
pub fn builtin_exports<'s>(cx: &mut Scope<'s>, name: &str) -> JsResult<Option<Handle<'s>>> {
    let module = resolve::builtin(cx, name.trim_start_matches("node:"))?;
    module.map(|module| commonjs::require(cx, &module, Handle::UNDEFINED)).transpose()
}

/// Has the isolate start with a built-in module, if the program has that, and then perhaps at another module than the
/// first. A relative path is taken from the first.
pub fn start_at(cx: &Scope, path: Option<String>, prelude: &'static str) {
    loader(cx).start.get_or_init(|| (path, prelude));
}

/// Evaluates the entry, and gives what [`perry_abi::program::Program::main`] should.
pub(crate) fn run<'s>(cx: &mut Scope<'s>, describe: Handle, count: usize) -> JsResult<Handle<'s>> {
    loader(cx).program.get_or_init(|| (Persistent::new(cx, describe), count));
    if let Some((path, prelude)) = loader(cx).start.get() {
        builtin_exports(cx, prelude)?;
        if let Some(path) = path {
            let first = Module::at(cx, 0)?;
            let path =
                if path.starts_with('/') || path.starts_with("node:") { path.clone() } else { format!("./{path}") };
            loader(cx).entry.set(resolve::resolve(cx, &first, &path, true)?.index.unwrap_or_default());
        }
    }
    let entry = Module::at(cx, loader(cx).entry.get())?;
    if !entry.is_es() {
        return commonjs::require(cx, &entry, Handle::NULL).map(|_| Handle::UNDEFINED);
    }
    Ok(evaluation::evaluate(cx, &entry)?.unwrap_or(Handle::TRUE))
}

/// What `import { name }` gives from a module of another format, which has run.
pub(crate) fn foreign_export<'s>(cx: &mut Scope<'s>, module: &Module, name: Handle) -> JsResult<Handle<'s>> {
    let (exports, text) = (module.kept(cx, Kept::Exports).unwrap_or(Handle::UNDEFINED), string::to_rust(name, cx));
    if text == UNWRAPPED_DEFAULT && exports.is_object() && get(cx, exports, name!(cx, "__esModule"))?.is_truthy() {
        return get(cx, exports, name!(cx, "default"));
    }
    if ["default", "module.exports", UNWRAPPED_DEFAULT].contains(&&*text) {
        return Ok(exports);
    }
    let key = Key::from_string(cx, name);
    if !module.path.starts_with('/') && !has_property(cx, exports, key)? {
        static MISSING: Native = Native::constructor("", 0, |cx, _, args| {
            Err(throw_error!(cx, Plain, "{}", describe(cx, args.captured(cx, 0))))
        });
        let message = string::from_str(
            cx,
            &format!("{text} of node:{} is not implemented", module.path.trim_start_matches("node:")),
        );
        return Ok(function::new_native(cx, &MISSING, &[message]));
    }
    if exports.is_object() { get(cx, exports, key) } else { Ok(Handle::UNDEFINED) }
}

pub(crate) fn namespace_of<'s>(cx: &mut Scope<'s>, module: &Module) -> JsResult<Handle<'s>> {
    if module.format == Format::Builtin && module.index.is_some() {
        let by_name = Module::require_builtin(cx, &module.path)?;
        return namespace_of(cx, &by_name);
    }
    if let Some(known) = module.kept(cx, Kept::Namespace) {
        return Ok(known);
    }
    let made = match module.is_es() {
        true => namespace::of_bindings(cx, module)?,
        false => namespace::of_exports(cx, module)?,
    };
    Ok(module.keep(cx, Kept::Namespace, made))
}

pub(crate) fn import_meta<'s>(cx: &mut Scope<'s>, module: &Module) -> Handle<'s> {
    static RESOLVE: Native = Native::new("resolve", 1, |cx, _, args| {
        let referrer = Module::at(cx, args.captured(cx, 0).number_value().unwrap_or_default() as usize)?;
        let specifier = string::to_rust(to_string(cx, args.get(0))?, cx);
        let url = resolve::to_url(cx, &referrer, &specifier)?;
        Ok(string::from_str(cx, &url))
    });
    if let Some(known) = module.kept(cx, Kept::Meta) {
        return known;
    }
    let resolve = function::new_native(cx, &RESOLVE, &[cx.unsigned(module.index.unwrap_or_default() as u64)]);
    let url = file_url(module.file()) + &module.path[module.file().len()..];
    let [folder, file, url] = [module.folder(), module.file(), &url].map(|text| string::from_str(cx, text));
    let is_main = Handle::boolean(module.index == Some(loader(cx).entry.get()));
    let meta = object::create(cx, Handle::NULL);
    add_all(cx, meta, [("dirname", folder), ("filename", file), ("main", is_main), ("resolve", resolve), ("url", url)]);
    module.keep(cx, Kept::Meta, meta)
}

fn add_all<const N: usize>(cx: &mut Scope, object: Handle, properties: [(&str, Handle); N]) {
    for (name, value) in properties {
        let key = Key::from_utf8(cx, name);
        object::add(cx, object, key, value, Attributes::DEFAULT);
    }
}

/// <https://tc39.es/ecma262/#sec-evaluate-import-call>
pub(crate) fn import<'s>(cx: &mut Scope<'s>, referrer: usize, specifier: Handle, options: Handle) -> Handle<'s> {
    let result = promise::new(cx);
    match to_string(cx, specifier).and_then(|specifier| check_options(cx, options).map(|()| specifier)) {
        Ok(specifier) => {
            jobs::enqueue(cx, load_job, [Value::unsigned(referrer as u64), specifier.get(cx), result.get(cx)])
        }
        Err(thrown) => promise::reject(cx, result, cx.catch(thrown)),
    }
    result
}

fn check_options(cx: &mut Scope, options: Handle) -> JsResult<()> {
    let Some(options) = options.to_option() else { return Ok(()) };
    if !options.is_object() {
        return Err(type_error!(cx, "The second argument of import() must be an object"));
    }
    let Some(attributes) = get(cx, options, name!(cx, "with"))?.to_option() else { return Ok(()) };
    if !attributes.is_object() {
        return Err(type_error!(cx, "The 'options.with' must be an object"));
    }
    for key in object::own_keys(cx, attributes)?.iter().filter(|key| !key.is_symbol()) {
        let is_listed = object::get_own_property(cx, attributes, key)?.is_some_and(|own| own.attributes.enumerable());
        if is_listed && !get(cx, attributes, key)?.is_string() {
            return Err(type_error!(cx, "Import attribute value must be a string"));
        }
    }
    Ok(())
}

fn load_job<'s>(cx: &mut Scope<'s>, [referrer, specifier, result]: [Handle<'s>; 3]) -> JsResult<()> {
    let settle: promise::Reaction = |cx, [result, namespace], outcome| {
        promise::complete(cx, result, outcome.map(|_| namespace).map_err(|reason| cx.throw(reason)));
        Ok(())
    };
    let load = |cx: &mut Scope| {
        let referrer = Module::at(cx, referrer.number_value().unwrap_or_default() as usize)?;
        let module = resolve::resolve(cx, &referrer, &string::to_rust(specifier, cx), false)?;
        let (waiting, namespace) = (evaluation::evaluate(cx, &module)?, namespace_of(cx, &module)?);
        match waiting {
            Some(waiting) => promise::on_settled(cx, waiting, settle, [result, namespace]),
            None => promise::resolve(cx, result, namespace),
        }
        Ok(())
    };
    if let Err(thrown) = load(cx) {
        promise::reject(cx, result, cx.catch(thrown));
    }
    Ok(())
}
