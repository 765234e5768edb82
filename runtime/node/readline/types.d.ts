interface Keystroke {
  sequence?: string;
  name?: string;
  ctrl?: boolean;
  meta?: boolean;
  shift?: boolean;
  code?: string;
}

/** As much of an `EventEmitter` or a stream as `node:readline` uses. */
interface LineSource {
  isTTY?: boolean;
  isRaw?: boolean;
  columns?: number;
  on(event: string, listener: (...operands: never[]) => unknown): unknown;
  once(event: string, listener: (...operands: never[]) => unknown): unknown;
  removeListener(event: string, listener: (...operands: never[]) => unknown): unknown;
  listenerCount(event: string): number;
  emit(event: string, ...operands: unknown[]): boolean;
  write(text: string, done?: () => void): boolean;
  pause(): unknown;
  resume(): unknown;
  setRawMode?(isRaw: boolean): unknown;
}
