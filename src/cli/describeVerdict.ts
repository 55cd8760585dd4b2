import type { Verdict } from '../client/verdict';
import { alignColumns } from './output';

/** A comment on a pull request holds some 65,000 characters, and there are up to three tables. */
const TABLE_CHARACTERS = 20_000;

interface Section {
  title: string;
  headings: string[];
  rows: [word: string, type: string, uri: string, note: string][];
  /** What stands before a note where there is no heading to explain it. */
  lead: string;
}

export function verdictAsText(verdict: Verdict): string[] {
  const sections = sectionsOf(verdict).flatMap(({ title, rows, lead }) => [
    `${title}:`,
    ...alignColumns(
      rows.map(([a, b, uri, note]) => [a, b, note ? `${uri}  (${lead}${note})` : uri]),
    ),
    '',
  ]);
  return [...sections, summary(verdict, (filter) => filter)];
}

/** `notes` say what else a reviewer must know of the run. */
export function verdictAsMarkdown(verdict: Verdict, notes: string[]): string[] {
  return [
    `**Headwater:** ${summary(verdict, code)}`,
    ...notes.flatMap((note) => ['', `> ${code(note)}`]),
    ...sectionsOf(verdict).flatMap((section) => [
      '',
      `#### ${section.title}`,
      '',
      ...table(section),
    ]),
  ];
}

function summary({ passed, filter, changes, affected }: Verdict, show: typeof code): string {
  if (changes.length === 0) return 'The gate passed: no table or column would go or change type.';
  const failing = affected.filter(({ failsGate }) => failsGate).length;
  const matching = filter ? `, of which ${count(failing)} would match ${show(filter)}` : '';
  return (
    `The gate ${passed ? 'passed' : 'failed'}: ${counted(changes.length, 'change')} would affect ` +
    `${counted(affected.length, 'other resource')}${matching}.`
  );
}

function sectionsOf({ changes, affected }: Verdict): Section[] {
  const effects = (title: string, fails: boolean): Section => ({
    title,
    headings: ['Extent', 'Type', 'Resource', 'Cause'],
    lead: 'by ',
    rows: affected
      .filter(({ failsGate }) => failsGate === fails)
      .map(({ extent, type, uri, path }) => [extent.toLowerCase(), type, uri, path[0]]),
  });
  const sections: Section[] = [
    {
      title: 'Would go or change type',
      headings: ['Change', 'Type', 'Resource', 'Data type'],
      lead: '',
      rows: changes.map((it) => [it.change.toLowerCase(), it.type, it.uri, retyping(it)]),
    },
    effects('Affected', true),
    effects('Affected, but outside the filter', false),
  ];
  return sections.filter(({ rows }) => rows.length > 0);
}

function retyping({ from, to }: Verdict['changes'][number]): string {
  return from ? `${from} → ${to}` : '';
}

function table({ headings, rows }: Section): string[] {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const lines = [line(headings), line(headings.map(() => '---'))];
  let characters = 0;
  for (const [index, [word, ...texts]] of rows.entries()) {
    const row = line([word, ...texts.map((text) => text && code(text).replaceAll('|', '\\|'))]);
    characters += row.length;
    if (characters > TABLE_CHARACTERS) {
      return [...lines, '', `And ${count(rows.length - index)} more. \`--format text\` lists all.`];
    }
    lines.push(row);
  }
  return lines;
}

/** A code span keeps text from becoming markup, a link or a mention. */
function code(text: string): string {
  const runs = text.match(/`+/g) ?? [];
  const fence = '`'.repeat(Math.max(0, ...runs.map((run) => run.length)) + 1);
  const space = runs.length > 0 ? ' ' : '';
  return `${fence}${space}${text.replace(/\s+/g, ' ')}${space}${fence}`;
}

function counted(number: number, noun: string): string {
  return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

function count(number: number): string {
  return number.toLocaleString('en');
}
