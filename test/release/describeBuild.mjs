// Prints the commands, flags and settings of the build in a folder, as JSON.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import process from 'node:process';

const require = createRequire(join(process.argv[2], 'package.json'));
const { createProgram } = require('./dist/cli/program.js');
const { readSettings } = require('./dist/server/settings.js');

const variables = [];
const emptyEnvironment = new Proxy({}, { get: (_, name) => void variables.push(name) });
const defaults = readSettings({}, emptyEnvironment);
const commands = Object.fromEntries(describeCommands(createProgram(), []));
process.stdout.write(JSON.stringify({ commands, variables, defaults }));

function describeCommands(command, path) {
  const flags = command.options.map((option) => {
    const { long, short, required, optional, variadic, mandatory, envVar, defaultValue } = option;
    const choices =
      option.argChoices && Object.fromEntries(option.argChoices.map((it) => [it, true]));
    return [
      long,
      { short, required, optional, variadic, mandatory, envVar, defaultValue, choices },
    ];
  });
  const description = { isGroup: command.commands.length > 0, flags: Object.fromEntries(flags) };
  return [
    [path.join(' '), description],
    ...command.commands.flatMap((it) => describeCommands(it, [...path, it.name()])),
  ];
}
