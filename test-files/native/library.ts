// The types and functions of `fixture.c`.
import { open, owned } from "perry:native";

export const library = open(process.env.FIXTURE!);
export const key = library.function("g_quark_from_string", { arguments: ["string"], return: "uint32" })("state");

export const references = { retain: "g_object_ref", release: "g_object_unref" } as const;
export const signals = {
  token: { set: "g_object_set_qdata_full", get: "g_object_get_qdata", key },
  weak: { size: 8, init: "g_weak_ref_init", get: "g_weak_ref_get", clear: "g_weak_ref_clear" },
} as const;
export const create = { symbol: "thing_new", arguments: ["int32"] } as const;

export const GObject = library.defineType({
  name: "GObject",
  ...references,
  ...signals,
  count: { offset: 8 },
  methods: {
    connect: { symbol: "g_signal_connect_data", arguments: ["string", "function", "pointer", "function", "int32"], return: "uint64" },
    disconnect: { symbol: "g_signal_handler_disconnect", arguments: ["uint64"] },
    getData: { symbol: "g_object_get_qdata", arguments: ["uint32"], return: "pointer" },
    setData: { symbol: "g_object_set_qdata", arguments: ["uint32", "pointer"] },
    stealData: { symbol: "g_object_steal_qdata", arguments: ["uint32"], return: "pointer" },
    count: { symbol: "thing_count", return: "uint32" },
    again: { symbol: "g_object_ref", return: owned("this") },
  },
});

export const Thing = library.defineType({
  name: "Thing",
  extends: GObject,
  create,
  methods: {
    value: { symbol: "thing_value", return: "int32" },
    poke: { symbol: "thing_poke", arguments: ["int32"] },
    own: { symbol: "thing_own", arguments: ["function", "function"] },
    pump: { symbol: "thing_pump" },
  },
});

const counter = (symbol: string) => library.function(symbol, { return: "int32" });
export const [thingsAlive, callbacksOwned, lastWords, sumElsewhere] = ["things_alive", "callbacks_owned", "thing_last_words", "sum_elsewhere"].map(counter);
export const shelve = library.function("shelve", { arguments: [GObject] });
export const shelved = library.function("shelved", { return: Thing });
export const unshelve = library.function("unshelve");
export const unshelveElsewhere = library.function("unshelve_elsewhere");
export const callElsewhere = library.function("call_elsewhere", { arguments: ["function", "function"] });
export const callLocked = library.function("call_locked", { arguments: ["function", "int32"], return: "int32" });
export const unary = { arguments: ["int32"], return: "int32" } as const;

declare const gc: () => void;

/** A release in one round may let the next find more. */
export async function collect(): Promise<void> {
  for (let round = 0; round < 3; round++) {
    await new Promise((resolve) => setImmediate(resolve));
    gc();
  }
  await new Promise((resolve) => setImmediate(resolve));
}

export async function until(isDone: () => boolean): Promise<void> {
  while (!isDone()) await new Promise((resolve) => setTimeout(resolve, 1));
}
