import { quote, UserError } from '../../model/errors';
import { parseUri } from '../../model/uri';
import type { Ingest } from '../Ingest';
import { type Alias, aliasRewriter, isUnder } from '../records/UploadRules';

/** Makes `from` stand for `to` in every later upload. What is stored already stays as it is. */
export async function setAlias({ db }: Ingest, from: string, to: string): Promise<Alias> {
  const alias = { from: parsePrefix(from), to: parsePrefix(to) };
  const others = await db.prisma.alias.findMany({ where: { from: { not: alias.from } } });
  const target = aliasRewriter(others)(alias.to);
  if (target === alias.from || (target !== alias.to && isUnder(target, alias.from))) {
    throw new UserError(`That alias would lead from ${quote(alias.from)} back to itself.`);
  }
  return db.prisma.alias.upsert({ where: { from: alias.from }, create: alias, update: alias });
}

export async function removeAlias({ db }: Ingest, from: string): Promise<Alias> {
  const where = { from: parsePrefix(from) };
  const alias = await db.prisma.alias.findUnique({ where });
  if (!alias) throw new UserError(`There is no alias for ${quote(where.from)}.`, 'NOT_FOUND');
  await db.prisma.alias.deleteMany({ where });
  return alias;
}

function parsePrefix(text: string): string {
  return parseUri(text.trim().replace(/\.$/, ''));
}
