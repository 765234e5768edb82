// `node:cluster`. Packages ask it which process they are in. That is always the primary, since there is no `fork`.

const cluster: object = Reflect.construct(require("node:events") as never, []);

export = Object.assign(cluster, { isPrimary: true, isMaster: true, isWorker: false, workers: {}, settings: {}, SCHED_NONE: 1, SCHED_RR: 2, schedulingPolicy: 2 });
