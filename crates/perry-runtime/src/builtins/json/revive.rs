//! <https://tc39.es/ecma262/#sec-internalizejsonproperty>, which shows a reviver the text that each primitive came from.

use crate::object::Template;
use crate::prelude::*;

/// Every value that was parsed, each before those inside it.
pub(super) struct Sources<'s> {
    entries: Vec<Entry>,
    /// An array with each entry's key, if it is a property, and then its value.
    values: Handle<'s>,
}

struct Entry {
    start: usize,
    end: usize,
    /// The first entry that is not inside this one.
    after: usize,
}

impl Sources<'_> {
    #[inline(never)]
    pub fn open(&mut self, cx: &mut Scope, start: usize, key: Option<Key>) -> usize {
        let cx = &mut *cx.nested();
        array::push(cx, self.values, key.map_or(Handle::UNDEFINED, |key| cx.root(key)));
        array::push(cx, self.values, Handle::UNDEFINED);
        self.entries.push(Entry { start, end: start, after: 0 });
        self.entries.len() - 1
    }

    #[inline(never)]
    pub fn close(&mut self, cx: &Scope, entry: usize, end: usize, value: Handle) {
        array::set_element(cx, self.values, entry * 2 + 1, value);
        (self.entries[entry].end, self.entries[entry].after) = (end, self.entries.len());
    }

    fn children(&self, parent: Option<usize>) -> smallvec::SmallVec<[usize; 16]> {
        let inside = |&child: &usize| parent.is_some_and(|parent| child < self.entries[parent].after);
        std::iter::successors(parent.map(|parent| parent + 1).filter(inside), |&child| {
            Some(self.entries[child].after).filter(inside)
        })
        .collect()
    }
}

struct Reviver<'s> {
    function: Handle<'s>,
    text: Flat<'s>,
    sources: Sources<'s>,
}

pub(super) fn parse_and_revive<'s>(cx: &mut Scope<'s>, text: Flat<'s>, function: Handle<'s>) -> JsResult<Handle<'s>> {
    let mut sources = Sources { entries: Vec::new(), values: array::with_capacity(cx, 0) };
    let value = super::parse::parse(cx, text, Some(&mut sources))?;
    let key = Key::from_interned(cx.root(string::empty(cx)));
    let root = object::from_properties(cx, &[(key, value)]);
    Reviver { function, text, sources }.revive(cx, root, key, Some(0))
}

impl Reviver<'_> {
    fn revive<'s>(&self, cx: &mut Scope<'s>, holder: Handle, key: Key, entry: Option<usize>) -> JsResult<Handle<'s>> {
        static CONTEXT: Template<1> = Template(["source"]);
        cx.check_stack()?;
        let value = get(cx, holder, key)?;
        let parsed = |cx: &Scope, slot: usize| array::elements(self.sources.values.get(cx))[slot].bits();
        let is_unchanged =
            |&entry: &usize| same_value(array::elements(self.sources.values.get(cx))[entry * 2 + 1], value.get(cx));
        let entry = entry.filter(is_unchanged);
        if is_array(cx, value)? {
            let children = self.sources.children(entry);
            for index in 0..length_of_array_like(cx, value)? {
                let cx = &mut *cx.nested();
                let key = Key::from_integer(cx, index);
                self.replace(cx, value, key, children.get(index as usize).copied())?;
            }
        } else if value.is_object() {
            // Keys do not move. Of two that are the same, the later counts.
            let mut children: smallvec::SmallVec<[_; 16]> =
                self.sources.children(entry).iter().map(|&child| (parsed(cx, child * 2), child)).collect();
            children.sort_unstable();
            let names = object::enumerable_own_keys(cx, value)?;
            for index in 0..array::length(names) {
                let cx = &mut *cx.nested();
                let key = get_index(cx, names, index).map(|name| Key::from_string(cx, name))?;
                let child = children[..children.partition_point(|child| child.0 <= key.bits())].last();
                self.replace(cx, value, key, child.filter(|child| child.0 == key.bits()).map(|child| child.1))?;
            }
        }
        let context = match entry.filter(|_| !value.is_object()).map(|entry| &self.sources.entries[entry]) {
            Some(entry) => {
                let source = string::substring(cx, self.text.handle(), entry.start..entry.end);
                CONTEXT.create(cx, [source])
            }
            None => object::new(cx),
        };
        let name = key.to_value(cx);
        call(cx, self.function, holder, &[name, value, context])
    }

    fn replace(&self, cx: &mut Scope, holder: Handle, key: Key, entry: Option<usize>) -> JsResult<bool> {
        match self.revive(cx, holder, key, entry)?.to_option() {
            Some(value) => create_data_property(cx, holder, key, value),
            None => object::delete(cx, holder, key),
        }
    }
}
