//! Running a pattern, and making the array that describes a match.

use super::*;
use crate::object::storage::OVERFLOW;
use std::cell::Ref;
use std::ops::Range;

/// An object with more names than this may be a dictionary, and so has no model.
const MAX_MODELLED_NAMES: usize = 64;

#[inline(always)]
pub(super) fn run(
    cx: &mut Scope,
    regex: &Regex,
    text: Flat,
    from: usize,
    sticky: bool,
    captures: &mut Captures,
) -> JsResult<bool> {
    match text.text(cx) {
        Text::Latin1(units) => regex.find_narrow(units, from, sticky, captures),
        Text::Utf16(units) => regex.find_wide(units, from, sticky, captures),
    }
    .map_err(|_| error::stack_overflow(cx))
}

/// A search for one pattern in one text. What it finds lasts until the next search of any kind.
#[derive(Clone, Copy)]
pub(super) struct Search<'s> {
    pub state: &'s State,
    pub pattern: Pattern<'s>,
    pub text: Flat<'s>,
}

impl<'s> Search<'s> {
    /// If the value is a plain RegExp.
    #[inline]
    pub fn plain(cx: &Scope<'s>, regexp: Handle, text: Flat<'s>) -> Option<Self> {
        let state = state(cx);
        plain_pattern(cx, state, regexp).map(|pattern| Self { state, pattern, text })
    }

    #[inline(never)]
    pub fn find(self, cx: &mut Scope, from: usize) -> JsResult<Option<Range<usize>>> {
        self.find_as(cx, from, self.pattern.flags().has(Flags::STICKY))
    }

    #[inline(always)]
    pub fn find_as(self, cx: &mut Scope, from: usize, sticky: bool) -> JsResult<Option<Range<usize>>> {
        let mut captures = self.state.captures.borrow_mut();
        let found = run(cx, self.pattern.regex(cx), self.text, from, sticky, &mut captures)?.then(|| captures.range());
        if let Some(range) = &found {
            self.state.last_start.set(range.start);
            legacy::note_match(cx, self.pattern, self.text);
        }
        Ok(found)
    }

    /// Where the next match of a series is looked for.
    #[inline]
    pub fn after(self, cx: &Scope, found: &Range<usize>) -> usize {
        if found.is_empty() {
            advance(self.text.text(cx), found.end as u64, self.pattern.flags()) as usize
        } else {
            found.end
        }
    }

    /// The first half of <https://tc39.es/ecma262/#sec-regexpbuiltinexec>.
    #[inline(always)]
    pub fn step(cx: &mut Scope<'s>, regexp: Handle, text: Flat<'s>) -> JsResult<Option<Self>> {
        let state = state(cx);
        let direct = has_birth_shape(state, regexp).then(|| regexp.field(cx, LAST_INDEX).int_value()).flatten();
        let last_index = direct.map_or_else(|| last_index(cx, regexp), |index| Ok(index.max(0) as u64))?;
        let search = Self { state, pattern: Pattern::of(cx, regexp), text };
        let moves = search.pattern.flags().has(Flags::GLOBAL | Flags::STICKY);
        let is_sticky = search.pattern.flags().has(Flags::STICKY);
        let found = search.find_as(cx, if moves { last_index as usize } else { 0 }, is_sticky)?;
        let end = found.as_ref().map_or(0, |range| range.end);
        if moves && direct.is_some() {
            regexp.set_field(cx, LAST_INDEX, Value::int(end as i32));
        } else if moves {
            set_last_index(cx, regexp, end as u64)?;
        }
        Ok(found.map(|_| search))
    }

