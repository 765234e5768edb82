//! The built-ins that the compiler knows by name, and the fuses that say whether a program has changed them.

macro_rules! builtins {
    ($($owner:ident { $($name:ident $key:literal),* $(,)? })*) => {
        /// The original value of one property of a built-in object, which is itself a `Builtin` or the global object.
        /// For an accessor it is the getter.
        #[repr(u16)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Builtin {
            Global,
            $($($name,)*)*
        }

        impl Builtin {
            pub const ALL: &[Builtin] = &[Self::Global, $($(Self::$name,)*)*];
            pub const COUNT: usize = Self::ALL.len();

            /// The object that has this property, and its key.
            pub const fn place(self) -> Option<(Builtin, &'static str)> {
                match self {
                    Self::Global => None,
                    $($(Self::$name => Some((Self::$owner, $key)),)*)*
                }
            }

            pub fn member(self, key: &str) -> Option<Builtin> {
                match self {
                    $(Self::$owner => match key {
                        $($key => Some(Self::$name),)*
                        _ => None,
                    },)*
                    _ => None,
                }
            }
        }
    };
}

builtins! {
    Global {
        Object "Object", Function "Function", Array "Array", String "String", Number "Number", Boolean "Boolean",
        BigInt "BigInt", Symbol "Symbol", Math "Math", Json "JSON", Map "Map", Set "Set", Promise "Promise",
        Error "Error", DataView "DataView", ParseInt "parseInt", ParseFloat "parseFloat", IsNaN "isNaN", IsFinite "isFinite",
    }
    Object {
        ObjectPrototype "prototype", ObjectKeys "keys", ObjectValues "values", ObjectEntries "entries",
        ObjectAssign "assign", ObjectFreeze "freeze", ObjectIs "is", ObjectHasOwn "hasOwn",
    }
    ObjectPrototype { ObjectHasOwnProperty "hasOwnProperty", ObjectToString "toString" }
    Function { FunctionPrototype "prototype" }
    FunctionPrototype { FunctionCall "call", FunctionApply "apply", FunctionBind "bind" }
    Array { ArrayPrototype "prototype", ArrayIsArray "isArray", ArrayFrom "from" }
    ArrayPrototype {
        ArrayPush "push", ArrayPop "pop", ArrayShift "shift", ArraySlice "slice", ArrayIndexOf "indexOf",
        ArrayIncludes "includes", ArrayJoin "join", ArrayFill "fill", ArrayConcat "concat", ArrayAt "at",
        ArrayForEach "forEach", ArrayMap "map", ArrayFilter "filter", ArraySome "some", ArrayEvery "every",
        ArrayFind "find", ArrayFindIndex "findIndex", ArrayFindLast "findLast", ArrayFindLastIndex "findLastIndex",
        ArrayReduce "reduce", ArrayReduceRight "reduceRight", ArrayFlatMap "flatMap", ArraySort "sort",
        ArrayToSorted "toSorted",
    }
    String { StringPrototype "prototype", StringFromCharCode "fromCharCode", StringFromCodePoint "fromCodePoint" }
    StringPrototype {
        StringCharCodeAt "charCodeAt", StringCharAt "charAt", StringCodePointAt "codePointAt", StringSlice "slice",
        StringSubstring "substring", StringIndexOf "indexOf", StringIncludes "includes",
        StringStartsWith "startsWith", StringEndsWith "endsWith",
    }
    Number {
        NumberIsInteger "isInteger", NumberIsNaN "isNaN", NumberIsFinite "isFinite",
        NumberMaxSafeInteger "MAX_SAFE_INTEGER", NumberMinSafeInteger "MIN_SAFE_INTEGER", NumberEpsilon "EPSILON",
        NumberMaxValue "MAX_VALUE", NumberPositiveInfinity "POSITIVE_INFINITY",
        NumberNegativeInfinity "NEGATIVE_INFINITY",
    }
    Symbol { SymbolIterator "iterator", SymbolAsyncIterator "asyncIterator" }
    Math {
        MathAbs "abs", MathCeil "ceil", MathFloor "floor", MathRound "round", MathTrunc "trunc", MathSqrt "sqrt",
        MathMin "min", MathMax "max", MathImul "imul", MathClz32 "clz32", MathFround "fround", MathSign "sign",
        MathPow "pow", MathSin "sin", MathCos "cos", MathTan "tan", MathAtan "atan", MathAtan2 "atan2",
        MathExp "exp", MathLog "log", MathLog2 "log2", MathRandom "random",
        MathPi "PI", MathE "E", MathSqrt2 "SQRT2", MathLn2 "LN2",
    }
    Map { MapPrototype "prototype" }
    MapPrototype { MapGet "get", MapSet "set", MapHas "has", MapDelete "delete", MapSize "size",
        MapForEach "forEach",
    }
    Set { SetPrototype "prototype" }
    SetPrototype { SetAdd "add", SetHas "has", SetDelete "delete", SetSize "size", SetForEach "forEach" }
    DataView { ViewPrototype "prototype" }
    ViewPrototype {
        ViewGetInt8 "getInt8", ViewGetUint8 "getUint8", ViewGetInt16 "getInt16", ViewGetUint16 "getUint16",
        ViewGetInt32 "getInt32", ViewGetUint32 "getUint32", ViewGetFloat32 "getFloat32", ViewGetFloat64 "getFloat64",
        ViewSetInt8 "setInt8", ViewSetUint8 "setUint8", ViewSetInt16 "setInt16", ViewSetUint16 "setUint16",
        ViewSetInt32 "setInt32", ViewSetUint32 "setUint32", ViewSetFloat32 "setFloat32", ViewSetFloat64 "setFloat64",
    }
}

