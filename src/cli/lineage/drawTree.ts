import type { Lineage, Step } from './traceLineage';

interface Branch {
  step: Step;
  depth: number;
  /** What stands before it, and before each of its own branches. */
  lead: string;
  indent: string;
}

/** A line for every edge. A resource is unfolded once, where it is nearest to the start. */
export function* drawTree({ direction, starts }: Lineage): Generator<string> {
  yield direction === 'upstream' ? 'Upstream' : 'Downstream';
  const unfolded = new Set<Step>();
  const trail: Step[] = [];
  const due = starts.toReversed().map((step): Branch => ({ step, depth: 0, lead: '', indent: '' }));
  while (due.length > 0) {
    const { step, depth, lead, indent } = due.pop()!;
    const line = `${lead}${step.uri} [${step.type}]`;
    trail.length = depth;
    if (trail.includes(step)) yield `${line} (cycle)`;
    else if (unfolded.has(step)) yield `${line} (see above)`;
    else if (depth > step.depth) yield `${line} (see below)`;
    else {
      yield step.continues ? `${line} (more beyond --depth)` : line;
      unfolded.add(step);
      trail.push(step);
      for (const [index, next] of step.next.toReversed().entries()) {
        const [fork, stem] = index === 0 ? ['└─ ', '   '] : ['├─ ', '│  '];
        due.push({ step: next, depth: depth + 1, lead: indent + fork, indent: indent + stem });
      }
    }
  }
}
