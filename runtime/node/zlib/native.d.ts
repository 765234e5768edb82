type ZlibParameters = [key: number, value: number][];

declare module "node:native/compression" {
  const compression: {
    /** Without input, goes on with what the last call had no room for. */
    process: Operation<[stream: Opaque, input: unknown, flush: number, limit: number], [output: Buffer, unread: number, hasEnded: boolean]>;
    setLevel(stream: Opaque, level: number): void;
  };
  export = compression;
}

declare module "node:native/deflate" {
  const deflate: {
    compressor(windowBits: number, dictionary: unknown, level: number, memLevel: number, strategy: number): Opaque;
    expander(windowBits: number, dictionary: unknown): Opaque;
    crc32(data: unknown, start: number): number;
  };
  export = deflate;
}
