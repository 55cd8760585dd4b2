import {
  type Arrow,
  type Card,
  type CardBox,
  type Direction,
  DIRECTIONS,
  type End,
  type MoreBox,
  type Picture,
  type Row,
  type Side,
} from './Picture';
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

/** A card with more neighbours than this on one side is a hub, and shows only the first few. */
const HUB = 10;
const SHOWN_OF_HUB = 7;

/** The cards to draw, and for each side of each how many neighbours it is opened to. */
function chooseCards(
  known: Known,
  start: Start,
  chosen: Opened['limits'],
  traced: string[],
): { shown: Set<string>; limits: Opened['limits'] } {
  const [upstream, downstream] = DIRECTIONS.map(
    (direction) =>
      new Map([...firstLimits(known, start, direction, chosen[direction]), ...chosen[direction]]),
  );
  const limits = { upstream, downstream };
  const shown = new Set([start.root, ...traced]);
  for (const uri of shown) {
    for (const direction of DIRECTIONS) {
      const limit = limits[direction].get(uri) ?? 0;
      for (const next of known.neighbours(uri, direction).slice(0, limit)) shown.add(next);
    }
  }
  return { shown, limits };
}

/** Opens the cards that lie within the depth, away from the root. */
function firstLimits(
  known: Known,
  { root, depth }: Start,
  direction: Direction,
  chosen: Map<string, number>,
): Map<string, number> {
  const limits = new Map<string, number>();
  const levels = new Map([[root, 0]]);
  for (const [uri, level] of levels) {
    if (level === depth) break;
    const { totalCount } = known.cards.get(uri)![direction];
    const limit = chosen.get(uri) ?? (totalCount > HUB ? SHOWN_OF_HUB : totalCount);
    limits.set(uri, limit);
    for (const next of known.neighbours(uri, direction).slice(0, limit)) {
      if (!levels.has(next)) levels.set(next, level + 1);
    }
  }
  return limits;
}

/** Each expansion of a hub doubles what it shows. */
export function nextLimit({ drawn }: Side): number {
  return drawn + Math.max(drawn, HUB);
}

/** Several answers as one graph, in the order in which they came. */
class Known {
  readonly cards = new Map<string, Card>();
  private readonly edges = {
    upstream: new Map<string, Set<string>>(),
    downstream: new Map<string, Set<string>>(),
  };

  constructor(graphs: Graph[]) {
    for (const card of graphs.flatMap((graph) => graph.nodes)) {
      this.cards.set(card.uri, card);
      this.edges.upstream.set(card.uri, new Set());
      this.edges.downstream.set(card.uri, new Set());
    }
    for (const link of graphs.flatMap((graph) => graph.links))
      this.join(link.upstream, link.downstream);
    for (const { uri, upstream } of this.cards.values()) {
      for (const node of upstream.nodes) if (this.cards.has(node.uri)) this.join(node.uri, uri);
    }
  }

  neighbours(uri: string, direction: Direction): string[] {
    return [...this.edges[direction].get(uri)!];
  }

  private join(upstream: string, downstream: string): void {
    this.edges.upstream.get(downstream)!.add(upstream);
    this.edges.downstream.get(upstream)!.add(downstream);
  }
}
