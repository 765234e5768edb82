/**
 * What each side of a stream has. A duplex stream's sides change these together. The two classes repeat the fields, since
 * the compiler lays an object out in advance only if it can see all its constructors.
 */
interface StreamSide {
  objectMode: boolean;
  highWaterMark: number;
  length: number;
  /** Whether `_read` or `_write` is on the stack, so that events must wait for a tick. */
  sync: boolean;
  ended: boolean;
  constructed: boolean;
  destroyed: boolean;
  closed: boolean;
  closeEmitted: boolean;
  errored: Untyped;
  errorEmitted: boolean;
  emitClose: boolean;
  autoDestroy: boolean;
  defaultEncoding: string;
}
