//! <https://tc39.es/ecma262/#sec-regexp-regular-expression-objects>
//!
//! A RegExp object points at a *pattern*: a vector that all objects from one literal share. While an object is
//! [plain](plain_pattern), the methods that the standard builds on `exec` run the matcher directly.

mod exec;
mod legacy;
mod methods;
mod replace;

pub(crate) use replace::Replacement;

use crate::object::storage::{EXTENSION, Place};
use crate::prelude::*;
use crate::shape::{self, flags};
use perry_abi::cell::Header;
use perry_abi::program::SlotKind;
use perry_regex::{Captures, Flags, Regex};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

const PATTERN: usize = FIRST_FIELD;
/// The first inline slot, while the object has its birth shape.
const LAST_INDEX: usize = FIRST_FIELD + 1;

// The words of a pattern.
const SOURCE: usize = 1;
/// Raw.
const FLAGS: usize = 2;
/// An attached `Rc<Regex>`.
const COMPILED: usize = 3;
/// `EMPTY`, or an object in the shape of the pattern's `groups`.
const GROUPS_MODEL: usize = 4;

/// How many patterns that were made at run time are remembered.
const CACHED_PATTERNS: usize = 256;

type SourceAndFlags = (Vec<u16>, Flags);

#[derive(Default)]
struct State {
    captures: RefCell<Captures>,
    compiled: RefCell<FxHashMap<SourceAndFlags, Rc<Regex>>>,
    /// An object that keeps the birth shape alive, and that shape's word.
    model: OnceCell<(Persistent, u32)>,
    result_model: OnceCell<Persistent>,
    /// A program has changed something that the methods look up.
    is_patched: Cell<bool>,
    /// Where the last match started.
    last_start: Cell<usize>,
}

#[inline(always)]
fn state<'s>(cx: &Scope<'s>) -> &'s State {
    cx.isolate().state()
}

static CLASS: Class = Class::new(Tag::RegExp, 1, &PROTOTYPE).with_capacity(1);

pub static REGEXP: Intrinsic = Intrinsic::constructor(
    &Native::constructor("RegExp", 2, construct_regexp),
    &PROTOTYPE,
    legacy::CONSTRUCTOR_MEMBERS,
)
.on_change(on_change);

macro_rules! flag {
    ($name:literal, $bit:expr) => {
        Member::getter($name, |cx, this, _| {
            Ok(this_pattern(cx, this, $name)?
                .map_or(Handle::UNDEFINED, |pattern| Handle::boolean(pattern.flags().has($bit))))
        })
    };
}

/// In the order of the flags' bits.
const FLAG_NAMES: [&str; 8] =
    ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];

static PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &REGEXP,
    &[
        Member::method("exec", 1, exec::exec),
        flag!("dotAll", Flags::DOT_ALL),
        Member::getter("flags", get_flags),
        flag!("global", Flags::GLOBAL),
        flag!("hasIndices", Flags::HAS_INDICES),
        flag!("ignoreCase", Flags::IGNORE_CASE),
        flag!("multiline", Flags::MULTILINE),
        Member::getter("source", get_source),
        flag!("sticky", Flags::STICKY),
        flag!("unicode", Flags::UNICODE),
        Member::method("compile", 2, compile),
        Member::method("toString", 0, regexp_to_string),
        Member::method("test", 1, exec::test),
        flag!("unicodeSets", Flags::UNICODE_SETS),
        Member::method("@@match", 1, methods::match_),
        Member::method("@@matchAll", 1, methods::match_all),
        Member::method("@@replace", 2, replace::replace),
        Member::method("@@search", 1, methods::search),
        Member::method("@@split", 2, methods::split),
    ],
)
.on_change(on_change);

fn on_change(cx: &Scope, key: Option<Key>) {
    let is_looked_up =
        |text: Text| ["exec", "flags", "constructor"].iter().chain(&FLAG_NAMES).any(|name| text.is(name));
    if key.is_none_or(|key| key == symbol::MATCH || key == symbol::SPECIES || key.text().is_some_and(is_looked_up)) {
        state(cx).is_patched.set(true);
    }
}

#[derive(Clone, Copy)]
struct Pattern<'s>(Handle<'s>);

impl<'s> Pattern<'s> {
    fn of(cx: &Scope<'s>, regexp: Handle) -> Self {
        Self(cx.load(regexp, PATTERN))
    }

