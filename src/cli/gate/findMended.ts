import type { Client } from '../Client';
import type { Effect } from '../queries/loadEffects';
import { loadNeighbours } from '../queries/loadNeighbours';
import { loadResources } from '../queries/loadResources';
import type { Plan } from './loadPlan';

interface Coded {
  uri: string;
  rawCode: string | null;
  definers?: Coded[];
  parent?: Coded | null;
}

const CODE = 'uri rawCode definers { uri rawCode }';

/** The readers of what breaks that the same run changes, so that they no longer read any of it. */
export async function findMended(
  client: Client,
  plan: Plan,
  readers: Effect[],
  breaks: (uri: string) => boolean,
): Promise<Set<string>> {
  const candidates = readers
    .filter(({ uri, path }) => !plan.removed.has(uri) && plan.cuts(path.at(-2)!, uri))
    .map(({ uri }) => uri);
  const [tables, fields, code] = await Promise.all([
    loadNeighbours(client, candidates, 'upstream'),
    loadNeighbours(client, candidates, 'upstreamFields'),
    loadResources<Coded>(client, candidates, `${CODE} parent { ${CODE} }`),
  ]);
  const mended = candidates.filter((uri) => {
    const inputs = [...(tables.get(uri) ?? []), ...(fields.get(uri) ?? [])];
    const letsGo = inputs.every((input) => !breaks(input.uri) || plan.cuts(input.uri, uri));
    return letsGo && isEdited(code.get(uri), plan);
  });
  return new Set(mended);
}

/** SQL that nobody touched loses an edge too, when the column that it names is no longer there. */
function isEdited(reader: Coded | null | undefined, plan: Plan): boolean {
  if (!reader) return false;
  const code = [reader, reader.parent ?? []]
    .flat()
    .flatMap((it) => [it, ...(it.definers ?? [])])
    .filter(({ rawCode }) => rawCode);
  if (code.length === 0 || plan.rewired.has(reader.uri)) return true;
  return code.some(({ uri }) => plan.rewritten.has(uri));
}
