import { type Direction, DIRECTIONS } from './Card';
import { chooseCards } from './chooseCards';
import { Known } from './Known';
import type { Arrow, CardBox, End, MoreBox, Picture, Row, Side } from './Picture';
import type { Graph, Opened, Start } from './useExploration';
import type { Trace } from './useTrace';

/** The picture is a function of the first view, what has been opened, and the traced column. */
export function composePicture(
  start: Start,
  firstView: Graph[],
  opened: Opened,
  trace: Trace | null,
): Picture {
  const traced = [...(trace?.steps.values() ?? [])].map((step) => step.card);
  const known = new Known([...firstView, ...opened.graphs, { nodes: traced, links: [] }]);
  const lit = new Set(traced.map((card) => card.uri));
  const { shown, limits } = chooseCards(known, start, opened.limits, [...lit]);
  const drawn = (uri: string, direction: Direction): string[] =>
    known.neighbours(uri, direction).filter((next) => shown.has(next));

  const cards = [...shown].map((uri): CardBox => {
    const card = known.cards.get(uri)!;
    const side = (direction: Direction): Side => {
      const { length } = drawn(uri, direction);
      const open = length > 0 && !!limits[direction].get(uri);
      return { drawn: length, hidden: card[direction].totalCount - length, open };
    };
    const columnLimit = opened.columns.get(uri)?.limit ?? 0;
    const rows = rowsOf(uri, opened, trace);
    return {
      kind: 'card',
      id: uri,
      card,
      isRoot: uri === start.root,
      dimmed: !!trace && !lit.has(uri),
      sides: { upstream: side('upstream'), downstream: side('downstream') },
      columnLimit,
      rows,
      hiddenRows: columnLimit && card.fields.totalCount - rows.length,
    };
  });
  const stubs = cards.flatMap((box) => stubsOf(box, !!trace));
  const arrows = [...shown].flatMap((uri) =>
    drawn(uri, 'upstream').map((box): Arrow => ({
      from: { box },
      to: { box: uri },
      kind: 'resource',
      dimmed: !!trace,
    })),
  );
  return {
    boxes: [...cards, ...stubs],
    arrows: [...arrows, ...stubs.map(arrowOfStub), ...(trace ? arrowsOfTrace(trace) : [])],
  };
}

function rowsOf(uri: string, opened: Opened, trace: Trace | null): Row[] {
  const { all = [], limit = 0 } = opened.columns.get(uri) ?? {};
  const traced = [...(trace?.steps.values() ?? [])]
    .filter((step) => step.card.uri === uri && step.resource.uri !== uri)
    .map(({ resource }) => ({ name: resource.name, nativeDataType: null, resource }));
  const listed = all.filter(
    ({ resource }, index) => index < limit || trace?.steps.has(resource.uri),
  );
  const others = traced.filter(
    (it) => !listed.some(({ resource }) => resource.uri === it.resource.uri),
  );
  return [...listed, ...others].map(({ name, nativeDataType, resource: { uri } }) => ({
    uri,
    name,
    dataType: nativeDataType,
    lit: !!trace?.steps.has(uri),
    picked: trace?.picked.resource.uri === uri,
  }));
}

function stubsOf({ card, sides }: CardBox, dimmed: boolean): MoreBox[] {
  return DIRECTIONS.filter((direction) => sides[direction].open && sides[direction].hidden > 0).map(
    // URIs are in lower case, so this is the id of no card.
    (direction) => ({
      kind: 'more',
      id: `MORE ${direction} ${card.uri}`,
      card,
      dimmed,
      direction,
      side: sides[direction],
    }),
  );
}

function arrowOfStub({ id, card, direction, dimmed }: MoreBox): Arrow {
  const [from, to] = direction === 'upstream' ? [id, card.uri] : [card.uri, id];
  return { from: { box: from }, to: { box: to }, kind: 'more', dimmed };
}

function arrowsOfTrace({ steps, links }: Trace): Arrow[] {
  const end = (uri: string): End => ({ box: steps.get(uri)!.card.uri, row: uri });
  return links.map(({ upstream, downstream, clauses }) => {
    const { isField } = steps.get(downstream)!;
    const named = clauses.filter((clause) => !isField || clause !== 'SELECT');
    return {
      from: end(upstream),
      to: end(downstream),
      kind: isField ? 'field' : 'statement',
      dimmed: false,
      label: named.join(', ').replaceAll('_', ' '),
    };
  });
}