    /// Both are strings or `undefined`, or else are converted.
    fn new(cx: &mut Scope<'s>, source: Handle, letters: Handle) -> JsResult<Self> {
        let mut text = |value: Handle| to_flat_string(cx, value.to_option().unwrap_or(cx.root(string::empty(cx))));
        let (source, letters) = (text(source)?, text(letters)?);
        let Some(flags) = Flags::parse(letters.text(cx).units()) else {
            return Err(throw_error!(
                cx,
                Syntax,
                "Invalid flags supplied to RegExp constructor '{}'",
                letters.text(cx)
            ));
        };
        let key = (source.text(cx).units().collect::<Vec<_>>(), flags);
        let known = state(cx).compiled.borrow().get(&key).cloned();
        let (regex, bytes) = match known {
            Some(regex) => (regex, 0),
            None => {
                let regex = Regex::new(&key.0, flags).map(Rc::new).map_err(|error| {
                    throw_error!(
                        cx,
                        Syntax,
                        "Invalid regular expression: /{}/{}: {}",
                        source.text(cx),
                        flags.letters().map(char::from).collect::<String>(),
                        error.0
                    )
                })?;
                let (mut compiled, bytes) = (state(cx).compiled.borrow_mut(), 1024 + key.0.len() * 128);
                if compiled.len() == CACHED_PATTERNS {
                    compiled.clear();
                }
                compiled.insert(key, regex.clone());
                (regex, bytes)
            }
        };
        let pattern = cx.new_vector(GROUPS_MODEL);
        pattern.set_field(cx, SOURCE, source);
        pattern.set_word(FLAGS, flags.0.into());
        cx.attach(pattern, COMPILED, regex, bytes);
        Ok(Self(pattern))
    }

    #[inline]
    fn flags(self) -> Flags {
        Flags(self.0.word(FLAGS) as u8)
    }

    #[inline]
    fn regex(self, cx: &Scope) -> &'s Regex {
        // SAFETY: `new` attached it.
        unsafe { cx.attached::<Rc<Regex>>(self.0, COMPILED) }
    }

    /// Takes any machine code that the program has for it. `source` is an atom.
    fn find_code(self, cx: &Scope, source: Handle) {
        let table = &cx.isolate().program.patterns;
        // SAFETY: a program's tables are static.
        let all = if table.len == 0 { &[] } else { unsafe { table.as_slice() } };
        if let Ok(index) = all.binary_search_by_key(&(source.bits(), self.flags().0), |code| (code.source, code.flags))
        {
            // SAFETY: the compiler made the entry from this source and these flags.
            unsafe { self.regex(cx).use_code(&all[index]) };
        }
    }

    fn letters<'t>(self, cx: &mut Scope<'t>) -> Handle<'t> {
        string::from_text(cx, Text::Latin1(&self.flags().letters().collect::<smallvec::SmallVec<[u8; 8]>>()))
    }
}

/// The pattern of a RegExp in its birth shape, with a whole `lastIndex`, for which nothing that is looked up has changed.
#[inline]
fn plain_pattern<'s>(cx: &Scope<'s>, state: &State, value: Handle) -> Option<Pattern<'s>> {
    let is_plain = value.is_cell() && has_birth_shape(state, value) && !state.is_patched.get();
    (is_plain && value.field(cx, LAST_INDEX).int_value().is_some()).then(|| Pattern::of(cx, value))
}

#[inline]
fn has_birth_shape(state: &State, object: Handle) -> bool {
    state.model.get().is_some_and(|model| model.1 == object.header().shape)
}

/// A new object in the shape of `model`, which must not be a dictionary. Its slots are `EMPTY`.
#[inline]
fn in_shape_of<'s>(cx: &mut Scope<'s>, model: Handle) -> Handle<'s> {
    let shape = shape::of(cx, model);
    debug_assert!(!shape.has(flags::DICTIONARY));
    let overflow =
        (shape.count as usize > shape.capacity()).then(|| cx.new_vector(2 + shape.count as usize - shape.capacity()));
    let object = cx.allocate(Header { gc: 0, ..model.header() }, shape.words());
    overflow.inspect(|&overflow| object.set_field(cx, EXTENSION, overflow));
    object
}

/// Stores the property at a position in the shape of an object from [`in_shape_of`].
#[inline]
fn fill_slot(cx: &Scope, object: Handle, position: usize, value: impl Peek) {
    Place::of_field(shape::of(cx, object), position, SlotKind::Tagged).try_write(cx, object.get(cx), value.get(cx));
}

fn add_last_index(cx: &mut Scope, regexp: Handle) {
    object::add(cx, regexp, name!(cx, "lastIndex"), cx.int(0), Attributes::WRITABLE);
}

