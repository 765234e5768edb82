//! The options of `util.inspect`.

use super::text::Style;
use perry_runtime::prelude::*;
use std::cell::OnceCell;

#[derive(Clone, Copy)]
pub struct Options {
    pub show_hidden: bool,
    pub depth: f64,
    pub colors: bool,
    pub custom_inspect: bool,
    pub show_proxy: bool,
    pub max_array_length: usize,
    pub max_string_length: usize,
    pub break_length: f64,
    /// How many innermost levels may share a line. `None` is the old layout, `compact: true`.
    pub compact: Option<f64>,
    pub sorted: bool,
    /// `sorted` was a function, which [`Options::comparator`] gives.
    pub has_comparator: bool,
    /// Whether to call getters without a setter, and with one.
    pub getters: [bool; 2],
    pub numeric_separator: bool,
}

const NAMES: [&str; 12] = [
    "showHidden",
    "depth",
    "colors",
    "customInspect",
    "showProxy",
    "maxArrayLength",
    "maxStringLength",
    "breakLength",
    "compact",
    "sorted",
    "getters",
    "numericSeparator",
];

/// `inspect.defaultOptions`, once a program has asked for it.
#[derive(Default)]
struct Defaults(OnceCell<Persistent>);

/// The last value that was given for `sorted`.
#[derive(Default)]
struct Comparator(OnceCell<Persistent>);

impl Options {
    const ORIGINAL: Self = Self {
        show_hidden: false,
        depth: 2.0,
        colors: false,
        custom_inspect: true,
        show_proxy: false,
        max_array_length: 100,
        max_string_length: 10_000,
        break_length: 80.0,
        compact: Some(3.0),
        sorted: false,
        has_comparator: false,
        getters: [false; 2],
        numeric_separator: false,
    };

    pub fn defaults(cx: &mut Scope) -> JsResult<Self> {
        let mut options = Self::ORIGINAL;
        cx.isolate()
            .state::<Defaults>()
            .0
            .get()
            .map_or(Ok(()), |changed| options.read(cx, changed.handle()))
            .map(|()| options)
    }

    /// What follows the value in a call: an object, or else `showHidden`, `depth` and `colors`.
    pub(super) fn read_arguments(&mut self, cx: &mut Scope, args: Args) -> JsResult<()> {
        for (index, value) in
            args.iter().enumerate().take(3).filter(|(_, value)| !value.is_undefined() && !value.is_object())
        {
            self.assign(cx, NAMES[index], value)?;
        }
        self.read(cx, args.get(0))
    }

    /// Takes what a value has, if it is an object.
    pub fn read(&mut self, cx: &mut Scope, source: Handle) -> JsResult<()> {
        for name in NAMES.iter().filter(|_| source.is_object()) {
            let cx = &mut *cx.nested();
            let key = Key::from_utf8(cx, name);
            if has_own_property(cx, source, key)? {
                get(cx, source, key).and_then(|value| self.assign(cx, name, value))?;
            }
        }
        Ok(())
    }

    fn assign(&mut self, cx: &mut Scope, name: &str, value: Handle) -> JsResult<()> {
        let mut limit = || if value.is_nullish() { Ok(f64::INFINITY) } else { to_number(cx, value) };
        match name {
            "showHidden" => self.show_hidden = value.is_truthy(),
            "depth" => self.depth = limit()?,
            "colors" => self.colors = value.is_truthy(),
            "customInspect" => self.custom_inspect = value.is_truthy(),
            "showProxy" => self.show_proxy = value.is_truthy(),
            "maxArrayLength" => self.max_array_length = limit()? as usize,
            "maxStringLength" => self.max_string_length = limit()? as usize,
            "breakLength" => self.break_length = limit()?,
            "compact" => self.compact = (!value.is(Value::boolean(true))).then(|| value.number_value().unwrap_or(0.0)),
            "sorted" => {
                (self.sorted, self.has_comparator) = (value.is_truthy(), value.is_callable());
                cx.isolate().state::<Comparator>().0.get_or_init(|| Persistent::new(cx, value)).set(cx, value);
            }
            "getters" => {
                self.getters = ["get", "set"].map(|kind| {
                    value.is(Value::boolean(true)) || value.is_string() && string::to_rust(value, cx) == kind
                })
            }
            _ => self.numeric_separator = value.is_truthy(),
        }
        Ok(())
    }

    /// For a custom `inspect` method, it also has `stylize`.
    pub(super) fn to_object<'s>(self, cx: &mut Scope<'s>, for_method: bool) -> Handle<'s> {
        static PLAIN: Native = Native::new("stylizeNoColor", 1, |_, _, args| Ok(args.get(0)));
        static COLORED: Native = Native::new("stylizeWithColor", 2, |cx, _, args| {
            let (text, style) = (describe(cx, args.get(0)), Style::named(&describe(cx, args.get(1))));
            Ok(style.map_or(args.get(0), |style| string::from_str(cx, &style.paint(&text))))
        });
        let size = |limit: usize| Value::number(if limit == usize::MAX { f64::INFINITY } else { limit as f64 });
        let values = [
            Value::boolean(self.show_hidden),
            Value::number(self.depth),
            Value::boolean(self.colors),
            Value::boolean(self.custom_inspect),
            Value::boolean(self.show_proxy),
            size(self.max_array_length),
            size(self.max_string_length),
            Value::number(self.break_length),
            self.compact.map_or(Value::boolean(true), |levels| {
                if levels == 0.0 { Value::boolean(false) } else { Value::number(levels) }
            }),
            Value::boolean(self.sorted),
            Value::boolean(self.getters == [true; 2]),
            Value::boolean(self.numeric_separator),
        ];
        let stylize = for_method.then(|| {
            (name!(cx, "stylize"), function::new_native(cx, if self.colors { &COLORED } else { &PLAIN }, &[]))
        });
        let named = NAMES.iter().zip(values).map(|(name, value)| (Key::from_utf8(cx, name), cx.root(value)));
        let properties: Vec<_> = stylize.into_iter().chain(named).collect();
        object::from_properties(cx, &properties)
    }

    /// The function to sort with, or `undefined`, for options that have just been read.
    pub(super) fn comparator<'s>(&self, cx: &Scope<'s>) -> Handle<'s> {
        let last = cx.isolate().state::<Comparator>().0.get().filter(|_| self.has_comparator);
        last.map_or(Handle::UNDEFINED, |comparator| comparator.get(cx))
    }

    pub(super) fn is_fully_compact(&self) -> bool {
        self.compact.is_none()
    }

    pub(super) fn styled(&self, text: String, style: Style) -> String {
        if self.colors { style.paint(&text) } else { text }
    }
}

pub(super) fn get_defaults<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let defaults = cx.isolate().state::<Defaults>().0.get_or_init(|| {
        let defaults = Options::ORIGINAL.to_object(cx, false);
        Persistent::new(cx, defaults)
    });
    Ok(defaults.get(cx))
}

pub(super) fn set_defaults<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let defaults = get_defaults(cx, this, args)?;
    object::copy_data_properties(cx, defaults, args.get(0), &[]).map(|()| Handle::UNDEFINED)
}
