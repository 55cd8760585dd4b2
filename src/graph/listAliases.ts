import type { Alias } from '../db/generated/client';
import type { GraphReader } from './GraphReader';

export function listAliases({ primary }: GraphReader): Promise<Alias[]> {
  return primary.prisma.alias.findMany({ orderBy: { from: 'asc' } });
}
