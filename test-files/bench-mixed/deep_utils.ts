// Utility-belt code without annotations: cloning, merging, comparing and addressing nested data by path.
var scale = Number(process.argv[2] || 1);
var hasOwn = Object.prototype.hasOwnProperty;

function isPlain(value) {
  return Object.prototype.toString.call(value) === "[object Object]";
}
function each(collection, visit) {
  if (Array.isArray(collection)) for (var i = 0; i < collection.length; i++) visit(collection[i], i);
  else for (var key in collection) if (hasOwn.call(collection, key)) visit(collection[key], key);
}
function clone(value) {
  if (typeof value !== "object" || value === null) return value;
  var copy = Array.isArray(value) ? [] : {};
  each(value, function (item, key) { copy[key] = clone(item); });
  return copy;
}
function merge(target) {
  for (var i = 1; i < arguments.length; i++) {
    each(arguments[i], function (item, key) {
      target[key] = isPlain(item) && isPlain(target[key]) ? merge(target[key], item) : clone(item);
    });
  }
  return target;
}
function equal(a, b) {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  var keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every(function (key) { return key in b && equal(a[key], b[key]); });
}
function get(value, path, fallback) {
  var parts = path.split(".");
  for (var i = 0; i < parts.length && value != null; i++) value = value[parts[i]];
  return value === undefined ? fallback : value;
}
function pick(value) {
  var result = {};
  Array.prototype.slice.call(arguments, 1).forEach(function (key) { if (key in value) result[key] = value[key]; });
  return result;
}

var defaults = { server: { host: "localhost", port: 80, tls: { enabled: false, ciphers: ["a", "b"] } }, retries: 3, tags: [], limits: { body: 1024, headers: 64 } };
var paths = ["server.port", "server.tls.ciphers.1", "limits.body", "user.name", "retries", "user.roles.0"];
var same = 0, size = 0;
for (var round = 0; round < 100000 * scale; round++) {
  var overrides = { server: { port: 8000 + (round % 7) }, user: { name: "user" + (round % 100), roles: ["reader", "writer"] } };
  if (round % 3 === 0) overrides.limits = { body: round };
  var settings = merge({}, defaults, overrides);
  if (equal(pick(settings, "limits", "retries", "absent"), pick(defaults, "limits", "retries"))) same++;
  if (!equal(clone(settings), settings)) throw new Error("a clone differs");
  for (var p = 0; p < paths.length; p++) size += String(get(settings, paths[p], "")).length;
}
console.log(same, size);
