// What the runtime does for one step of an iterator, written again here for the optimiser to inline, together with the
// generator's body or the `next` method. Nothing calls these by name, and stack traces leave them out.

/** IteratorStep, for a generator that is waiting. */
export function stepGenerator(generator: object): unknown {
  const body = $enterGenerator(generator);
  let value: unknown;
  try {
    value = $call(body, undefined, 0, undefined);
  } catch (error) {
    $leaveGenerator(generator, true);
    throw error;
  }
  if ($yielded(generator, body)) return value;
  if ($leaveGenerator(generator, false) === undefined) return $empty();
  const result = value as IteratorResult<unknown>;
  return result.done ? $empty() : result.value;
}

/** `generator.next(sent)`, for one that is waiting. */
export function advanceGenerator(generator: object, sent: unknown): unknown {
  const body = $enterGenerator(generator);
  let value: unknown;
  try {
    value = $call(body, undefined, 0, sent);
  } catch (error) {
    $leaveGenerator(generator, true);
    throw error;
  }
  const isDone = !$yielded(generator, body);
  if (isDone && $leaveGenerator(generator, false) !== undefined) return value;
  return { value, done: isDone };
}

/** IteratorStep, for an iterator whose `next` is a function of the program's. */
export function stepIterator(iterator: object, next: unknown): unknown {
  const result = $call(next, iterator);
  if (!$isObject(result)) $throwAbout("Iterator result % is not an object", result);
  return (result as IteratorResult<unknown>).done ? $empty() : (result as IteratorResult<unknown>).value;
}
