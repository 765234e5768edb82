// Operations that have no syntax. The compiler turns a call of one into a MIR operation, or into the runtime call of
// the same name, so nothing that a program patches can affect them.

type Callback = (...operands: unknown[]) => unknown;
type Indexed = Record<number, unknown>;

declare function $call(callee: unknown, receiver: unknown, ...operands: unknown[]): unknown;
declare function $isObject(operand: unknown): operand is object;
/** Whether an iterator step found the end. */
declare function $isEmpty(operand: unknown): boolean;
declare function $empty(): unknown;
declare function $iteratorSymbol(): symbol;
declare function $arrayConstructor(): ArrayConstructor;
/** The `require` function of the current module. */
declare function $moduleRequire(): (specifier: string) => unknown;
declare function $moduleObject(): object;

declare function $toObject(operand: unknown): Indexed;
declare function $lengthOf(object: unknown): number;
declare function $isArray(operand: unknown): operand is Indexed;
declare function $isConstructor(operand: unknown): operand is new (length?: number) => Indexed;
/** With `undefined` for the original, this is ArrayCreate. */
declare function $arraySpeciesCreate(original: unknown, length: number): Indexed;
/** CreateDataPropertyOrThrow. */
declare function $defineKeyed(object: unknown, key: PropertyKey, value: unknown): void;
/** Appends to an array that no user code has seen. */
declare function $appendElement<T>(array: T[], value: T): void;

declare function $iteratorMethod(iterable: undefined, iterator: object): unknown;
declare function $iteratorStep(iterator: object, next: unknown, index: number): unknown;
declare function $iteratorClose(iterator: object, next: unknown, index: number, throwing: 1): void;
declare function $collectionIterator(collection: unknown, isMap: boolean): object;
declare function $stepCollection(iterator: object): unknown;
declare function $entryValue(iterator: object): unknown;
declare function $enterGenerator(generator: object): unknown;
declare function $yielded(generator: object, body: unknown): boolean;
declare function $leaveGenerator(generator: object, threw: boolean): true | undefined;

declare function $throwNotCallable(callee: unknown, text: undefined): never;
/** Throws a `TypeError`, with a description of the subject in place of any `%`. */
declare function $throwAbout(message: string, subject: unknown): never;
