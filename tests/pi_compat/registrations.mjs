// Prints what Pi's own loader registers for each extension. No session starts, so no handler runs.

const [pi, ...paths] = process.argv.slice(2);
const { discoverAndLoadExtensions } = await import(`${pi}/dist/index.js`);

const found = {};
for (const path of paths) {
  const { extensions, errors } = await discoverAndLoadExtensions([path], process.cwd(), process.cwd());
  if (errors.length > 0) throw new Error(errors[0].error);
  const [{ tools, commands, flags }] = extensions;
  const list = (map) =>
    [...map].map(([name, item]) => ({ name, description: (item.definition ?? item).description ?? "" }));
  found[path] = { tools: list(tools), commands: list(commands), flags: list(flags) };
}
process.stdout.write(JSON.stringify(found), () => process.exit());
