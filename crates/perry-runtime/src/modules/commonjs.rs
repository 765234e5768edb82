//! `require`, its cache, and `module`.

use super::{Kept, Module, add_all, evaluation, loader, namespace, resolve};
use crate::builtins::json;
use crate::prelude::*;
use perry_abi::module::{Format, field};
use std::rc::Rc;

/// Each captures the path of the file that it resolves from, and that file's number if it is in the program.
static REQUIRE: Native = Native::new("require", 1, |cx, _, args| {
    let module = match requested(cx, args) {
        Ok(module) => module,
        Err(thrown) => {
            let (disk, file) = find_on_disk(cx, args, thrown)?;
            return invoke(cx, disk, name!(cx, "load"), &[file]);
        }
    };
    let parent = Key::from_string(cx, args.captured(cx, 0));
    let cache = cache(cx);
    let parent = get(cx, cache, parent)?;
    require(cx, &module, parent)
});
static RESOLVE: Native = Native::new("resolve", 2, |cx, _, args| match requested(cx, args) {
    Ok(module) => Ok(if module.path.starts_with('/') { string::from_str(cx, &module.path) } else { args.get(0) }),
    Err(thrown) => find_on_disk(cx, args, thrown).map(|(_, file)| file),
});

/// The host's module that loads from the disk, and the file that it has for a request. Otherwise throws again.
fn find_on_disk<'s>(cx: &mut Scope<'s>, args: Args<'s>, thrown: Thrown) -> JsResult<(Handle<'s>, Handle<'s>)> {
    let error = cx.catch(thrown);
    if args.get(0).is_string()
        && let Some(disk) = super::builtin_exports(cx, "internal/module/disk")?
        && let Some(file) = invoke(cx, disk, name!(cx, "resolve"), &[args.captured(cx, 0), args.get(0)])?.to_option()
    {
        return Ok((disk, file));
    }
    Err(cx.throw(error))
}

/// Packages list it, and add to it. Files are loaded at build time, so nothing calls what it holds.
static EXTENSIONS: Intrinsic = Intrinsic::object(&[
    Member::method(".js", 2, no_hooks).enumerable(),
    Member::method(".json", 2, no_hooks).enumerable(),
    Member::method(".node", 2, no_hooks).enumerable(),
])
.without_parent();

fn no_hooks<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    Err(throw_error!(cx, Plain, "The loaders in require.extensions are not implemented"))
}

fn requested<'s>(cx: &mut Scope<'s>, args: Args<'s>) -> JsResult<Rc<Module>> {
    if !args.get(0).is_string() {
        return Err(type_error!(
            cx,
            "The \"id\" argument must be of type string. Received {}",
            describe(cx, args.get(0))
        ));
    }
    let referrer = match args.captured(cx, 1).number_value() {
        Some(index) => Module::at(cx, index as usize)?,
        None => Module::new(cx, None, Format::CommonJs, string::to_rust(args.captured(cx, 0), cx)),
    };
    resolve::resolve(cx, &referrer, &string::to_rust(args.get(0), cx), true)
}

fn cache<'s>(cx: &mut Scope<'s>) -> Handle<'s> {
    let cache = loader(cx).cache.get_or_init(|| {
        let cache = object::create(cx, Handle::NULL);
        Persistent::new(cx, cache)
    });
    cache.get(cx)
}

/// `createRequire` of `node:module`, for a path or a `file:` URL.
pub fn create_require<'s>(cx: &mut Scope<'s>, location: &str) -> JsResult<Handle<'s>> {
    let path = resolve::url_path(location).unwrap_or_else(|| location.into());
    let module = match resolve::by_path(cx, &path)? {
        Some(module) => module,
        None => Module::new(cx, None, Format::CommonJs, path),
    };
    require_function(cx, &module)
}

