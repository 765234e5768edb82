//! Built-in objects, described by statics. Each is made on first use, and each of its members on its own first use.

use crate::builtins::function::FUNCTION_PROTOTYPE;
use crate::builtins::object::OBJECT_PROTOTYPE;
use crate::function::{Native, NativeFn, entry_of};
use crate::object::storage::{self, Place};
use crate::prelude::*;
use crate::shape::{self, Prototype, flags};
use perry_abi::cell::{Header, layout};
use perry_abi::program::Entry;
use perry_abi::{Builtin, LibraryFunction};

/// Told of each change that a program makes to an intrinsic: the key, or `None` for its prototype.
pub type OnChange = fn(&Scope, Option<Key>);
/// Fills in the internal slots of a new object.
pub type Initialise = fn(&mut Scope, Handle);
/// Makes a member's value. It must run no user code.
pub type Compute = for<'s> fn(&mut Scope<'s>) -> Handle<'s>;

#[derive(Clone, Copy)]
enum Role {
    Object,
    /// A global such as `Math`, which has its name for a `Symbol.toStringTag`.
    Namespace(&'static str),
    Function(&'static Native),
    Constructor(&'static Native, Option<&'static Intrinsic>),
    Prototype(&'static Intrinsic),
    Global,
}

pub struct Intrinsic {
    role: Role,
    parent: Option<&'static Intrinsic>,
    members: &'static [Member],
    class: Option<(&'static Class, Initialise)>,
    pub(crate) on_change: Option<OnChange>,
}

impl Intrinsic {
    const fn new(role: Role, parent: &'static Intrinsic, members: &'static [Member]) -> Self {
        Self { role, parent: Some(parent), members, class: None, on_change: None }
    }

    pub const fn object(members: &'static [Member]) -> Self {
        Self::new(Role::Object, &OBJECT_PROTOTYPE, members)
    }

    pub const fn namespace(name: &'static str, members: &'static [Member]) -> Self {
        Self::new(Role::Namespace(name), &OBJECT_PROTOTYPE, members)
    }

    /// A function that has members, or that is the value of more than one.
    pub const fn function(native: &'static Native, members: &'static [Member]) -> Self {
        Self::new(Role::Function(native), &FUNCTION_PROTOTYPE, members)
    }

    /// `native` must come from [`Native::constructor`].
    pub const fn constructor(
        native: &'static Native,
        prototype: &'static Intrinsic,
        members: &'static [Member],
    ) -> Self {
        Self::new(Role::Constructor(native, Some(prototype)), &FUNCTION_PROTOTYPE, members)
    }

    pub const fn constructor_without_prototype(native: &'static Native, members: &'static [Member]) -> Self {
        Self::new(Role::Constructor(native, None), &FUNCTION_PROTOTYPE, members)
    }

    /// It has `constructor` before its other members.
    pub const fn prototype(constructor: &'static Intrinsic, members: &'static [Member]) -> Self {
        Self::new(Role::Prototype(constructor), &OBJECT_PROTOTYPE, members)
    }

    pub(crate) const fn global(members: &'static [Member]) -> Self {
        Self::new(Role::Global, &OBJECT_PROTOTYPE, members)
    }

    pub const fn with_parent(self, parent: &'static Intrinsic) -> Self {
        Self { parent: Some(parent), ..self }
    }

    pub const fn without_parent(self) -> Self {
        Self { parent: None, ..self }
    }

    /// An object of another class, whose internal slots `initialise` fills in.
    pub const fn with_class(self, class: &'static Class, initialise: Initialise) -> Self {
        Self { class: Some((class, initialise)), ..self }
    }

    /// For blowing fuses that are not about one [`Builtin`].
    pub const fn on_change(self, on_change: OnChange) -> Self {
        Self { on_change: Some(on_change), ..self }
    }

    #[inline]
    pub fn get<'s>(&'static self, cx: &mut Scope<'s>) -> Handle<'s> {
        instance(cx, self.address()).unwrap_or_else(|| self.make(&mut cx.nested()))
    }

    /// The object, if it has been made.
    pub fn existing<'s>(&'static self, cx: &Scope<'s>) -> Option<Handle<'s>> {
        instance(cx, self.address())
    }

    /// Whether a value is this intrinsic. It does not make it.
    #[inline]
    pub fn is(&'static self, cx: &Scope, value: impl Peek) -> bool {
        value.is_object() && shape::of(cx, value).intrinsic.get().is_some_and(|intrinsic| std::ptr::eq(intrinsic, self))
    }

    /// Whether an object is some intrinsic.
    pub fn is_any(cx: &Scope, object: impl Peek) -> bool {
        shape::of(cx, object).intrinsic.get().is_some()
    }

    /// Whether no program has changed its properties or its prototype.
    pub fn is_pristine(&'static self, cx: &Scope) -> bool {
        instance(cx, self.address()).is_none_or(|object| !shape::of(cx, object).has(flags::CHANGED))
    }

    fn address(&'static self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// What the compiler knows it as.
    pub(crate) fn builtin(&self) -> Option<Builtin> {
        match self.role {
            Role::Global => Some(Builtin::Global),
            Role::Namespace(name) => Builtin::Global.member(name),
            Role::Constructor(native, _) => Builtin::Global.member(native.name()),
            Role::Prototype(constructor) => constructor.builtin()?.member("prototype"),
            Role::Object | Role::Function(_) => None,
        }
    }

    pub(crate) fn builtin_member(&self, key: Key) -> Option<Builtin> {
        let Text::Latin1(text) = key.text()? else { return None };
        self.builtin()?.member(str::from_utf8(text).ok()?)
    }

    #[cold]
    fn make<'s>(&'static self, cx: &mut Scope) -> Handle<'s> {
        let parent = self.parent.map_or(Handle::NULL, |parent| parent.get(cx));
        let (class, native) = match self.role {
            Role::Function(native) => (&function::FUNCTION, Some(native)),
            Role::Constructor(native, _) => (&function::CONSTRUCTOR, Some(native)),
            _ => (self.class.map_or(&object::OBJECT, |(class, _)| class), None),
        };
        let extra = if matches!(self.role, Role::Global) { cx.isolate().host.globals } else { &[] };
        let words = class.first_slot() as usize;
        let object = cx.allocate(Header::new(Tag::Vector, 0, words as u32 - 1), words);
        storage::install_dictionary(cx, object, self.members.len() + extra.len() + 3);
        let shape = shape::watched(cx, class, Prototype::new(cx, class, parent.get(cx)), words, layout::NONE, 0);
        shape.intrinsic.set(Some(self));
        object.set_word(0, Header { gc: object.header().gc, ..shape.header() }.to_bits());

        let insert = |cx: &Scope, key, value: Value, attributes| {
            storage::dictionary(object.get(cx)).insert(cx, key, value, attributes)
        };
        // SAFETY: the address of a static is safe in any slot, and the attribute keeps it from being read as a value.
        let unborn = |member: &'static Member| unsafe { Value::from_bits(std::ptr::from_ref(member) as u64) };
        let insert_member = |cx: &mut Scope, member: &'static Member| {
            let cx = &mut *cx.nested();
            let key = member.key(cx);
            storage::dictionary(object.get(cx)).insert(
                cx,
                key,
                unborn(member),
                member.attributes.with(Attributes::UNBORN),
            );
        };
        if let Some(native) = native {
            function::initialise(cx, object, native.record(), Handle::UNDEFINED);
            insert(cx, name!(cx, "length"), Value::int(native.record().length as i32), Attributes::CONFIGURABLE);
            insert_member(cx, &OWN_NAME);
        }
        match self.role {
            Role::Constructor(_, Some(_)) => insert_member(cx, &OWN_PROTOTYPE),
            Role::Prototype(_) => insert_member(cx, &OWN_CONSTRUCTOR),
            _ => {}
        }
        self.members.iter().chain(extra).for_each(|member| insert_member(cx, member));
        if let Role::Namespace(_) = self.role {
            insert_member(cx, &OWN_TAG);
        }
        if let Some(builtin) = self.builtin() {
            cx.isolate().set_builtin(builtin, object);
        }
        let kept = keep_instance(cx, self.address(), object);
        if let Some((_, initialise)) = self.class {
            initialise(cx, object);
        }
        kept
    }
}

/// What a static description has become in this isolate.
#[inline]
pub(crate) fn instance<'s>(cx: &Scope, description: usize) -> Option<Handle<'s>> {
    // SAFETY: the slot is a persistent one that is never released, and no scope outlives its isolate.
    cx.isolate().instances.borrow().get(&description).map(|&slot| unsafe { Handle::from_slot(slot as *mut u64) })
}

pub(crate) fn keep_instance<'s>(cx: &Scope, description: usize, value: Handle) -> Handle<'s> {
    let slot = Persistent::new(cx, value).leak();
    cx.isolate().instances.borrow_mut().insert(description, slot as usize);
    // SAFETY: as in `instance`.
    unsafe { Handle::from_slot(slot) }
}

#[derive(Clone, Copy)]
enum Source {
    Method(Entry, u16, Option<&'static Class>),
    Native(&'static Native),
    Accessor(Option<Entry>, Option<Entry>),
    Intrinsic(&'static Intrinsic),
    Library(LibraryFunction),
    Number(f64),
    Text(&'static str),
    Computed(Compute),
    Optional(Part),
    /// The name or the related intrinsic in its owner's role.
    RoleName,
    RolePartner,
}

/// The records and names of the methods that have been made, which a worker must not leave behind.
#[derive(Default)]
struct Records(std::cell::RefCell<Vec<(Box<Native>, String)>>);

static OWN_NAME: Member = Member::new("name", Source::RoleName, Attributes::CONFIGURABLE);
static OWN_TAG: Member = Member::new("@@toStringTag", Source::RoleName, Attributes::CONFIGURABLE);
static OWN_PROTOTYPE: Member = Member::new("prototype", Source::RolePartner, Attributes::NONE);
static OWN_CONSTRUCTOR: Member = Member::new("constructor", Source::RolePartner, Attributes::HIDDEN);

/// A property of an [`Intrinsic`]. A name such as `@@iterator` stands for a well-known symbol, or else a registered one.
pub struct Member {
    name: &'static str,
    source: Source,
    attributes: Attributes,
}

impl Member {
    const fn new(name: &'static str, source: Source, attributes: Attributes) -> Self {
        Self { name, source, attributes }
    }

    pub const fn method(name: &'static str, length: u16, function: impl NativeFn) -> Self {
        Self::new(name, Source::Method(entry_of(name, function), length, None), Attributes::HIDDEN)
    }

    /// A method that the runtime recognises with [`Native::is`].
    pub const fn native(native: &'static Native, name: &'static str) -> Self {
        Self::new(name, Source::Native(native), Attributes::HIDDEN)
    }

    /// The `next` of a class that has a stepper.
    pub const fn iterator_next(class: &'static Class) -> Self {
        Self::stepping(class, 0, crate::iterator::next)
    }

    /// A `next` of its own making, which without arguments does just what the class's stepper does.
    pub const fn stepping(class: &'static Class, length: u16, next: impl NativeFn) -> Self {
        Self::new("next", Source::Method(entry_of("next", next), length, Some(class)), Attributes::HIDDEN)
    }

    pub const fn getter(name: &'static str, getter: impl NativeFn) -> Self {
        Self::new(
            name,
            Source::Accessor(Some(entry_of(name, getter)), None),
            Attributes::CONFIGURABLE.with(Attributes::ACCESSOR),
        )
    }

    pub const fn accessor(name: &'static str, getter: impl NativeFn, setter: impl NativeFn) -> Self {
        Self {
            source: Source::Accessor(Some(entry_of(name, getter)), Some(entry_of(name, setter))),
            ..Self::getter(name, getter)
        }
    }

    /// An accessor whose getter and setter are one function.
    pub const fn accessor_pair(name: &'static str, function: &'static Intrinsic) -> Self {
        Self::new(name, Source::Intrinsic(function), Attributes::CONFIGURABLE.with(Attributes::ACCESSOR))
    }

    /// `get [Symbol.species]() { return this }`.
    pub const fn species() -> Self {
        Self::getter("@@species", function::return_this)
    }

    pub const fn intrinsic(name: &'static str, intrinsic: &'static Intrinsic) -> Self {
        Self::new(name, Source::Intrinsic(intrinsic), Attributes::HIDDEN)
    }

    pub const fn library(name: &'static str, function: LibraryFunction) -> Self {
        Self::new(name, Source::Library(function), Attributes::HIDDEN)
    }

    /// Neither writable nor configurable.
    pub const fn number(name: &'static str, value: f64) -> Self {
        Self::new(name, Source::Number(value), Attributes::NONE)
    }

    pub const fn text(name: &'static str, value: &'static str) -> Self {
        Self::new(name, Source::Text(value), Attributes::HIDDEN)
    }

    pub const fn to_string_tag(tag: &'static str) -> Self {
        Self::new("@@toStringTag", Source::Text(tag), Attributes::CONFIGURABLE)
    }

    pub const fn computed(name: &'static str, compute: Compute) -> Self {
        Self::new(name, Source::Computed(compute), Attributes::HIDDEN)
    }

    /// The member of the same name in a part that the executable may lack.
    pub const fn optional(name: &'static str, part: Part) -> Self {
        Self::new(name, Source::Optional(part), Attributes::HIDDEN)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub const fn with_attributes(self, attributes: Attributes) -> Self {
        let accessor = Attributes(self.attributes.0 & Attributes::ACCESSOR.0);
        Self { attributes: attributes.with(accessor), ..self }
    }

    pub const fn enumerable(self) -> Self {
        Self { attributes: self.attributes.with(Attributes::ENUMERABLE), ..self }
    }

    fn key<'s>(&self, cx: &mut Scope<'s>) -> Key<'s> {
        match self.name.strip_prefix("@@") {
            Some(name) => symbol::well_known(name).unwrap_or_else(|| {
                let description = string::from_str(cx, name);
                Key::from_interned(symbol::registered(cx, description).expect("the registry takes any key"))
            }),
            None => Key::from_utf8(cx, self.name),
        }
    }

    fn function<'s>(&self, cx: &mut Scope<'s>, prefix: &str, length: u16, entry: Entry) -> Handle<'s> {
        let spelled = match self.name.strip_prefix("@@") {
            None if prefix.is_empty() => String::new(),
            None => [prefix, self.name].concat(),
            Some(symbol) => [prefix, "[Symbol.", symbol, "]"].concat(),
        };
        // SAFETY: the name and the record stay where they are, and the isolate keeps them for as long as its functions.
        let native = unsafe {
            let name = if spelled.is_empty() { self.name } else { &*std::ptr::from_ref(spelled.as_str()) };
            let mut records = cx.isolate().state::<Records>().0.borrow_mut();
            records.push((Box::new(Native::with_entry(name, length, entry)), spelled));
            &*std::ptr::from_ref(&*records[records.len() - 1].0)
        };
        function::new_native(cx, native, &[])
    }

    pub(crate) fn make<'s>(&self, cx: &mut Scope<'s>, owner: &Intrinsic) -> Handle<'s> {
        match (self.source, owner.role) {
            (Source::Method(function, length, class), _) => {
                let method = self.function(cx, "", length, function);
                class.inspect(|&class| method.set_word(function::ENVIRONMENT, std::ptr::from_ref(class) as u64));
                method
            }
            (Source::Accessor(getter, setter), _) => {
                let getter = getter.map_or(Handle::UNDEFINED, |getter| self.function(cx, "get ", 0, getter));
                let setter = setter.map_or(Handle::UNDEFINED, |setter| self.function(cx, "set ", 1, setter));
                OwnProperty::accessor(cx, getter, setter, self.attributes).value
            }
            (Source::Intrinsic(function), _) if self.attributes.is_accessor() => {
                let function = function.get(cx);
                OwnProperty::accessor(cx, function, function, self.attributes).value
            }
            (Source::Native(native), _) => function::new_native(cx, native, &[]),
            (Source::Library(library), _) => function::new_library(cx, library),
            (Source::Number(number), _) => cx.number(number),
            (Source::Computed(compute), _) => compute(cx),
            (Source::Optional(part), _) => crate::parts::value(cx, part, self.name),
            (Source::Text(text), _) | (Source::RoleName, Role::Namespace(text)) => string::from_str(cx, text),
            (Source::RoleName, Role::Function(native) | Role::Constructor(native, _)) => {
                string::from_str(cx, native.name())
            }
            (Source::Intrinsic(intrinsic), _)
            | (Source::RolePartner, Role::Constructor(_, Some(intrinsic)) | Role::Prototype(intrinsic)) => {
                intrinsic.get(cx)
            }
            (Source::RoleName | Source::RolePartner, _) => unreachable!("the member comes from the role"),
        }
    }
}

/// Makes a member of an intrinsic that has been put off until now.
pub(crate) fn make_member(cx: &mut Scope, object: Handle, key: Key) {
    let owner = shape::of(cx, object).intrinsic.get().expect("only an intrinsic has unborn members");
    let locate = |cx: &Scope| storage::dictionary(object.get(cx)).lookup(key).expect("the member is there");
    // SAFETY: an unborn property's slot holds the address of its static description.
    let member = unsafe { &*(Place::Entry(locate(cx)).read(object.get(cx)).bits() as *const Member) };
    let value = member.make(cx, owner);
    let (table, entry) = (storage::dictionary(object.get(cx)), locate(cx));
    let attributes = table.attributes(entry).without(Attributes::UNBORN);
    table.0.set_field(cx, entry + 1, value);
    table.set_attributes(entry, attributes);
    if let Some(builtin) = owner.builtin_member(key) {
        cx.isolate().set_builtin(builtin, OwnProperty { attributes, value }.getter(cx).to_option().unwrap_or(value));
    }
}

/// The original value of a built-in that the compiler knows by name.
pub fn load_builtin<'s>(cx: &mut Scope<'s>, builtin: Builtin) -> Handle<'s> {
    let original = cx.isolate().builtin(builtin);
    if original.is_empty() {
        let cx = &mut *cx.nested();
        let Some((owner, key)) = builtin.place() else { return crate::builtins::GLOBAL.make(cx) };
        // A property is made before anything changes it, so this one is still as it was described.
        let (owner, key) = (load_builtin(cx, owner), Key::from_utf8(cx, key));
        storage::lookup(cx, owner, key);
        assert!(!original.is_empty(), "the runtime lacks the built-in `{key}`");
    }
    original
}
