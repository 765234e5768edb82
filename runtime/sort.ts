// Sorting: a stable merge sort over the runs that the input already has.

type Comparator = (left: unknown, right: unknown) => number;

/** <https://tc39.es/ecma262/#sec-array.prototype.sort> */
export function arraySort(this: unknown, compare: Comparator | undefined): Indexed {
  if (compare !== undefined && typeof compare !== "function") {
    $throwAbout("The comparison function must be either a function or undefined: %", compare);
  }
  const object = $toObject(this);
  const length = $lengthOf(object);
  if (length < 2) return object;
  const items: unknown[] = [];
  let present = 0;
  for (let index = 0; index < length; index++) {
    if (!(index in object)) continue;
    const element = object[index];
    if (element !== undefined) $appendElement(items, element);
    present++;
  }
  const sorted = sortItems(items, compare === undefined ? compareAsStrings : compare);
  let index = 0;
  for (; index < sorted.length; index++) object[index] = sorted[index];
  for (; index < present; index++) object[index] = undefined;
  for (; index < length; index++) delete object[index];
  return object;
}

/** <https://tc39.es/ecma262/#sec-array.prototype.tosorted> */
export function arrayToSorted(this: unknown, compare: Comparator | undefined): unknown[] {
  if (compare !== undefined && typeof compare !== "function") {
    $throwAbout("The comparison function must be either a function or undefined: %", compare);
  }
  const object = $toObject(this);
  const length = $lengthOf(object);
  // Throws the `RangeError` before any element is read.
  if (length > 0xffffffff) $arraySpeciesCreate(undefined, length);
  const items: unknown[] = [];
  for (let index = 0; index < length; index++) {
    const element = object[index];
    if (element !== undefined) $appendElement(items, element);
  }
  const sorted = sortItems(items, compare === undefined ? compareAsStrings : compare);
  while (sorted.length < length) $appendElement(sorted, undefined);
  return sorted;
}

function compareAsStrings(left: unknown, right: unknown): number {
  return `${left}` < `${right}` ? -1 : 0;
}

/**
 * Sorts a private dense array, and returns it or another. It only ever asks whether a later element belongs before an
 * earlier one. Below 64 elements it asks in the order that Node does, so that an inconsistent comparator gives the
 * same result.
 */
function sortItems(items: unknown[], compare: Comparator): unknown[] {
  const length = items.length;
  const shortestRun = length < 64 ? length : 12;
  const ends: number[] = [];
  for (let start = 0; start < length; ) {
    let end = start + 1;
    let descending = false;
    for (; end < length; end++) {
      const before = +compare(items[end], items[end - 1]) < 0;
      if (end === start + 1) descending = before;
      else if (before !== descending) break;
    }
    for (let low = start, high = end - 1; descending && low < high; low++, high--) {
      const first = items[low];
      items[low] = items[high];
      items[high] = first;
    }
    for (; end < length && end < start + shortestRun; end++) {
      const element = items[end];
      let low = start;
      for (let high = end; low < high; ) {
        const middle = low + ((high - low) >> 1);
        if (+compare(element, items[middle]) < 0) high = middle;
        else low = middle + 1;
      }
      for (let index = end; index > low; index--) items[index] = items[index - 1];
      items[low] = element;
    }
    $appendElement(ends, end);
    start = end;
  }
  if (ends.length < 2) return items;

  let from = items;
  let to: unknown[] = [];
  for (let index = 0; index < length; index++) $appendElement(to, items[index]);
  for (let runs = ends.length; runs > 1; runs = (runs + 1) >> 1) {
    let out = 0;
    for (let run = 0; run < runs; run += 2) {
      const middle = ends[run];
      const end = run + 1 < runs ? ends[run + 1] : middle;
      let left = out;
      let right = middle;
      while (left < middle && right < end) {
        to[out++] = +compare(from[right], from[left]) < 0 ? from[right++] : from[left++];
      }
      while (left < middle) to[out++] = from[left++];
      while (right < end) to[out++] = from[right++];
      ends[run >> 1] = end;
    }
    const merged = to;
    to = from;
    from = merged;
  }
  return from;
}