/// A one-way flag for an assumption about the world. It is intact at first, even if what it is about does not exist yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fuse {
    /// The property has never been assigned, redefined or deleted, nor a global shadowed by a script's `let`.
    Builtin(Builtin),
    /// Iterating over an array with the shape `ARRAY` runs only original code, and its iterator has no `return`.
    ArrayIteration,
    /// `Array.prototype` and `Object.prototype` have their original prototypes, and no indexed properties; nor has
    /// `String.prototype`. Negative integers count as indices here. So holes read as `undefined`, and can be filled without a search for setters.
    NoInheritedElements,
    /// `Array.prototype.constructor` and `Array[Symbol.species]` are original.
    ArraySpecies,
    /// No property of `Object.prototype` has been added or redefined.
    ObjectPrototype,
    /// On a typed array with its birth shape, `length` and `Symbol.iterator` are the original ones.
    TypedArrays,
    /// Strings, and Maps and Sets with their birth shapes, have their original iterators, with their original `next`.
    OriginalIterators,
}

impl Fuse {
    pub const COUNT: usize = (Builtin::COUNT + 6).next_multiple_of(8);

    #[inline]
    pub const fn index(self) -> usize {
        match self {
            Self::Builtin(builtin) => builtin as usize,
            Self::ArrayIteration => Builtin::COUNT,
            Self::NoInheritedElements => Builtin::COUNT + 1,
            Self::ArraySpecies => Builtin::COUNT + 2,
            Self::ObjectPrototype => Builtin::COUNT + 3,
            Self::TypedArrays => Builtin::COUNT + 4,
            Self::OriginalIterators => Builtin::COUNT + 5,
        }
    }
}

macro_rules! library {
    ($($name:ident),* $(,)?) => {
        /// The built-ins that are written in TypeScript, under `runtime/`, so that they compile together with their
        /// callbacks. Each record's name and length are those of the property.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum LibraryFunction {
            $($name,)*
        }

        impl LibraryFunction {
            pub const ALL: &[LibraryFunction] = &[$(Self::$name,)*];

            pub const fn builtin(self) -> Builtin {
                match self {
                    $(Self::$name => Builtin::$name,)*
                }
            }
        }
    };
}

library! {
    ArrayFrom, ArrayForEach, ArrayMap, ArrayFilter, ArraySome, ArrayEvery, ArrayFind, ArrayFindIndex, ArrayFindLast,
    ArrayFindLastIndex, ArrayReduce, ArrayReduceRight, ArrayFlatMap, ArraySort, ArrayToSorted, MapForEach, SetForEach,
}
