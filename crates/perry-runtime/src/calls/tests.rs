//! Checks which path a call takes, since a slow path gives the right value too.

use super::fast;
use crate::builtins::collection::{self, MAP_CLASS, SET_CLASS};
use crate::prelude::*;
use crate::{HeapOptions, Host, Isolate};
use perry_abi::program::{Program, Table};
use perry_abi::string as abi;
use perry_gc::RegistryKind;

/// Runs a test in an isolate whose program has nothing but the strings that every program has.
fn in_isolate(options: HeapOptions, test: fn(&mut Scope) -> JsResult<()>) {
    static HOST: Host =
        Host { globals: &[], builtin_module: |_, _| Ok(None), call_later: |_, _, _| Ok(()), before_abort: |_| {} };
    let (mut strings, mut atoms) = (Vec::new(), vec![0; 1024]);
    for text in (0..=255).map(|unit| vec![unit]).chain([vec![]]) {
        let hash = abi::hash(&text);
        let position =
            (hash as usize..).map(|position| position % 1024).find(|&position| atoms[position] == 0).unwrap();
        atoms[position] = strings.len() as u32 * 8 + 1;
        let unit = text.first().map_or(0, |&unit| unit as u64);
        strings.extend([
            abi::header(abi::form::ATOM).into_static().to_bits(),
            text.len() as u64 | (hash as u64) << 32,
            unit,
        ]);
    }
    // SAFETY: a program is pointers, counts and flags.
    let blank: Program = unsafe { std::mem::zeroed() };
    let (strings, atoms) = (strings.leak().as_ptr().cast(), Table::new(atoms.leak()));
    let program = Program { strings, atoms, layouts: Table::EMPTY, shapes: Table::EMPTY, ..blank };
    Isolate::run(Box::leak(Box::new(program)), &HOST, options, |cx| test(cx).expect("nothing is thrown"));
}

fn blank_site() -> Site {
    // SAFETY: every site starts as zero.
    unsafe { std::mem::zeroed() }
}

#[derive(Default)]
struct SlowPaths(std::cell::Cell<u32>);

pub(super) fn count_slow_path(isolate: &Isolate) {
    isolate.state::<SlowPaths>().0.update(|count| count + 1);
}

/// `object[key]` as generated code calls for it, unless that left the fast path.
fn quickly(cx: &mut Scope, object: Handle, key: impl Peek) -> Option<u64> {
    let count = &cx.isolate().state::<SlowPaths>().0;
    let before = count.get();
    // SAFETY: the values are current, and the top is that of the innermost scope.
    let value = unsafe { super::get_keyed(cx.isolate(), cx.top(), object.bits(), key.bits(), &blank_site()) };
    (count.get() == before).then_some(value)
}

#[test]
fn element_length_and_key_reads_stay_fast_while_collections_are_alive() {
    in_isolate(HeapOptions::default(), |cx| {
        let (map, set, list) = (MAP_CLASS.create(cx), SET_CLASS.create(cx), array::from_handles(cx, &[cx.int(7)]));
        collection::map_set(cx, map, list, list)?;
        collection::set_add(cx, set, list)?;
        let record = object::from_properties(cx, &[(name!(cx, "weight"), cx.int(3))]);
        get(cx, list, name!(cx, "length"))?;
        get(cx, record, name!(cx, "weight"))?;
        let fresh_key = string::from_str(cx, "weight");
        assert_eq!(quickly(cx, list, Value::int(0)), Some(Value::int(7).bits()));
        assert_eq!(quickly(cx, list, name!(cx, "length")), Some(Value::int(1).bits()));
        assert_eq!(quickly(cx, record, fresh_key), Some(Value::int(3).bits()));
        assert!(fast::map_get(cx, map.get(cx), list.get(cx)).is_some_and(|found| found.is(list)));
        Ok(())
    });
}

