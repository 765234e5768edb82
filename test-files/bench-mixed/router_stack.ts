// untyped: a web framework in the old style, with mixins, middleware, routes and headers, and no sockets
var scale = Number(process.argv[2] || 1);

function extend(target) {
  for (var i = 1; i < arguments.length; i++) for (var key in arguments[i]) target[key] = arguments[i][key];
  return target;
}
var Events = {
  on: function (name, listener) {
    (this._events || (this._events = {}))[name] = (this._events[name] || []).concat(listener);
    return this;
  },
  emit: function (name) {
    var args = Array.prototype.slice.call(arguments, 1), self = this;
    ((this._events && this._events[name]) || []).forEach(function (listener) { listener.apply(self, args); });
  },
};

function Response() {
  this.status = 200;
  this.headers = Object.create(null);
}
extend(Response.prototype, Events, {
  set: function (name, value) { this.headers[name.toLowerCase()] = String(value); return this; },
  send: function (body) {
    this.body = typeof body === "string" ? body : JSON.stringify(body);
    this.set("Content-Length", this.body.length).emit("finish", this.status);
  },
});

function Route(method, path, handler) {
  var names = (this.names = []);
  this.pattern = new RegExp("^" + path.replace(/:(\w+)/g, function (_, name) { names.push(name); return "([^/]+)"; }) + "$");
  this.method = method;
  this.handler = handler;
}
Route.prototype.handle = function (request, response, next) {
  var match = request.method === this.method && this.pattern.exec(request.path);
  if (!match) return next();
  request.params = {};
  for (var i = 0; i < this.names.length; i++) request.params[this.names[i]] = decodeURIComponent(match[i + 1]);
  this.handler(request, response, next);
};

function App() { this.stack = []; }
App.prototype.use = function (handler) { this.stack.push(handler); return this; };
["get", "post"].forEach(function (method) {
  App.prototype[method] = function (path, handler) {
    var route = new Route(method.toUpperCase(), path, handler);
    return this.use(route.handle.bind(route));
  };
});
App.prototype.handle = function (request, response) {
  var stack = this.stack, index = 0;
  (function next(error) {
    if (error || index === stack.length) { response.status = error ? error.status : 404; return response.send("no"); }
    try { stack[index++](request, response, next); } catch (thrown) { next(thrown); }
  })();
};

var statuses = {}, bytes = 0;
var app = new App()
  .use(function (request, response, next) {
    var parts = request.url.split("?");
    request.path = parts[0];
    request.query = (parts[1] || "").split("&").reduce(function (query, pair) {
      var at = pair.indexOf("=");
      if (at > 0) query[pair.substring(0, at)] = pair.substring(at + 1);
      return query;
    }, {});
    next();
  })
  .use(function (request, response, next) {
    response.on("finish", function (status) { statuses[status] = (statuses[status] || 0) + 1; bytes += +this.headers["content-length"]; });
    next(request.headers.token === "bad" ? { status: 401 } : undefined);
  })
  .get("/health", function (request, response) { response.send("ok"); })
  .get("/users/:id", function (request, response) { response.set("Cache-Control", "none").send({ id: +request.params.id, page: request.query.page || 1 }); })
  .post("/users/:id/notes/:note", function (request, response) { response.status = 201; response.send(extend({}, request.params, { saved: true })); });

for (var n = 0; n < 500000 * scale; n++) {
  var url = ["/health", "/users/" + (n % 977) + "?page=" + (n % 9) + "&sort=name", "/users/7/notes/a%20b", "/missing"][n % 4];
  app.handle({ method: n % 4 === 2 ? "POST" : "GET", url: url, headers: { token: n % 23 ? "good" : "bad" } }, new Response());
}
console.log(statuses, bytes);
