//! The rows of the table. Each reads `Variant: effects name(parameters) -> result`.

/// Hands the whole table to `$consumer`, a macro; `define` in this crate shows the pattern to match.
#[macro_export]
macro_rules! for_each_runtime_call {
    ($consumer:ident) => {
        $consumer! {
            machine {
                /// Room for `bytes` of cells in the nursery, already taken from it. The caller fills in every word.
                Allocate: allocates allocate(bytes: Int) -> Pointer;
                /// Follows the store of a pointer at `slot`, inside `cell`.
                WriteBarrier: notes write_barrier(cell: Pointer, slot: Pointer) -> Void;
                /// Raises the watermark to `end` or beyond, and says whether there was room. `top` means nothing.
                GrowStack: notes grow_stack(end: Pointer) -> Bool;
                ThrowStackOverflow: throws throw_stack_overflow() -> Void;
                /// The original value of a `Builtin`, created if need be.
                LoadBuiltin: allocates load_builtin(builtin: Int) -> Value;
            }
            exits {
                /// See [`crate::exit`].
                Exit: user exit(descriptor: Pointer) -> Value;
            }
            specialized {
                /// A dense array of holes. The length is below 2^24.
                NewArrayOfLength: allocates new_array_of_length(length: Int) -> Value;
                /// Calls a function on the elements of a dense array, whose holes read as `undefined`.
                ApplyArray: user apply_array(callee: Value, this: Value, arguments: Value) -> Value;
                /// The atom with the text of a short string, if there is one. Otherwise, something that is no static atom.
                FindAtom: allocates find_atom(operand: Value) -> Value;
                /// Whether this is the original `next`, and a generator that is waiting to go on.
                CanResume: reads can_resume(next: Value, generator: Value) -> Bool;
                /// Marks such a generator as running, and gives its body.
                EnterGenerator: resumes enter_generator(generator: Value) -> Value;
                /// Marks it as suspended, if its body has plainly yielded.
                Yielded: resumes yielded(generator: Value, body: Value) -> Bool;
                /// Otherwise: gives `true` if it has passed a result object on, and `undefined` if it has finished.
                LeaveGenerator: resumes leave_generator(generator: Value, threw: Value) -> Value;
                /// An iterator over the keys of a Map, or else of a Set, for its `forEach`.
                CollectionIterator: throws collection_iterator(collection: Value, is_map: Value) -> Value;
                /// The next key or value from an iterator over a Map or a Set, or `EMPTY`. Of an entry, it gives the key.
                StepCollection: notes step_collection(iterator: Value) -> Value;
                /// The value of the entry that the iterator has just given the key of.
                EntryValue: reads entry_value(iterator: Value) -> Value;
                /// Reads from the object that `new_arguments` would make.
                GetArgument: user get_argument(values: Value, key: Value, callee: Value) -> Value;
            }
            profile {
                /// Starts writing a [`crate::profile`] to a file.
                StartProfile: advances start_profile(path: Value) -> Void;
                Observe: notes observe(name: Int, value: Value, cache: Cache) -> Void;
            }
            errors {
                /// Throws a new error of an `ErrorKind`.
                ThrowError: throws throw_error(kind: Int, message: Value) -> Void;
                ThrowUninitialized: throws throw_uninitialized(name: Value) -> Void;
                /// `text` is the callee as written, or `undefined`.
                ThrowNotCallable: throws throw_not_callable(callee: Value, text: Value) -> Void;
            }
            operators {
                Add: user add(left: Value, right: Value) -> Value;
                Subtract: user subtract(left: Value, right: Value) -> Value;
                Multiply: user multiply(left: Value, right: Value) -> Value;
                Divide: user divide(left: Value, right: Value) -> Value;
                Remainder: user remainder(left: Value, right: Value) -> Value;
                Exponentiate: user exponentiate(left: Value, right: Value) -> Value;
                BitAnd: user bit_and(left: Value, right: Value) -> Value;
                BitOr: user bit_or(left: Value, right: Value) -> Value;
                BitXor: user bit_xor(left: Value, right: Value) -> Value;
                ShiftLeft: user shift_left(left: Value, right: Value) -> Value;
                ShiftRight: user shift_right(left: Value, right: Value) -> Value;
                ShiftRightUnsigned: user shift_right_unsigned(left: Value, right: Value) -> Value;
                Less: user less(left: Value, right: Value) -> Bool;
                LessOrEqual: user less_or_equal(left: Value, right: Value) -> Bool;
                Greater: user greater(left: Value, right: Value) -> Bool;
                GreaterOrEqual: user greater_or_equal(left: Value, right: Value) -> Bool;
                LooseEqual: user loose_equal(left: Value, right: Value) -> Bool;
                /// Compares ropes in place, so that it never collects.
                StrictEqual: reads strict_equal(left: Value, right: Value) -> Bool;
                Negate: user negate(operand: Value) -> Value;
                BitNot: user bit_not(operand: Value) -> Value;
                /// The operand is a number or a BigInt.
                Increment: throws increment(operand: Value) -> Value;
                Decrement: throws decrement(operand: Value) -> Value;
                ToNumber: user to_number(operand: Value) -> Value;
                ToNumeric: user to_numeric(operand: Value) -> Value;
                ToString: user to_string(operand: Value) -> Value;
                /// Gives a string or a symbol, or leaves a number as it is.
                ToPropertyKey: user to_property_key(operand: Value) -> Value;
                ToObject: throws to_object(operand: Value) -> Value;
                /// What a sloppy function sees as `this`.
                ToReceiver: allocates to_receiver(operand: Value) -> Value;
                ToBoolean: reads to_boolean(operand: Value) -> Bool;
                TypeOf: allocates type_of(operand: Value) -> Value;
                InstanceOf: user instance_of(operand: Value, class: Value, cache: Cache) -> Bool;
                /// Joins strings and numbers.
                Concatenate: throws concatenate(parts: Values) -> Value;
                /// Joins two strings or numbers.
                ConcatenatePair: throws concatenate_pair(left: Value, right: Value) -> Value;
                /// Orders two strings: negative, zero or positive.
                CompareStrings: allocates compare_strings(left: Value, right: Value) -> Int;
                /// The first place at or after `from`, which is within the string, where `needle` occurs, or -1.
                FindString: allocates find_string(string: Value, needle: Value, from: Int) -> Int;
                /// Whether `needle` occurs at a place, which may be outside the string.
                HasStringAt: allocates has_string_at(string: Value, needle: Value, at: Int) -> Bool;
                /// Turns a rope into a slice, in place.
                FlattenString: allocates flatten_string(string: Value) -> Void;
                StringFromCodeUnit: allocates string_from_code_unit(unit: Int) -> Value;
                /// The code units from `start` to `end`, where `0 <= start <= end <= length`.
                Substring: allocates substring(string: Value, start: Int, end: Int) -> Value;
            }
            math {
                DoubleRemainder: math double_remainder(left: Double, right: Double) -> Double;
                DoubleToInt32: math double_to_int32(operand: Double) -> Int;
                Pow: math pow(base: Double, exponent: Double) -> Double;
                Sin: math sin(operand: Double) -> Double;
                Cos: math cos(operand: Double) -> Double;
                Tan: math tan(operand: Double) -> Double;
                Atan: math atan(operand: Double) -> Double;
                Atan2: math atan2(y: Double, x: Double) -> Double;
                Exp: math exp(operand: Double) -> Double;
                Log: math log(operand: Double) -> Double;
                Log2: math log2(operand: Double) -> Double;
                Random: notes random() -> Double;
            }
            properties {
                /// In the named calls, `key` is a static atom that is not an array index, or a static private name.
                GetNamed: user get_named(object: Value, key: Value, cache: Cache) -> Value;
                SetNamed: user set_named(object: Value, key: Value, value: Value, cache: Cache) -> Void;
                SetNamedSloppy: user set_named_sloppy(object: Value, key: Value, value: Value, cache: Cache) -> Void;
                /// CreateDataPropertyOrThrow, or the addition of a private field.
                DefineNamed: user define_named(object: Value, key: Value, value: Value, cache: Cache) -> Void;
                /// Defines a field as `undefined` that will be assigned before anything reads it. So on an ordinary
                /// object it stores 0, which fits every slot.
                ReserveNamed: user reserve_named(object: Value, key: Value, cache: Cache) -> Void;
                /// In the keyed calls, `key` is any value, or a private name. A cache serves the first symbol that it meets.
                GetKeyed: user get_keyed(object: Value, key: Value, cache: Cache) -> Value;
                SetKeyed: user set_keyed(object: Value, key: Value, value: Value, cache: Cache) -> Void;
                SetKeyedSloppy: user set_keyed_sloppy(object: Value, key: Value, value: Value, cache: Cache) -> Void;
                DefineKeyed: user define_keyed(object: Value, key: Value, value: Value) -> Void;
                /// `key in object`.
                HasKeyed: user has_keyed(object: Value, key: Value) -> Bool;
                /// `Object.prototype.hasOwnProperty`.
                HasOwn: user has_own(object: Value, key: Value) -> Bool;
                Delete: user delete(object: Value, key: Value, strict: Int) -> Bool;
                /// Reads from the prototype of `home`.
                GetSuper: user get_super(home: Value, key: Value, receiver: Value, cache: Cache) -> Value;
                SetSuper: user set_super(home: Value, key: Value, value: Value, receiver: Value, strict: Int) -> Void;
                /// Throws a `ReferenceError` if there is no such global.
                GetGlobal: user get_global(name: Value, cache: Cache) -> Value;
                /// For `typeof`: gives `undefined` if there is no such global.
                ProbeGlobal: user probe_global(name: Value, cache: Cache) -> Value;
                SetGlobal: user set_global(name: Value, value: Value, strict: Int) -> Void;
                /// The keys that `for...in` visits, as a dense array that the caller only reads.
                EnumerateKeys: user enumerate_keys(object: Value) -> Value;
                /// Whether `object` still has `key`, one of the `keys` that `enumerate_keys` gave.
                StillHasKey: user still_has_key(object: Value, key: Value, keys: Value) -> Bool;
            }
            objects {
                /// An object with a literal's constant shape if the values fit it, or else with the same keys.
                NewObject: allocates new_object(shape: Int, values: Values) -> Value;
                /// A dense array. `EMPTY` makes a hole.
                NewArray: allocates new_array(elements: Values) -> Value;
                /// Raises the capacity of a dense array, which stays dense.
                GrowArray: grows grow_array(array: Value) -> Void;
                /// Appends a value, or `EMPTY`, to an array that no user code has seen.
                AppendElement: grows append_element(array: Value, value: Value) -> Void;
                /// Appends all that an iterable yields to such an array.
                AppendSpread: user append_spread(array: Value, iterable: Value) -> Void;
                /// Appends the elements of a dense array, whose holes read as `undefined`, to another or to itself.
                AppendArray: user append_array(array: Value, list: Value) -> Void;
                /// `{ ...source }`.
                CloneObject: user clone_object(source: Value, cache: Cache) -> Value;
                /// A later spread in an object literal.
                CopyProperties: user copy_properties(target: Value, source: Value, cache: Cache) -> Void;
                /// The rest of an object pattern: the source, then the keys to leave out.
                RestProperties: user rest_properties(cache: Cache, operands: Values) -> Value;
                /// ArraySpeciesCreate.
                ArraySpeciesCreate: user array_species_create(original: Value, length: Value) -> Value;
                /// LengthOfArrayLike.
                LengthOf: user length_of(object: Value) -> Value;
                /// IsArray.
                IsArray: throws is_array(operand: Value) -> Bool;
            }
            functions {
                /// Throws unless `callee` constructs; `text` is as for `throw_not_callable`.
                CreateThis: user create_this(callee: Value, new_target: Value, text: Value) -> Value;
                /// A call whose arguments are in a dense array, whose holes read as `undefined`.
                CallWithArray: user call_with_array(callee: Value, this: Value, new_target: Value, arguments: Value, text: Value) -> Value;
                /// A dense array of the `count` values at `arguments`, which is below `top`; of none if that is negative.
                CollectArguments: allocates collect_arguments(arguments: Pointer, count: Int) -> Value;
            }
            iteration {
                /// GetIterator. An array with the shape `ARRAY` is its own result while `Fuse::ArrayIteration` holds,
                /// and so is a typed array with its birth shape while `Fuse::TypedArrays` does too.
                IteratorOpen: user iterator_open(iterable: Value, text: Value) -> Value;
                /// Reads `next`. Gives `EMPTY` for such an array, which is then stepped by index, and a
                /// [`stepper`](crate::calls::stepper) for a built-in iterator with its original `next`, which is then stepped without result objects.
                IteratorMethod: user iterator_method(iterable: Value, iterator: Value) -> Value;
                /// The next value, or `EMPTY` at the end. `index` counts the earlier steps.
                IteratorStep: user iterator_step(iterator: Value, next: Value, index: Value) -> Value;
                /// IteratorClose. When `throwing`, whatever it throws itself is dropped.
                IteratorClose: user iterator_close(iterator: Value, next: Value, index: Value, throwing: Int) -> Void;
            }
            collections {
                /// An empty Map, or else an empty Set.
                NewCollection: allocates new_collection(is_map: Int) -> Value;
                /// In these, the first operand is known to be a Map or a Set.
                MapGet: allocates map_get(map: Value, key: Value) -> Value;
                MapSet: tabulates map_set(map: Value, key: Value, value: Value) -> Void;
                SetAdd: tabulates set_add(set: Value, key: Value) -> Void;
                CollectionHas: allocates collection_has(collection: Value, key: Value) -> Bool;
                CollectionDelete: tabulates collection_delete(collection: Value, key: Value) -> Bool;
            }
            promises {
                /// Runs an async function's body up to its first suspension, and gives its promise.
                StartAsync: user start_async(body: Value) -> Value;
            }
            library_literals {
                /// Both operands are static atoms; the cache remembers the compiled pattern.
                NewRegExp: throws new_regexp(pattern: Value, flags: Value, cache: Cache) -> Value;
                /// `digits` is a static atom, in decimal.
                ParseBigInt: allocates parse_bigint(digits: Value) -> Value;
            }
            classes_and_literals {
                /// Completes a constructor that has the shape `CLASS`, and gives its new prototype. `parent` is `EMPTY`
                /// without `extends`.
                CreateClass: user create_class(constructor: Value, parent: Value) -> Value;
                /// `flags` are [`method_flags`](crate::calls::method_flags).
                DefineMethod: reshapes define_method(target: Value, key: Value, function: Value, flags: Int) -> Void;
                /// The prototype of an ordinary object: the parent of a class, for `super(...)`.
                ParentOf: allocates parent_of(object: Value) -> Value;
                /// `__proto__: value` in an object literal.
                InitPrototype: reshapes init_prototype(object: Value, prototype: Value) -> Void;
                SetFunctionName: reshapes set_function_name(function: Value, key: Value) -> Void;
                /// `flags` are those of [`crate::cell::symbol`].
                NewPrivateName: allocates new_private_name(description: Value, flags: Int) -> Value;
                /// The frozen first argument of a tagged template, from two dense arrays.
                NewTemplateObject: allocates new_template_object(cooked: Value, raw: Value) -> Value;
                /// The value of a large literal, from JSON text.
                ParseLiteral: throws parse_literal(text: Value) -> Value;
                IsConstructor: reads is_constructor(operand: Value) -> Bool;
                /// Throws a `TypeError`, with a description of `subject` in place of the `%` in `message`.
                ThrowAbout: throws throw_about(message: Value, subject: Value) -> Void;
            }
            scopes {
                /// An unmapped arguments object, from a dense array that it may keep. `callee` is `EMPTY` if strict.
                NewArguments: allocates new_arguments(values: Value, callee: Value) -> Value;
                /// A mapped one. `slots` is a dense array: for each parameter its slot in `environment`, or `undefined`.
                NewMappedArguments: allocates new_mapped_arguments(values: Value, callee: Value, environment: Value, slots: Value) -> Value;
                /// A copy of a dense array, from `start` on.
                SliceArguments: allocates slice_arguments(values: Value, start: Int) -> Value;
                /// Whether the object of a `with` supplies `name`.
                WithHas: user with_has(object: Value, name: Value) -> Bool;
                WithGet: user with_get(object: Value, name: Value, strict: Int) -> Value;
                WithSet: user with_set(object: Value, name: Value, value: Value, strict: Int) -> Void;
                /// Throws unless a script can declare `name`, as a [`GlobalKind`](crate::module::GlobalKind).
                CheckGlobal: user check_global(name: Value, kind: Int) -> Void;
                /// Declares a global function, or a `var` if `function` is `EMPTY`.
                DeclareGlobal: user declare_global(name: Value, function: Value, deletable: Int) -> Void;
                /// Declares a script's `let`, `const` or `class`, as yet uninitialised.
                DeclareLexical: user declare_lexical(name: Value, is_constant: Int) -> Void;
                InitializeLexical: user initialize_lexical(name: Value, value: Value) -> Void;
                /// Evaluates `arguments[0]` if `callee` is the original `eval`, and otherwise makes an ordinary call.
                /// `surroundings` is a string that describes the scopes that `environment` holds.
                DirectEval: user direct_eval(callee: Value, this: Value, arguments: Value, surroundings: Value, environment: Value) -> Value;
                DeleteGlobal: user delete_global(name: Value) -> Bool;
                /// The method that disposes of `resource`, or `undefined` if that is nullish.
                DisposeMethod: user dispose_method(resource: Value, is_await: Int) -> Value;
                /// A `SuppressedError`, or `error` itself if `earlier` is `EMPTY`.
                Suppress: allocates suppress(error: Value, earlier: Value) -> Value;
            }
            coroutines {
                /// `function` supplies the prototype.
                NewGenerator: allocates new_generator(function: Value, body: Value) -> Value;
                NewAsyncGenerator: allocates new_async_generator(function: Value, body: Value) -> Value;
                /// GetIterator, without reading `next`. The result is always a real iterator.
                GetIterator: user get_iterator(iterable: Value, is_async: Int, text: Value) -> Value;
                /// Runs a generator until it next suspends, and gives what its body returned.
                ResumeGenerator: user resume_generator(generator: Value, sent: Value) -> Value;
                /// The `Suspension` that says what that was, as an int32.
                LastSuspension: reads last_suspension(generator: Value) -> Value;
                /// The iterator that an array stands for, after `index` steps.
                RealIterator: allocates real_iterator(array: Value, index: Value) -> Value;
                /// Calls `next`, or the iterator's `throw` or `return`, as the `ResumeMode` says; with no argument if
                /// `sent` is `EMPTY`. Gives `EMPTY` if there is no such method.
                Delegate: user delegate(iterator: Value, next: Value, mode: Value, sent: Value) -> Value;
            }
            modules {
                /// Evaluates module 0, and gives what `main` should. See [`crate::module`] for `describe`.
                RunModules: user run_modules(describe: Value, count: Int) -> Value;
                /// `import(specifier, options)`.
                ImportModule: user import_module(referrer: Int, specifier: Value, options: Value) -> Value;
                ImportMeta: user import_meta(module: Int) -> Value;
                ModuleNamespace: user module_namespace(module: Int) -> Value;
                /// What `import { name }` gives from a module, already evaluated, that is not an ES module.
                ForeignExport: user foreign_export(module: Int, name: Value) -> Value;
                /// The `module` object of a module.
                ModuleObject: user module_object(module: Int) -> Value;
                /// The `require` function of a module.
                NewRequire: user new_require(module: Int) -> Value;
            }
        }
    };
}
