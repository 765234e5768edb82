// `node:v8`: the members that mean something without V8.

import exporting = require("node:internal/exporting");

function getHeapStatistics(): Record<string, number> {
  const { heapTotal, heapUsed, external } = process.memoryUsage();
  const limit = require("node:os").totalmem() as number;
  return {
    total_heap_size: heapTotal,
    total_physical_size: heapTotal,
    total_available_size: limit - heapUsed,
    used_heap_size: heapUsed,
    heap_size_limit: limit,
    number_of_native_contexts: 1,
    number_of_detached_contexts: 0,
    external_memory: external,
  };
}

function getHeapSpaceStatistics(): object[] {
  const { heapTotal, heapUsed } = process.memoryUsage();
  return [{ space_name: "old_space", space_size: heapTotal, space_used_size: heapUsed, space_available_size: heapTotal - heapUsed, physical_space_size: heapTotal }];
}

const v8 = { getHeapSpaceStatistics, getHeapStatistics, startupSnapshot: { isBuildingSnapshot: (): boolean => false } };
exporting.lazy(v8, "serialize deserialize", () => require("node:internal/v8/serialization?serialize"));

export = v8;
