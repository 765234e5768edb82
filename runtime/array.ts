// The methods of arrays that take a callback. Each is one self-contained loop, for the optimiser to inline together
// with its callback. A default of `undefined` keeps a parameter out of the function's `length`.

/** <https://tc39.es/ecma262/#sec-array.prototype.foreach> */
export function arrayForEach(this: unknown, callback: Callback, receiver: unknown = undefined): void {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (let index = 0; index < length; index++) {
    if (index in object) $call(callback, receiver, object[index], index, object);
  }
}

/** <https://tc39.es/ecma262/#sec-array.prototype.map> */
export function arrayMap(this: unknown, callback: Callback, receiver: unknown = undefined): Indexed {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  const result = $arraySpeciesCreate(object, length);
  for (let index = 0; index < length; index++) {
    if (index in object) $defineKeyed(result, index, $call(callback, receiver, object[index], index, object));
  }
  return result;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.filter> */
export function arrayFilter(this: unknown, callback: Callback, receiver: unknown = undefined): Indexed {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  const result = $arraySpeciesCreate(object, 0);
  let count = 0;
  for (let index = 0; index < length; index++) {
    if (!(index in object)) continue;
    const element = object[index];
    if ($call(callback, receiver, element, index, object)) $defineKeyed(result, count++, element);
  }
  return result;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.some> */
export function arraySome(this: unknown, callback: Callback, receiver: unknown = undefined): boolean {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (let index = 0; index < length; index++) {
    if (index in object && $call(callback, receiver, object[index], index, object)) return true;
  }
  return false;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.every> */
export function arrayEvery(this: unknown, callback: Callback, receiver: unknown = undefined): boolean {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (let index = 0; index < length; index++) {
    if (index in object && !$call(callback, receiver, object[index], index, object)) return false;
  }
  return true;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.find> */
export function arrayFind(this: unknown, callback: Callback, receiver: unknown = undefined): unknown {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (let index = 0; index < length; index++) {
    const element = object[index];
    if ($call(callback, receiver, element, index, object)) return element;
  }
  return undefined;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.findindex> */
export function arrayFindIndex(this: unknown, callback: Callback, receiver: unknown = undefined): number {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (let index = 0; index < length; index++) {
    if ($call(callback, receiver, object[index], index, object)) return index;
  }
  return -1;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.findlast> */
export function arrayFindLast(this: unknown, callback: Callback, receiver: unknown = undefined): unknown {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (let index = length - 1; index >= 0; index--) {
    const element = object[index];
    if ($call(callback, receiver, element, index, object)) return element;
  }
  return undefined;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.findlastindex> */
export function arrayFindLastIndex(this: unknown, callback: Callback, receiver: unknown = undefined): number {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (let index = length - 1; index >= 0; index--) {
    if ($call(callback, receiver, object[index], index, object)) return index;
  }
  return -1;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.reduce> */
export function arrayReduce(this: unknown, callback: Callback, initial: unknown = undefined): unknown {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  let index = 0;
  let total = initial;
  if (initial === undefined && arguments.length < 2) {
    while (index < length && !(index in object)) index++;
    if (index >= length) $throwAbout("Reduce of empty array with no initial value", undefined);
    total = object[index++];
  }
  for (; index < length; index++) {
    if (index in object) total = $call(callback, undefined, total, object[index], index, object);
  }
  return total;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.reduceright> */
export function arrayReduceRight(this: unknown, callback: Callback, initial: unknown = undefined): unknown {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  let index = length - 1;
  let total = initial;
  if (initial === undefined && arguments.length < 2) {
    while (index >= 0 && !(index in object)) index--;
    if (index < 0) $throwAbout("Reduce of empty array with no initial value", undefined);
    total = object[index--];
  }
  for (; index >= 0; index--) {
    if (index in object) total = $call(callback, undefined, total, object[index], index, object);
  }
  return total;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.flatmap> */
export function arrayFlatMap(this: unknown, callback: Callback, receiver: unknown = undefined): Indexed {
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (typeof callback !== "function") $throwAbout("flatMap mapper function is not callable", undefined);
  const result = $arraySpeciesCreate(object, 0);
  let count = 0;
  for (let index = 0; index < length; index++) {
    if (!(index in object)) continue;
    const mapped = $call(callback, receiver, object[index], index, object);
    if (!$isArray(mapped)) {
      $defineKeyed(result, count++, mapped);
      continue;
    }
    const innerLength = $lengthOf(mapped);
    for (let inner = 0; inner < innerLength; inner++) {
      if (inner in mapped) $defineKeyed(result, count++, mapped[inner]);
    }
  }
  return result;
}

/** <https://tc39.es/ecma262/#sec-array.from> */
export function arrayFrom(this: unknown, items: unknown, map: unknown = undefined, receiver: unknown = undefined): Indexed {
  if (map !== undefined && typeof map !== "function") $throwNotCallable(map, undefined);
  if (items === undefined || items === null) $throwAbout("% is not iterable", items);
  const method = (items as Record<symbol, unknown>)[$iteratorSymbol()];
  const subclass = this !== $arrayConstructor() && $isConstructor(this) ? this : undefined;
  let result: Indexed;
  let index = 0;
  if (method === undefined || method === null) {
    const object = $toObject(items);
    const length = $lengthOf(object);
    result = subclass === undefined ? $arraySpeciesCreate(undefined, length) : new subclass(length);
    for (; index < length; index++) {
      const element = object[index];
      $defineKeyed(result, index, map === undefined ? element : $call(map, receiver, element, index));
    }
  } else {
    if (typeof method !== "function") $throwNotCallable(method, undefined);
    result = subclass === undefined ? [] : new subclass();
    const iterator = $call(method, items);
    if (!$isObject(iterator)) $throwAbout("Result of the Symbol.iterator method is not an object", undefined);
    const next = $iteratorMethod(undefined, iterator);
    for (; ; index++) {
      const element = $iteratorStep(iterator, next, index);
      if ($isEmpty(element)) break;
      try {
        $defineKeyed(result, index, map === undefined ? element : $call(map, receiver, element, index));
      } catch (error) {
        $iteratorClose(iterator, next, index, 1);
        throw error;
      }
    }
  }
  if (subclass !== undefined) (result as { length?: number }).length = index;
  return result;
}
