/** Looks up the latest release of an npm package, since a model's memory of versions is out of date. */

import { config, type Registry } from "pinfold";

interface Release {
  name: string;
  version: string;
  description?: string;
  license?: string;
  deprecated?: string;
  dependencies?: Record<string, string>;
}

async function describe(name: string): Promise<string> {
  const registry = config.get<{ registry?: string }>()?.registry ?? "https://registry.npmjs.org";
  const response = await fetch(`${registry}/${encodeURIComponent(name).replace(/^%40/, "@")}/latest`);
  if (response.status === 404) throw new Error(`the registry has no package called ${name}`);
  if (!response.ok) throw new Error(`the registry answered with status ${response.status}`);

  const release = (await response.json()) as Release;
  const lines = [
    `${release.name}@${release.version} (${release.license ?? "no licence"})`,
    release.description,
    release.deprecated && `Deprecated: ${release.deprecated}`,
    `Dependencies: ${Object.keys(release.dependencies ?? {}).join(", ") || "none"}`,
  ];
  return lines.filter(Boolean).join("\n");
}

export default function activate(host: Registry): void {
  host.tool({
    name: "npm_info",
    description: "Look up the latest version, licence and dependencies of an npm package",
    parameters: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
    run: ({ name }) => describe(name),
  });
  host.command({ name: "npm-info", description: "Look up an npm package", run: (name) => describe(name.trim()) });
}
