//! What a value is likely to be.

use super::{Heap, Object, ObjectId};
use perry_abi::RuntimeCall as Call;
use perry_abi::cell::ElementType;
use perry_mir::{Constant, Representation, StringId, Type};
use smallvec::SmallVec;

/// A set of primitive kinds.
pub mod kind {
    pub const UNDEFINED: u16 = 1;
    pub const NULL: u16 = 1 << 1;
    pub const BOOLEAN: u16 = 1 << 2;
    pub const INT32: u16 = 1 << 3;
    /// A whole number that may outgrow 32 bits, such as a sum.
    pub const WIDE: u16 = 1 << 4;
    /// A whole number that may outgrow 53 bits.
    pub const HUGE: u16 = 1 << 5;
    pub const FRACTION: u16 = 1 << 6;
    pub const STRING: u16 = 1 << 7;
    pub const SYMBOL: u16 = 1 << 8;
    pub const BIGINT: u16 = 1 << 9;
    /// It may come from somewhere that the analysis does not follow.
    pub const UNKNOWN: u16 = 1 << 10;

    /// A number that may or may not be whole, which is best left boxed as it comes.
    pub const VAGUE: u16 = 1 << 11;

    pub const NULLISH: u16 = UNDEFINED | NULL;
    pub const INT: u16 = INT32 | WIDE;
    pub const NUMBER: u16 = INT | HUGE | FRACTION;
}

/// A value that flows from more sites than this is taken to be anything.
const MAX_OBJECTS: usize = 48;
const MAX_TEXTS: usize = 4;
/// A product of more factors than this, as in a loop that multiplies, is likely to outgrow an `Int`.
const MAX_PRODUCTS: u8 = 3;
/// A loop that multiplies by no more than this walks a tree or reads digits, and stops in time.
const SMALL_FACTOR: f64 = 16.0;
/// With a constant factor this large, one product is enough.
const LARGE_FACTOR: f64 = (1 << 22) as f64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guess {
    pub kinds: u16,
    /// For a whole number, the longest chain of multiplications behind it.
    products: u8,
    /// For an int32, a bound on its size.
    size: u32,
    /// It comes from a negation, a negative constant or the difference of two variables.
    pub may_be_negative: bool,
    /// It is counted as an integer, but is made in a way that gives -0 now and then, and so is best held as a double.
    pub may_be_negative_zero: bool,
    /// For a string, the few constants that it may be: each id plus one, from the front. With none it may be any.
    texts: [u16; MAX_TEXTS],
    /// Sorted.
    pub objects: SmallVec<[ObjectId; 4]>,
}

/// How arithmetic on a value is best done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Numeric {
    Int,
    Double,
}

fn kinds_of(ty: Type) -> u16 {
    const KINDS: [(Type, u16); 9] = [
        (Type::UNDEFINED, kind::UNDEFINED),
        (Type::NULL, kind::NULL),
        (Type::BOOLEAN, kind::BOOLEAN),
        (Type::INT32, kind::INT32),
        (Type::WIDE_INT, kind::WIDE),
        (Type::FRACTION, kind::HUGE | kind::FRACTION),
        (Type::STRING, kind::STRING),
        (Type::SYMBOL, kind::SYMBOL),
        (Type::BIGINT, kind::BIGINT),
    ];
    KINDS.iter().filter(|(part, _)| ty.may_be(*part)).fold(0, |all, (_, kinds)| all | kinds)
}

impl Guess {
    pub fn of(kinds: u16) -> Self {
        Self { kinds, size: if kinds & kind::INT32 != 0 { u32::MAX } else { 0 }, ..Self::default() }
    }

    /// An integer of at most this size.
    pub fn int(size: u64) -> Self {
        match i32::try_from(size) {
            Ok(size) => Self { kinds: kind::INT32, size: size as u32, ..Self::default() },
            Err(_) => Self::of(kind::WIDE),
        }
    }

    pub fn element_of(element: ElementType) -> Self {
        match element {
            ElementType::Float16 | ElementType::Float32 | ElementType::Float64 => Self::of(kind::FRACTION),
            ElementType::BigInt64 | ElementType::BigUint64 => Self::of(kind::BIGINT),
            ElementType::Int32 => Self::of(kind::INT32),
            _ => Self::int(1 << (8 * element.bytes())),
        }
    }

    /// A length or an index, which in practice leaves room for some arithmetic.
    pub fn count() -> Self {
        Self::int(1 << 27)
    }

    pub fn unknown() -> Self {
        Self::of(kind::UNKNOWN)
    }

    pub fn object(object: ObjectId) -> Self {
        Self { objects: [object].into_iter().collect(), ..Self::default() }
    }