#[test]
fn accessors_and_inherited_elements_leave_the_fast_path() {
    in_isolate(HeapOptions::default(), |cx| {
        static GETTER: Native = Native::new("", 0, |cx, _, _| Ok(cx.int(5)));
        let (holey, guarded, getter) =
            (array::with_length(cx, 1), array::with_length(cx, 1), function::new_native(cx, &GETTER, &[]));
        assert_eq!(quickly(cx, holey, Value::int(0)), Some(Value::UNDEFINED.bits()));
        let prototype = object::get_prototype_of(cx, holey)?;
        for holder in [guarded, prototype] {
            define_property_or_throw(
                cx,
                holder,
                Key::index(0),
                &Descriptor::accessor(Some(getter), None, Attributes::DEFAULT),
            )?;
        }
        for list in [holey, guarded] {
            assert_eq!(quickly(cx, list, Value::int(0)), None);
            assert_eq!(get(cx, list, Key::index(0))?.int_value(), Some(5));
        }
        Ok(())
    });
}

#[test]
fn an_array_on_the_address_of_a_dead_map_reads_as_an_array() {
    in_isolate(HeapOptions::default(), |cx| {
        MAP_CLASS.create(cx);
        cx.collect_garbage();
        let address = MAP_CLASS.create(&mut cx.nested()).bits();
        cx.collect_garbage();
        let list = array::from_handles(cx, &[cx.int(7)]);
        assert!(list.bits() == address || list.word(word_at(perry_abi::cell::array::ELEMENTS)) == address);
        assert_eq!(quickly(cx, list, Value::int(0)), Some(Value::int(7).bits()));
        Ok(())
    });
}

#[test]
fn a_site_forgets_an_inherited_value_when_it_changes() {
    in_isolate(HeapOptions::default(), |cx| {
        let (key, site) = (name!(cx, "shared"), blank_site());
        let prototype = object::from_properties(cx, &[(key, cx.int(1))]);
        let heir = object::create(cx, prototype);
        super::properties::get_named(cx, heir, cx.root(key), &site)?;
        assert_eq!((site.other_shape.get(), site.payload(cx).int_value()), (heir.header().shape, Some(1)));
        set(cx, prototype, name!(cx, "unrelated"), Handle::TRUE)?;
        assert_ne!(site.other_shape.get(), 0);
        set(cx, prototype, key, cx.int(2))?;
        assert_eq!(site.other_shape.get(), 0);
        assert_eq!(super::properties::get_named(cx, heir, cx.root(key), &site)?.int_value(), Some(2));
        Ok(())
    });
}

#[test]
fn a_large_collection_is_registered_until_it_dies() {
    in_isolate(HeapOptions::default(), |cx| {
        let registered = |cx: &mut Scope| {
            cx.collect_garbage();
            [RegistryKind::Map, RegistryKind::Set].map(|kind| cx.isolate().with_heap(|heap| heap.registered(kind)))
        };
        {
            let cx = &mut *cx.nested();
            let (map, set) = (MAP_CLASS.create(cx), SET_CLASS.create(cx));
            for key in 0..100_000 {
                let cx = &mut *cx.nested();
                collection::map_set(cx, map, cx.int(key), Handle::TRUE)?;
                collection::set_add(cx, set, cx.int(key))?;
            }
            assert_eq!(registered(cx), [1, 1]);
            assert!(collection::has(cx, map, cx.number(99_999.0)) && collection::has(cx, set, cx.int(0)));
        }
        assert_eq!(registered(cx), [0, 0]);
        Ok(())
    });
}

#[test]
fn shapes_and_atoms_are_collected() {
    in_isolate(HeapOptions { zeal: 50, verify: true, ..HeapOptions::default() }, |cx| {
        for round in 0..50_000 {
            let cx = &mut *cx.nested();
            let (record, key) = (object::new(cx), Key::from_utf8(cx, &format!("key{round}")));
            object::add(cx, record, key, Handle::TRUE, Attributes::DEFAULT);
            assert!(get(cx, record, key)?.is(Handle::TRUE));
        }
        cx.collect_garbage();
        assert!(cx.isolate().shapes.count() < 40_000 && Key::find(cx, Text::Latin1(b"key7")).is_none());
        Ok(())
    });
}