#[inline]
fn from_pattern<'s>(cx: &mut Scope<'s>, pattern: Pattern) -> Handle<'s> {
    let (model, _) = state(cx).model.get_or_init(|| {
        let model = CLASS.create(cx);
        add_last_index(cx, model);
        (Persistent::new(cx, model), model.header().shape)
    });
    let regexp = cx.allocate(Header { gc: 0, ..model.handle().header() }, LAST_INDEX + 1);
    regexp.set_field(cx, PATTERN, pattern.0);
    regexp.set_field(cx, LAST_INDEX, Value::int(0));
    regexp
}

/// <https://tc39.es/ecma262/#sec-regexpcreate>
pub fn create<'s>(cx: &mut Scope<'s>, source: Handle, flags: Handle) -> JsResult<Handle<'s>> {
    Pattern::new(cx, source, flags).map(|pattern| from_pattern(cx, pattern))
}

/// The value of a literal. Its site keeps the pattern for good.
pub fn from_literal<'s>(cx: &mut Scope<'s>, source: Handle, flags: Handle, site: &Site) -> JsResult<Handle<'s>> {
    if site.private.get() == 0 {
        let pattern = Pattern::new(cx, source, flags)?;
        pattern.find_code(cx, source);
        site.private.set(Persistent::new(cx, pattern.0).leak() as u64);
    }
    // SAFETY: the slot is a persistent one that is never released.
    Ok(from_pattern(cx, Pattern(unsafe { Handle::from_slot(site.private.get() as *mut u64) })))
}

/// The value of a literal that has been evaluated before, if that takes no collection.
#[inline(always)]
pub(crate) fn try_from_literal<'h>(cx: &'h Scope, site: &Site) -> Option<Value<'h>> {
    let slot = Some(site.private.get()).filter(|&slot| slot != 0)?;
    let header = Header::new(Tag::RegExp, perry_abi::cell::layout::NONE, state(cx).model.get()?.1);
    let regexp = cx.try_allocate(header, LAST_INDEX + 1)?;
    // SAFETY: the slot is a persistent one that is never released.
    regexp.set_word(PATTERN, unsafe { Handle::from_slot(slot as *mut u64) }.bits());
    regexp.set_word(LAST_INDEX, Value::int(0).bits());
    Some(regexp)
}

/// The source and the flags that an object with [`Tag::RegExp`] was made from.
pub fn parts<'s>(cx: &mut Scope<'s>, regexp: Handle) -> [Handle<'s>; 2] {
    let pattern = Pattern::of(cx, regexp);
    [cx.load(pattern.0, SOURCE), pattern.letters(cx)]
}

/// <https://tc39.es/ecma262/#sec-isregexp>
pub(crate) fn is_regexp(cx: &mut Scope, value: Handle) -> JsResult<bool> {
    if !value.is_object() {
        return Ok(false);
    }
    Ok(get(cx, value, symbol::MATCH)?.to_option().map_or(value.has_tag(Tag::RegExp), Peek::is_truthy))
}

/// The letters that an object's `flags` has now.
fn read_flags<'s>(cx: &mut Scope<'s>, regexp: Handle) -> JsResult<(Flags, Handle<'s>)> {
    let letters = get(cx, regexp, name!(cx, "flags"))?;
    let letters = to_flat_string(cx, letters)?;
    let bits = letters.text(cx).units().filter_map(|letter| Flags::parse([letter])).fold(0, |bits, flag| bits | flag.0);
    Ok((Flags(bits), letters.handle()))
}

pub(crate) fn is_global(cx: &mut Scope, regexp: Handle) -> JsResult<bool> {
    let flags = match plain_pattern(cx, state(cx), regexp) {
        Some(pattern) => pattern.flags(),
        None => read_flags(cx, regexp)?.0,
    };
    Ok(flags.has(Flags::GLOBAL))
}

fn require_object(cx: &mut Scope, this: Handle, method: &str) -> JsResult<()> {
    if this.is_object() {
        Ok(())
    } else {
        Err(error::incompatible_receiver(cx, &format!("RegExp.prototype.{method}"), this))
    }
}

fn construct_regexp<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (mut source, mut flags) = (args.get(0), args.get(1));
    let source_is_regexp = is_regexp(cx, source)?;
    if args.new_target().is_undefined()
        && source_is_regexp
        && flags.is_undefined()
        && get(cx, source, name!(cx, "constructor"))?.is(args.callee())
    {
        return Ok(source);
    }
    if source.has_tag(Tag::RegExp) {
        let [own_source, own_flags] = parts(cx, source);
        (source, flags) = (own_source, flags.to_option().unwrap_or(own_flags));
    } else if source_is_regexp {
        let like = std::mem::replace(&mut source, get(cx, args.get(0), name!(cx, "source"))?);
        flags = flags.to_option().map_or_else(|| get(cx, like, name!(cx, "flags")), Ok)?;
    }
    if args.new_target().is_undefined() || args.new_target().is(args.callee()) {
        return create(cx, source, flags);
    }
    let (regexp, pattern) = (CLASS.construct(cx, args)?, Pattern::new(cx, source, flags)?);
    regexp.set_field(cx, PATTERN, pattern.0);
    add_last_index(cx, regexp);
    Ok(regexp)
}