    /// For anything but a built-in.
    pub fn constant(constant: Constant) -> Self {
        Self::of(match constant {
            Constant::Undefined => kind::UNDEFINED,
            Constant::Null => kind::NULL,
            Constant::Bool(_) => kind::BOOLEAN,
            Constant::Int(int) => return Self { may_be_negative: int < 0, ..Self::int(int.unsigned_abs()) },
            Constant::Double(bits) if f64::from_bits(bits).fract() == 0.0 && bits << 1 != 0 => kind::HUGE,
            Constant::Double(_) => kind::FRACTION,
            Constant::String(id) => {
                let mut guess = Self::of(kind::STRING);
                guess.texts[0] = u16::try_from(id.as_u32() + 1).unwrap_or(0);
                return guess;
            }
            Constant::Private(_) => kind::SYMBOL,
            Constant::Empty | Constant::Builtin(_) | Constant::Record(_) => 0,
        })
    }

    pub fn texts(&self) -> Option<SmallVec<[StringId; MAX_TEXTS]>> {
        let ids = self.texts.iter().filter_map(|text| Some(StringId::from_u32(text.checked_sub(1)?.into())));
        (self.texts[0] != 0 && self.has(kind::STRING)).then(|| ids.collect())
    }

    fn join_texts(&mut self, other: &Self) {
        if !self.has(kind::STRING) {
            self.texts = other.texts;
        } else if self.texts[0] != 0 {
            let mut add =
                |text: u16| self.texts.iter_mut().find(|own| [0, text].contains(own)).map(|own| *own = text).is_some();
            if other.texts[0] == 0 || !other.texts.into_iter().filter(|&text| text != 0).all(&mut add) {
                self.texts = [0; MAX_TEXTS];
            }
        }
    }

    pub fn has(&self, kinds: u16) -> bool {
        self.kinds & kinds != 0
    }

    pub fn is_weak(&self) -> bool {
        self.has(kind::UNKNOWN)
    }

    /// Nothing reaches it, as far as the analysis saw.
    pub fn is_empty(&self) -> bool {
        self.kinds == 0 && self.objects.is_empty()
    }

    /// Whether it is some of these kinds, and nothing else.
    pub fn is_only(&self, kinds: u16) -> bool {
        self.has(kinds) && !self.has(!kinds) && self.objects.is_empty()
    }

    /// The same, where a missing value is not expected: the analysis cannot tell that `let x;` is set before its use.
    pub fn is_mostly(&self, kinds: u16) -> bool {
        self.has(kinds) && self.is_only(kinds | kind::NULLISH)
    }

    pub fn numeric(&self) -> Option<Numeric> {
        match self.is_mostly(kind::NUMBER) {
            true if self.has(kind::HUGE | kind::FRACTION) || self.may_be_negative_zero => Some(Numeric::Double),
            true => Some(Numeric::Int),
            false => None,
        }
    }

    /// The type to hold a variable in, if an unboxed one suits it.
    pub fn unboxed_type(&self) -> Option<Type> {
        let types = [
            (kind::INT32, Type::INT32),
            (kind::INT, Type::INT),
            (kind::NUMBER, Type::NUMBER),
            (kind::BOOLEAN, Type::BOOLEAN),
        ];
        let fits = |&(kinds, ty): &(u16, Type)| self.is_only(kinds) && !(self.may_be_negative_zero && ty.is(Type::INT));
        types.into_iter().find(fits).map(|(_, ty)| ty)
    }

    pub fn with(mut self, kinds: u16) -> Self {
        self.join(&Self::of(kinds));
        self
    }

    pub fn without(mut self, kinds: u16) -> Self {
        self.kinds &= !kinds;
        self
    }

    pub fn or(mut self, other: &Self) -> Self {
        self.join(other);
        self
    }

    /// Changes whenever the guess grows.
    fn outline(&self) -> impl PartialEq + use<> {
        (
            self.kinds,
            self.products,
            self.size,
            self.may_be_negative,
            self.may_be_negative_zero,
            self.texts,
            self.objects.len(),
        )
    }

    /// Says whether that added anything.
    pub fn join(&mut self, other: &Self) -> bool {
        let before = self.outline();
        if other.has(kind::STRING) {
            self.join_texts(other);
        }
        self.size = self.size.max(other.size);
        self.may_be_negative |= other.may_be_negative;
        self.may_be_negative_zero |= other.may_be_negative_zero;
        self.kinds |= other.kinds;
        self.products = self.products.max(other.products);
        for &object in &other.objects {
            match self.objects.binary_search(&object) {
                Ok(_) => {}
                Err(_) if self.objects.len() == MAX_OBJECTS => self.kinds |= kind::UNKNOWN,
                Err(index) => self.objects.insert(index, object),
            }
        }
        before != self.outline()
    }

