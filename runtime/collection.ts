// The methods of Maps and Sets that take a callback, for the optimiser to inline together with it.

/** <https://tc39.es/ecma262/#sec-map.prototype.foreach> */
export function mapForEach(this: unknown, callback: Callback, receiver: unknown = undefined): void {
  const iterator = $collectionIterator(this, true);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (;;) {
    const key = $stepCollection(iterator);
    if ($isEmpty(key)) return;
    $call(callback, receiver, $entryValue(iterator), key, this);
  }
}

/** <https://tc39.es/ecma262/#sec-set.prototype.foreach> */
export function setForEach(this: unknown, callback: Callback, receiver: unknown = undefined): void {
  const iterator = $collectionIterator(this, false);
  if (typeof callback !== "function") $throwNotCallable(callback, undefined);
  for (;;) {
    const key = $stepCollection(iterator);
    if ($isEmpty(key)) return;
    $call(callback, receiver, key, key, this);
  }
}
