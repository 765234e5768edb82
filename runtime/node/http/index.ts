// `node:http`.

import Agent = require("node:internal/http/agent");
import client = require("node:internal/http/client");
import fields = require("node:internal/http/fields");
import incoming = require("node:internal/http/incoming");
import native = require("node:native/http");
import outgoing = require("node:internal/http/outgoing");
import Parser = require("node:internal/http/parser");
import servers = require("node:internal/http/server");
import responses = require("node:internal/http/response");
import STATUS_CODES = require("node:internal/http/status_codes");
import validate = require("node:internal/validate");

const { IncomingMessage } = incoming;

const { ClientRequest, defaults } = client;
const { OutgoingMessage } = outgoing;
const { ServerResponse } = responses;
const { Server } = servers;
const { validateHeaderName, validateHeaderValue } = fields;

const request = (...operands: unknown[]): InstanceType<typeof ClientRequest> => new ClientRequest(...operands);

export = {
  _connectionListener: servers.connectionListener,
  METHODS: native.methods.toSorted(),
  STATUS_CODES, Agent, ClientRequest, IncomingMessage, OutgoingMessage, Server, ServerResponse,
  createServer: (options?: unknown, listener?: AnyFunction): InstanceType<typeof Server> => new Server(options, listener),
  validateHeaderName, validateHeaderValue,
  get: (...operands: unknown[]): InstanceType<typeof ClientRequest> => request(...operands).end(),
  request,
  /** Parsers are cheap to make, so none are kept idle. */
  setMaxIdleHTTPParsers: (limit: number): void => void validate.integer(limit, "max", 1),
  maxHeaderSize: Parser.MAX_HEADER_SIZE,
  get globalAgent(): Agent { return defaults.agent; },
  set globalAgent(agent: Agent) { defaults.agent = agent; },
};