pub(crate) fn require_function<'s>(cx: &mut Scope<'s>, module: &Module) -> JsResult<Handle<'s>> {
    let captured =
        [string::from_str(cx, module.file()), module.index.map_or(Handle::UNDEFINED, |it| cx.unsigned(it as u64))];
    let [require, resolve] = [&REQUIRE, &RESOLVE].map(|native| function::new_native(cx, native, &captured));
    let (main, cache) =
        (Module::at(cx, loader(cx).entry.get())?.kept(cx, Kept::Object).unwrap_or(Handle::UNDEFINED), cache(cx));
    let extensions = EXTENSIONS.get(cx);
    add_all(cx, require, [("resolve", resolve), ("main", main), ("cache", cache), ("extensions", extensions)]);
    Ok(require)
}

/// The `module` of a file that is not evaluated as CommonJS, but expects one.
pub(crate) fn module_object<'s>(cx: &mut Scope<'s>, module: &Module) -> JsResult<Handle<'s>> {
    module.kept(cx, Kept::Object).map_or_else(|| new_object(cx, module, Handle::UNDEFINED), Ok)
}

fn new_object<'s>(cx: &mut Scope<'s>, module: &Module, parent: Handle) -> JsResult<Handle<'s>> {
    let is_entry = module.index == Some(loader(cx).entry.get());
    let [id, folder, file] =
        [if is_entry { "." } else { module.file() }, module.folder(), module.file()].map(|it| string::from_str(cx, it));
    let (object, exports) = (object::new(cx), object::new(cx));
    let [children, paths] = [(); 2].map(|()| array::with_capacity(cx, 0));
    add_all(
        cx,
        object,
        [("id", id), ("path", folder), ("exports", exports), ("filename", file), ("loaded", Handle::FALSE)],
    );
    add_all(cx, object, [("children", children), ("paths", paths)]);
    if is_entry {
        module.keep(cx, Kept::Object, object);
    }
    let require = require_function(cx, module)?;
    object::add(cx, object, name!(cx, "require"), require, Attributes::HIDDEN);
    object::add(cx, object, name!(cx, "parent"), parent, Attributes::HIDDEN);
    Ok(object)
}

/// Loads a module of any format, unless the cache has it, and gives its exports.
pub(super) fn require<'s>(cx: &mut Scope<'s>, module: &Rc<Module>, parent: Handle) -> JsResult<Handle<'s>> {
    module.check(cx)?;
    match module.format {
        Format::Builtin => {
            return Ok(Module::require_builtin(cx, &module.path)?.kept(cx, Kept::Exports).unwrap_or(Handle::UNDEFINED));
        }
        Format::Script => return call(cx, module.field(cx, field::BODY), Handle::UNDEFINED, &[]),
        Format::Module | Format::AsyncModule => {
            evaluation::evaluate_now(cx, module)?;
            return namespace::for_require(cx, module);
        }
        _ => {}
    }
    let (cache, key) = (cache(cx), Key::from_utf8(cx, module.file()));
    // The entry was compiled to run once, even if it is taken out of the cache.
    let object = match get(cx, cache, key)?.to_option().or_else(|| module.kept(cx, Kept::Object)) {
        Some(cached) => cached,
        None => {
            let object = new_object(cx, module, parent)?;
            set(cx, cache, key, object)?;
            if let Err(thrown) = load(cx, module, object, parent) {
                let error = cx.catch(thrown);
                object::delete(cx, cache, key)?;
                return Err(cx.throw(error));
            }
            object
        }
    };
    get(cx, object, name!(cx, "exports"))
}

fn load(cx: &mut Scope, module: &Module, object: Handle, parent: Handle) -> JsResult<()> {
    if parent.is_object() {
        let siblings = get(cx, parent, name!(cx, "children"))?;
        if array::is_dense(siblings) {
            array::push(cx, siblings, object);
        }
    }
    let body = module.field(cx, field::BODY);
    if module.format == Format::Json {
        let value = json::parse(cx, body)?;
        set(cx, object, name!(cx, "exports"), value)?;
    } else {
        let (exports, require) = (get(cx, object, name!(cx, "exports"))?, get(cx, object, name!(cx, "require"))?);
        let (file, folder) = (get(cx, object, name!(cx, "filename"))?, get(cx, object, name!(cx, "path"))?);
        call(cx, body, exports, &[exports, require, object, file, folder])?;
    }
    set(cx, object, name!(cx, "loaded"), Handle::TRUE)
}
