// `node:internal/fs_streams`: files as streams.

import fs = require("node:fs");
import stream = require("node:stream");

type Done = (error?: unknown, result?: number) => void;
interface Options {
  fd?: number;
  flags?: string;
  mode?: number;
  encoding?: string | null;
  autoClose?: boolean;
  start?: number;
  end?: number;
  highWaterMark?: number;
}
interface File {
  fd?: number;
  emit(name: string, ...values: unknown[]): boolean;
}

const calls = fs as Record<string, (...operands: unknown[]) => void>;

/** The hooks that open and close the file. */
function lifetime(path: unknown, options: Options, flags: string): object {
  return {
    construct(this: File, done: Done): void {
      this.fd = options.fd;
      if (this.fd !== undefined) return done();
      calls.open(path, options.flags ?? flags, options.mode, (error: unknown, descriptor: number) => {
        this.fd = descriptor;
        done(error);
        if (error) return;
        this.emit("open", descriptor);
        this.emit("ready");
      });
    },
    destroy(this: File, error: unknown, done: Done): void {
      if (this.fd === undefined) done(error);
      else calls.close(this.fd, (failure: unknown) => done(error ?? failure));
    },
    autoDestroy: options.autoClose ?? true,
  };
}

function createReadStream(path: unknown, options: Options): object {
  const { start, end = Infinity, encoding, highWaterMark } = options;
  const counts = { path, bytesRead: 0 };
  function read(size: number): void {
    const position = (start ?? 0) + file.bytesRead;
    const chunk = Buffer.alloc(Math.max(0, Math.min(size, end - position + 1)));
    calls.read((file as File).fd, chunk, 0, chunk.length, start === undefined ? null : position, (error: unknown, count: number) => {
      if (error) return file.destroy(error);
      file.bytesRead += count;
      return file.push(count === 0 ? null : chunk.subarray(0, count));
    });
  }
  const file = Object.assign(new stream.Readable({ encoding, highWaterMark, read, ...lifetime(path, options, "r") }), counts);
  return Object.assign(file, { close: () => file.destroy() });
}

function createWriteStream(path: unknown, options: Options): object {
  const { start, encoding, highWaterMark } = options;
  function write(chunk: unknown, _encoding: string, done: Done): void {
    const bytes = chunk as Buffer;
    calls.write((file as File).fd, bytes, 0, bytes.length, start === undefined ? null : start + file.bytesWritten, (error: unknown, count: number) => {
      if (error) return done(error);
      file.bytesWritten += count;
      return count < bytes.length ? write(bytes.subarray(count), "buffer", done) : done();
    });
  }
  const hooks = { defaultEncoding: encoding ?? undefined, highWaterMark, write, ...lifetime(path, options, "w") };
  const file = Object.assign(new stream.Writable(hooks), { path, bytesWritten: 0 });
  return Object.assign(file, { close: () => file.end() });
}

export = { createReadStream, createWriteStream };
