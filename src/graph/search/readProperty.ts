import { type Location, locateProperty } from '../../eql/locateProperty';
import { parseProperty } from '../../eql/parseProperty';
import { UserError } from '../../model/errors';
import type { GraphReader } from '../GraphReader';
import { misspelling } from './misspelling';
import { viewOf } from './viewOf';

/** Finds the property that a user reads, orders by or counts by. */
export async function readProperty(
  graph: GraphReader,
  name: string,
  lenient = false,
): Promise<Location> {
  const property = parseProperty(name);
  const fault = !lenient && (await misspelling(graph, property));
  if (fault) throw new UserError(fault);
  return locateProperty(property, viewOf(graph));
}