    pub fn captures(self) -> Ref<'s, Captures> {
        self.state.captures.borrow()
    }

    /// The text of a group, or `undefined`.
    #[inline]
    pub fn group<'t>(self, cx: &mut Scope<'t>, index: usize) -> Handle<'t> {
        self.captures().group(index).map_or(Handle::UNDEFINED, |range| string::substring(cx, self.text.handle(), range))
    }

    /// The object of named groups, or `undefined`. `value` gives a group's value by its index.
    pub fn named_groups<'t>(
        self,
        cx: &mut Scope<'t>,
        value: &dyn for<'h> Fn(&'h Scope, usize) -> Value<'h>,
    ) -> Handle<'t> {
        let names = self.pattern.regex(cx).names();
        if names.is_empty() {
            return Handle::UNDEFINED;
        }
        let value_of = |cx: &Scope<'t>, name: &perry_regex::GroupName| {
            let matched =
                name.groups.iter().map(|&index| value(cx, index as usize)).find(|value| !value.is_undefined());
            matched.map_or(Handle::UNDEFINED, |value| cx.root(value))
        };
        let build = |cx: &mut Scope<'t>, is_model: bool| {
            let groups = object::create(cx, Handle::NULL);
            for name in names {
                let (key, value) =
                    (Key::from_utf8(cx, &name.name), if is_model { Handle::UNDEFINED } else { value_of(cx, name) });
                object::add(cx, groups, key, value, Attributes::DEFAULT);
            }
            groups
        };
        if names.len() > MAX_MODELLED_NAMES {
            return build(cx, false);
        } else if self.pattern.0.field(cx, GROUPS_MODEL).is_empty() {
            let model = build(cx, true);
            self.pattern.0.set_field(cx, GROUPS_MODEL, model);
        }
        let groups = in_shape_of(cx, cx.load(self.pattern.0, GROUPS_MODEL));
        names.iter().enumerate().for_each(|(position, name)| fill_slot(cx, groups, position, value_of(cx, name)));
        groups
    }

    /// The second half.
    pub fn result<'t>(self, cx: &mut Scope<'t>) -> Handle<'t> {
        let model = self.state.result_model.get_or_init(|| {
            let model = array::with_capacity(cx, 0);
            for key in [name!(cx, "index"), name!(cx, "input"), name!(cx, "groups")] {
                object::add(cx, model, key, Handle::UNDEFINED, Attributes::DEFAULT);
            }
            cx.isolate().match_shape.set(model.header().shape);
            Persistent::new(cx, model)
        });
        let count = self.pattern.regex(cx).group_count();
        if let Some(result) = self.try_result(cx, model.handle(), count) {
            return cx.root(result);
        }
        let (elements, result) = (array::with_length(cx, count), in_shape_of(cx, model.handle()));
        (array::ELEMENTS..array::ELEMENTS + 2).for_each(|word| result.set_field(cx, word, elements.field(cx, word)));
        for index in 0..count {
            let cx = &mut *cx.nested();
            let group = self.group(cx, index);
            array::set_element(cx, result, index, group);
        }
        let groups = self.named_groups(cx, &|cx, index| array::elements(result.get(cx))[index]);
        for (position, value) in
            [cx.int(self.captures().range().start as i32), self.text.handle(), groups].into_iter().enumerate()
        {
            fill_slot(cx, result, position, value);
        }
        if self.pattern.flags().has(Flags::HAS_INDICES) {
            self.add_indices(cx, result, count);
        }
        result
    }

    /// The usual result, if that takes no collection.
    #[inline(always)]
    fn try_result<'h>(self, cx: &'h Scope, model: Handle, count: usize) -> Option<Value<'h>> {
        (self.pattern.regex(cx).names().is_empty() && !self.pattern.flags().has(Flags::HAS_INDICES)).then_some(())?;
        let (captures, text) = (self.captures(), self.text.get(cx));
        let elements = cx.try_allocate(Header::new(Tag::Elements, 0, count as u32), 1 + count)?;
        for index in 0..count {
            let group =
                captures.group(index).map_or(Some(Value::UNDEFINED), |range| string::try_substring(cx, text, range));
            elements.set_word(1 + index, group?.bits());
        }
        // An array has no inline slots, so its properties are all in its extension.
        let extension = cx.try_allocate(Header::new(Tag::Vector, 0, OVERFLOW as u32 + 2), OVERFLOW + 3)?;
        for (word, value) in (OVERFLOW..).zip([Value::int(captures.range().start as i32), text, Value::UNDEFINED]) {
            extension.set_word(word, value.bits());
        }
        let result = cx.try_allocate(Header { gc: 0, ..model.header() }, perry_abi::cell::array::WORDS as usize)?;
        (EXTENSION..)
            .zip([extension.bits(), elements.bits(), count as u64])
            .for_each(|(word, bits)| result.set_word(word, bits));
        Some(result)
    }

    #[cold]
    fn add_indices(self, cx: &mut Scope, result: Handle, count: usize) {
        let indices = array::with_length(cx, count);
        for index in 0..count {
            let cx = &mut *cx.nested();
            let bounds = self.captures().group(index).map(|range| [range.start, range.end].map(|at| cx.int(at as i32)));
            let pair = bounds.map_or(Handle::UNDEFINED, |bounds| array::from_handles(cx, &bounds));
            array::set_element(cx, indices, index, pair);
        }
        let groups = self.named_groups(cx, &|cx, index| array::elements(indices.get(cx))[index]);
        object::add(cx, indices, name!(cx, "groups"), groups, Attributes::DEFAULT);
        object::add(cx, result, name!(cx, "indices"), indices, Attributes::DEFAULT);
    }
}

