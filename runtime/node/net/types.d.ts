/** Bytes or a string, each followed by whether it is Latin-1, not UTF-8. */
type Pieces = (string | Uint8Array | boolean)[];

/** What carries a socket's bytes: a native channel, or TLS over another stream. It reports as a channel does. */
interface Transport {
  readonly fd: number;
  read(wanted: boolean): void;
  /** Gives a negated `errno`, or twice the count of bytes, plus one if the event `written` is to follow. */
  write(pieces: Pieces): number;
  shutdown(callback: AnyFunction): void;
  close(callback: () => unknown): void;
  ref(): void;
  unref(): void;
  address(ofPeer: boolean): Endpoint | undefined;
  configure(option: string, value: number): void;
}
