// `node:internal/web/navigator`.

import os = require("node:os");
import targets = require("node:internal/events/target");

class Navigator {
  get hardwareConcurrency(): number { return os.availableParallelism(); }
  get languages(): readonly string[] { return Object.freeze([this.language]); }
  get userAgent(): string { return "Node.js/26"; }

  get language(): string {
    const [, language, region] = /^([a-z]{2,3})_([A-Z]{2})/.exec(process.env.LC_ALL || process.env.LC_MESSAGES || process.env.LANG || "") ?? [];
    return language ? `${language}-${region}` : "en-US";
  }

  get platform(): string {
    return process.platform === "darwin" ? "MacIntel" : `Linux ${process.arch === "x64" ? "x86_64" : process.arch}`;
  }
}

targets.describe({ Navigator: [Navigator] });

export = { Navigator, navigator: new Navigator() };
