import type { Alias } from '../db/generated/client';
import type { GraphReader } from './GraphReader';

export function listAliases({ store }: GraphReader): Promise<Alias[]> {
  return store.db.prisma.alias.findMany({ orderBy: { from: 'asc' } });
}
