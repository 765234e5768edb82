/** Whatever a program passes through: an event's values, a chunk, an error. Only the program knows its type. */
type Untyped = any;
type AnyFunction = (...values: Untyped[]) => unknown;
/** The options of one of Node's functions, which checks them itself. */
type Settings = Record<string, Untyped>;
