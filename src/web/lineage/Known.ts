import type { Card, Direction } from './Card';
import type { Graph } from './useExploration';

/** Several answers as one graph, in the order in which they came. */
export class Known {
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
