// `node:internal/http/flat`. A server makes two messages for each request, so they are instances of classes that list
// all their fields, those of streams and emitters too, and run no other constructor. The compiler lays such an object out
// in advance. This module then gives those classes their parents, and constructors that old code can call.

import callable = require("node:internal/events/callable");
import keys = require("node:internal/events/keys");

/** `make` gives an instance of `Flat`. Anything else that is constructed as one gets a copy of its fields. */
function flat<Instance extends object, Operands extends unknown[]>(
  name: string,
  Flat: { prototype: Instance },
  Parent: { prototype: object },
  make: (...operands: Operands) => Instance,
): ReturnType<typeof callable<Instance, Operands>> {
  function construct(this: Instance, ...operands: Operands): unknown {
    const made = make(...operands);
    if (new.target === construct) return made;
    const { _events, _eventsCount } = this as Untyped;
    return void Object.assign(this, made, Object.hasOwn(this, "_events") && { _events, _eventsCount });
  }
  Object.assign(Object.setPrototypeOf(Flat.prototype, Parent.prototype), { [keys.SHAPED]: true, [keys.CAPTURES]: false });
  return Object.setPrototypeOf(callable(Flat, Object.defineProperty(construct, "name", { value: name })), Parent);
}

export = flat;