/// <https://tc39.es/ecma262/#sec-advancestringindex>
pub(super) fn advance(text: Text, index: u64, flags: Flags) -> u64 {
    let whole_points = flags.is_unicode() && index < text.len() as u64;
    index + if whole_points { crate::builtins::string::code_point(text, index as usize).1 as u64 } else { 1 }
}

pub(super) fn last_index(cx: &mut Scope, regexp: Handle) -> JsResult<u64> {
    let value = get(cx, regexp, name!(cx, "lastIndex"))?;
    to_length(cx, value)
}

pub(super) fn set_last_index(cx: &mut Scope, regexp: Handle, index: u64) -> JsResult<()> {
    set(cx, regexp, name!(cx, "lastIndex"), cx.unsigned(index))
}

fn builtin_exec<'s>(cx: &mut Scope<'s>, regexp: Handle, text: Flat<'s>) -> JsResult<Handle<'s>> {
    Ok(Search::step(cx, regexp, text)?.map_or(Handle::NULL, |search| search.result(cx)))
}

/// <https://tc39.es/ecma262/#sec-regexpexec>
pub(super) fn regexp_exec<'s>(cx: &mut Scope<'s>, regexp: Handle, text: Flat<'s>) -> JsResult<Handle<'s>> {
    if Search::plain(cx, regexp, text).is_none() {
        let method = get(cx, regexp, name!(cx, "exec"))?;
        if method.is_callable() {
            let result = Some(call(cx, method, regexp, &[text.handle()])?)
                .filter(|result| result.is_object() || result.is_null());
            return result.ok_or_else(|| type_error!(cx, "The result of exec is not an object or null"));
        }
        CLASS.require(cx, regexp, "RegExp.prototype.exec")?;
    }
    builtin_exec(cx, regexp, text)
}

pub(super) fn exec<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !this.has_tag(Tag::RegExp) {
        return Err(error::incompatible_receiver(cx, "RegExp.prototype.exec", this));
    }
    let text = to_flat_string(cx, args.get(0))?;
    builtin_exec(cx, this, text)
}

pub(super) fn test<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    require_object(cx, this, "test")?;
    let text = to_flat_string(cx, args.get(0))?;
    Ok(Handle::boolean(match Search::plain(cx, this, text) {
        Some(search) if !search.pattern.flags().has(Flags::GLOBAL | Flags::STICKY) => {
            search.find_as(cx, 0, false)?.is_some()
        }
        Some(_) => Search::step(cx, this, text)?.is_some(),
        None => !regexp_exec(cx, this, text)?.is_null(),
    }))
}
