// `node:http2`: only its constants, which packages read as they load.

const HEADERS =
  ":status :method :authority :scheme :path :protocol accept accept-encoding accept-language authorization cache-control connection " +
  "content-disposition content-encoding content-length content-type cookie date etag expect host http2-settings if-modified-since " +
  "if-none-match keep-alive last-modified location proxy-connection range referer set-cookie te trailer transfer-encoding upgrade user-agent vary";
const ERRORS =
  "NO_ERROR PROTOCOL_ERROR INTERNAL_ERROR FLOW_CONTROL_ERROR SETTINGS_TIMEOUT STREAM_CLOSED FRAME_SIZE_ERROR REFUSED_STREAM CANCEL " +
  "COMPRESSION_ERROR CONNECT_ERROR ENHANCE_YOUR_CALM INADEQUATE_SECURITY HTTP_1_1_REQUIRED";

const toName = (text: string): string => text.replace(":", "").replace(/\W+/g, "_").toUpperCase();

const constants = Object.fromEntries([
  ...ERRORS.split(" ").map((name, code) => [`NGHTTP2_${name}`, code]),
  ...HEADERS.split(" ").map((name) => [`HTTP2_HEADER_${toName(name)}`, name]),
  ...["CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "TRACE"].map((name) => [`HTTP2_METHOD_${name}`, name]),
  ...Object.entries(require("node:internal/http/status_codes")).map(([code, text]) => [`HTTP_STATUS_${toName(`${text}`.replace("I'm a ", ""))}`, Number(code)]),
]);

export = { constants, sensitiveHeaders: Symbol("sensitiveHeaders") };
