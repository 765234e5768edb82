// `node:url`.

import binding = require("node:internal/binding");
import errors = require("node:internal/errors");
import exporting = require("node:internal/exporting");
import whatwg = require("node:internal/url/whatwg");
import parser = require("node:native/url");
import path = require("node:path");

const { URL, URLSearchParams } = whatwg;

function filePathname(location: unknown): string {
  if (typeof location !== "string" && !(location instanceof URL)) binding.throwWrongType("path", "of type string or an instance of URL", location);
  const { protocol, hostname, pathname } = new URL(location);
  if (protocol !== "file:") throw errors.coded(new TypeError("The URL must be of scheme file"), "ERR_INVALID_URL_SCHEME");
  if (hostname !== "") {
    throw errors.coded(new TypeError(`File URL host must be "localhost" or empty on ${process.platform}`), "ERR_INVALID_FILE_URL_HOST");
  }
  if (pathname.toLowerCase().includes("%2f")) {
    throw errors.coded(new TypeError("File URL path must not include encoded / characters"), "ERR_INVALID_FILE_URL_PATH");
  }
  return pathname;
}

function pathToFileURL(file: string): InstanceType<typeof URL> {
  const absolute = path.resolve(file);
  return new URL(parser.fileUrl(file.endsWith("/") && !absolute.endsWith("/") ? `${absolute}/` : absolute));
}

function urlToHttpOptions(url: InstanceType<typeof URL>): Record<string, unknown> {
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  const host = hostname?.startsWith("[") ? hostname.slice(1, -1) : hostname;
  const options = Object.assign(Object.create(null), url, { protocol, hostname: host, hash, search, pathname, path: `${pathname || ""}${search || ""}`, href });
  if (port !== "") options.port = Number(port);
  if (username || password) options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return options;
}

const url = {
  URL,
  URLSearchParams,
  domainToASCII: (domain: unknown): string => parser.toAscii(`${domain}`),
  domainToUnicode: (domain: unknown): string => parser.toUnicode(`${domain}`),
  pathToFileURL,
  fileURLToPath: (location: unknown): string => decodeURIComponent(filePathname(location)),
  urlToHttpOptions,
};
exporting.lazy(url, "Url parse resolve resolveObject format", () => require("node:internal/url/legacy?Url,parse,resolve,format"));

export = url;