fn compile<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    CLASS.require(cx, this, "RegExp.prototype.compile")?;
    let pattern = match args.get(0).has_tag(Tag::RegExp) {
        true if args.get(1).is_undefined() => Pattern::of(cx, args.get(0)),
        true => return Err(type_error!(cx, "Cannot supply flags when constructing one RegExp from another")),
        false => Pattern::new(cx, args.get(0), args.get(1))?,
    };
    this.set_field(cx, PATTERN, pattern.0);
    set(cx, this, name!(cx, "lastIndex"), cx.int(0)).map(|()| this)
}

/// `None` for the prototype itself.
fn this_pattern<'s>(cx: &mut Scope<'s>, this: Handle, getter: &str) -> JsResult<Option<Pattern<'s>>> {
    match this.has_tag(Tag::RegExp) {
        true => Ok(Some(Pattern::of(cx, this))),
        false if PROTOTYPE.is(cx, this) => Ok(None),
        false => Err(type_error!(cx, "RegExp.prototype.{getter} getter called on non-RegExp object")),
    }
}

fn get_flags<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    if let Some(pattern) = plain_pattern(cx, state(cx), this) {
        return Ok(pattern.letters(cx));
    }
    require_object(cx, this, "flags")?;
    let mut letters = Vec::new();
    for (name, letter) in FLAG_NAMES.iter().zip(Flags::LETTERS) {
        let key = Key::from_utf8(cx, name);
        letters.extend(get(cx, this, key)?.is_truthy().then_some(letter));
    }
    Ok(string::from_text(cx, Text::Latin1(&letters)))
}

/// <https://tc39.es/ecma262/#sec-escaperegexppattern>
pub fn escaped_source<'s>(cx: &mut Scope<'s>, source: Handle) -> JsResult<Handle<'s>> {
    let (mut out, mut is_escaped, mut in_class) = (StringBuilder::default(), false, false);
    for unit in string::flatten(cx, source).text(cx).units() {
        let escape = match unit {
            0xA => Some("n"),
            0xD => Some("r"),
            0x2028 => Some("u2028"),
            0x2029 => Some("u2029"),
            0x2F if !in_class => Some("/"),
            _ => None,
        };
        match escape {
            Some(escape) => [if is_escaped { "" } else { "\\" }, escape].iter().for_each(|part| out.push_str(part)),
            None => out.push_unit(unit),
        }
        if !is_escaped && matches!(unit, 0x5B | 0x5D) {
            in_class = unit == 0x5B;
        }
        is_escaped = !is_escaped && unit == 0x5C;
    }
    if out.is_empty() {
        out.push_str("(?:)");
    }
    out.finish(cx)
}

fn get_source<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let source =
        this_pattern(cx, this, "source")?.map_or(cx.root(string::empty(cx)), |pattern| cx.load(pattern.0, SOURCE));
    escaped_source(cx, source)
}

fn regexp_to_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "toString")?;
    let mut out = StringBuilder::default();
    for key in [name!(cx, "source"), name!(cx, "flags")] {
        let part = get(cx, this, key)?;
        out.push_str("/");
        out.push_string(to_string(cx, part)?.get(cx));
    }
    out.finish(cx)
}

/// <https://tc39.es/ecma262/#sec-regexp.escape>
fn escape<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !args.get(0).is_string() {
        return Err(type_error!(cx, "input argument must be a string"));
    }
    let mut out = StringBuilder::default();
    for decoded in char::decode_utf16(string::flatten(cx, args.get(0)).text(cx).units()) {
        let point = decoded.clone().map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from);
        let is_hidden = |character: char| {
            out.is_empty() && character.is_ascii_alphanumeric()
                || ",-=<>#&!%:;@~'`\"".contains(character)
                || u16::try_from(point).is_ok_and(string::is_white_space)
        };
        match decoded {
            Ok(character) if "^$\\.*+?()[]{}|/".contains(character) => out.push_str(&format!("\\{character}")),
            Ok('\t'..='\r') => out.push_str(["\\t", "\\n", "\\v", "\\f", "\\r"][point as usize - 9]),
            Ok(character) if !is_hidden(character) => out.push_code_point(point),
            _ if point < 0x100 => out.push_str(&format!("\\x{point:02x}")),
            _ => out.push_str(&format!("\\u{point:04x}")),
        }
    }
    out.finish(cx)
}