    /// The same, for a place that a loop may feed. A size that keeps growing grows in leaps, so that it soon settles.
    pub fn widen(&mut self, other: &Self) -> bool {
        let grows = self.has(kind::INT32) && other.size > self.size;
        if grows {
            self.size = other.size.saturating_mul(32);
        }
        self.join(other) || grows
    }

    /// The objects of `other` that a join had no room for.
    pub fn dropped_from(&self, other: &Self) -> SmallVec<[ObjectId; 4]> {
        match self.objects.len() {
            MAX_OBJECTS => other.objects.iter().filter(|o| self.objects.binary_search(o).is_err()).copied().collect(),
            _ => SmallVec::new(),
        }
    }

    /// The part of it that passes a test for a type. Unlike [`Self::within`], it may be nothing.
    pub fn narrowed(mut self, ty: Type, heap: &Heap) -> Self {
        let (allowed, had_objects) = (kinds_of(ty), !self.objects.is_empty());
        self.objects.retain(|object| match heap.object(*object) {
            Object::Builtin(_) | Object::Environment(_) => true,
            Object::Name(..) => ty.may_be(Type::SYMBOL),
            Object::Closure(..) | Object::Bound(_) | Object::Resolver(_) | Object::Require(_) => {
                ty.may_be(Type::CALLABLE)
            }
            _ => ty.may_be(Type::PLAIN_OBJECT),
        });
        let vague = if ty.may_be(Type::NUMBER) { kind::VAGUE } else { 0 };
        if self.is_weak() && !ty.may_be(Type::OBJECT) && (allowed == kind::STRING || ty.is(Type::NUMBER)) {
            self = self.without(kind::UNKNOWN).with(allowed & kind::STRING | vague);
        }
        // The analysis leaves out the `undefined` of what is missing, which is what such a test looks for.
        let is_missing = had_objects && !self.has(kind::NULLISH) && !ty.may_be(Type::OBJECT);
        self.with(if is_missing { kind::UNDEFINED } else { 0 }).without(!(allowed | vague | kind::UNKNOWN))
    }

    /// The part of it that is of a type.
    pub fn within(mut self, ty: Type) -> Self {
        let allowed = kinds_of(ty);
        let may_be_object = ty.may_be(Type::OBJECT | Type::INTERNAL);
        if self.has(kind::VAGUE) && ty.may_be(Type::NUMBER) && ty.representation() == Representation::Tagged {
            let rest = self.without(kind::VAGUE);
            return if rest.is_empty() { rest } else { rest.within(ty) }.with(kind::VAGUE);
        }
        let settled = ty.is(Type::NUMBER) || !may_be_object && allowed.is_power_of_two();
        if !may_be_object {
            self.objects.clear();
        }
        self.kinds = match self.kinds & allowed {
            known if settled && (known == 0 || self.has(kind::UNKNOWN | kind::VAGUE)) => {
                (self.size, self.texts) = (u32::MAX, [0; MAX_TEXTS]);
                allowed
            }
            known if settled => known,
            known => known | self.kinds & kind::UNKNOWN,
        };
        self
    }

    /// What it is likely to be, given what its annotation claims.
    pub fn hinted(self, claim: Type) -> Self {
        match self.is_weak() && !claim.may_be(Type::OBJECT) && !self.has(kind::NULLISH) {
            // A claim says nothing of whether a number is whole.
            true if claim.is(Type::NUMBER) => self.without(!kind::NUMBER).converted().with(kind::VAGUE),
            true => self.within(claim),
            false => self,
        }
    }

    /// What a store under a computed key is likely to put in a property that is known to hold `usual`. Such stores
    /// are mostly meant for other keys; where they do update this one, they keep to its kind.
    pub fn when_overwriting(self, usual: &Self) -> Self {
        match usual.is_only(kind::NULLISH) {
            true => self,
            false => Self {
                kinds: if usual.has(kind::NUMBER) {
                    self.kinds & (kind::NUMBER | kind::VAGUE | kind::UNKNOWN)
                } else {
                    0
                },
                size: self.size,
                products: self.products,
                ..Self::default()
            },
        }
    }

    /// After ToNumeric.
    pub fn converted(&self) -> Self {
        let mut kinds = self.kinds & (kind::NUMBER | kind::BIGINT | kind::VAGUE);
        if self.has(kind::BOOLEAN) || self.is_only(kind::NULL) {
            kinds |= kind::INT32;
        }
        if self.has(kind::STRING | kind::UNKNOWN) || !self.objects.is_empty() && kinds == 0 {
            kinds |= kind::VAGUE;
        }
        Self { kinds, size: self.size.max(1), objects: SmallVec::new(), ..*self }
    }

