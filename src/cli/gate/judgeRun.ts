import type { Client } from '../Client';
import { type Effect, loadEffects } from '../queries/loadEffects';
import { type BreakingChange, findBreakingChanges } from './findBreakingChanges';
import { findVictims } from './findVictims';
import { loadPlan } from './loadPlan';

export interface Verdict {
  passed: boolean;
  /** In EQL. Without one, whatever is affected fails the gate. */
  filter: string | null;
  changes: BreakingChange[];
  /** Those that fail the gate come first. */
  affected: (Effect & { failsGate: boolean })[];
}

/** Whether a dry run would break something that matches the filter. */
export async function judgeRun(client: Client, runId: string, filter?: string): Promise<Verdict> {
  const plan = await loadPlan(client, runId);
  const changes = findBreakingChanges(plan);
  const victims = await findVictims(client, plan, changes);
  // Asked even when nothing changes, so that a mistake in the filter shows on the first day.
  const changed = changes.map(({ uri }) => uri);
  const matches = filter ? await loadEffects(client, changed, filter) : victims;
  const failing = new Set(matches.map(({ uri }) => uri));
  const affected = victims
    .map((victim) => ({ ...victim, failsGate: failing.has(victim.uri) }))
    .sort((a, b) => Number(b.failsGate) - Number(a.failsGate));
  return { passed: !affected[0]?.failsGate, filter: filter ?? null, changes, affected };
}
