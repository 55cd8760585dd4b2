import { isDeepStrictEqual } from 'node:util';

/** A flag or a positional argument, as describeBuild.mjs prints it. */
interface Input {
  mandatory: boolean;
  choices: string[] | null;
  form: object;
}

type Commands = Record<string, { inputs: Record<string, Input> }>;

/** Returns each way in which a command that worked then would now be refused, or mean another thing. */
export function findCommandBreaks(then: Commands, now: Commands): string[] {
  return Object.entries(then).flatMap(([command, { inputs }]) => {
    if (!now[command]) return `${command} is gone`;
    return Object.keys({ ...inputs, ...now[command].inputs }).flatMap((name) => {
      const fault = findBreak(inputs[name], now[command].inputs[name]);
      return fault ? `${command} ${name} ${fault}` : [];
    });
  });
}

function findBreak(then?: Input, now?: Input): string | undefined {
  if (!now) return 'is gone';
  if (now.mandatory && !then?.mandatory) return 'has become mandatory';
  if (!then) return undefined;
  if (now.choices && !then.choices?.every((it) => now.choices.includes(it))) {
    return 'takes fewer values';
  }
  if (isDeepStrictEqual(then.form, now.form)) return undefined;
  return `was ${JSON.stringify(then.form)} and is ${JSON.stringify(now.form)}`;
}