    /// After rounding to a whole number.
    pub fn rounded(&self) -> Self {
        let converted = self.converted().without(kind::BIGINT);
        let widened = if converted.has(kind::FRACTION | kind::VAGUE) { kind::WIDE } else { 0 };
        let may_be_negative_zero = converted.may_be_negative_zero && widened == 0;
        Self { may_be_negative_zero, ..converted }.without(kind::FRACTION | kind::VAGUE).with(widened)
    }

    /// The result of an arithmetic or bitwise operator. `factor` is the size of an operand that is a constant.
    pub fn operate(call: Call, left: &Self, right: &Self, factor: Option<f64>) -> Self {
        if left.is_empty() || right.is_empty() {
            return Self::default();
        }
        if call == Call::Add {
            return Self::add(left, right);
        }
        Self::arithmetic(call, &left.converted(), &right.converted(), factor)
    }

    fn add(left: &Self, right: &Self) -> Self {
        if left.is_mostly(kind::STRING) || right.is_mostly(kind::STRING) {
            return Self::of(kind::STRING);
        }
        let textual = [left, right].iter().any(|operand| operand.has(kind::STRING));
        let [left, right] = [left, right].map(|operand| operand.clone().without(kind::STRING).converted());
        Self::arithmetic(Call::Add, &left, &right, None).with(if textual { kind::STRING } else { 0 })
    }

    fn arithmetic(call: Call, left: &Self, right: &Self, factor: Option<f64>) -> Self {
        let both = |kinds: u16| left.has(kinds | kind::VAGUE) && right.has(kinds | kind::VAGUE);
        let either = left.kinds | right.kinds;
        let big = if both(kind::BIGINT) { either & kind::BIGINT } else { 0 };
        if !both(kind::NUMBER) {
            return Self::of(big);
        }
        let size = |operand: &Self| {
            if operand.has(!(kind::INT32 | kind::BIGINT)) { u64::from(u32::MAX) } else { operand.size.into() }
        };
        let mask = factor.filter(|mask| (0.0..=f64::from(i32::MAX)).contains(mask));
        let products = left.products.max(right.products);
        let mut result = match call {
            Call::BitAnd => mask.map_or(Self::of(kind::INT32), |mask| Self::int(mask as u64)),
            Call::BitOr | Call::BitXor | Call::BitNot | Call::ShiftLeft => Self::of(kind::INT32),
            Call::ShiftRight => Self::int(size(left).min(i32::MAX as u64)),
            Call::ShiftRightUnsigned => Self::of(kind::WIDE),
            Call::Divide | Call::Exponentiate => Self::of(kind::FRACTION),
            Call::Remainder => {
                let whole = if right.has(kind::WIDE | kind::HUGE) {
                    Self::of(kind::WIDE)
                } else {
                    Self::int(size(right).min(i32::MAX as u64))
                };
                whole.with(either & (kind::FRACTION | kind::VAGUE) | right.kinds & kind::HUGE)
            }
            _ => {
                let is_product = call == Call::Multiply;
                let whole = Self::int(if is_product {
                    size(left).max(1) * size(right).max(1)
                } else {
                    size(left) + size(right)
                });
                let is_steep = is_product && factor.is_none_or(|factor| factor.abs() > SMALL_FACTOR);
                let products =
                    if whole.has(kind::WIDE) { (products + u8::from(is_steep)).min(MAX_PRODUCTS + 1) } else { 0 };
                let is_large = whole.has(kind::WIDE) && factor.is_some_and(|factor| factor.abs() >= LARGE_FACTOR);
                let huge = if products > MAX_PRODUCTS || is_product && is_large { kind::HUGE } else { 0 };
                Self { products, ..whole }.with(either & (kind::HUGE | kind::FRACTION | kind::VAGUE) | huge)
            }
        };
        let is_signed = left.may_be_negative || right.may_be_negative;
        result.may_be_negative = match call {
            Call::Negate => true,
            Call::Subtract => factor.is_none() || left.may_be_negative,
            Call::Add | Call::Multiply | Call::Divide | Call::Increment | Call::Decrement => is_signed,
            _ => false,
        };
        result.may_be_negative_zero = match call {
            Call::Negate => true,
            Call::Multiply => {
                factor.map_or(is_signed, |factor| factor < 0.0)
                    || left.may_be_negative_zero
                    || right.may_be_negative_zero
            }
            Call::Add => left.may_be_negative_zero && right.may_be_negative_zero,
            Call::Subtract => left.may_be_negative_zero && factor.is_none(),
            Call::Remainder => left.may_be_negative_zero,
            _ => false,
        };
        // With a fraction on one side, whatever is on the other becomes a double too.
        if result.has(kind::FRACTION) {
            result.kinds &= !kind::VAGUE;
        }
        result.with(big)
    }
}
