import { z } from 'zod';
import { sql, type Sql } from '../../db/sql';
import { ownersOf } from '../../model/derivations';
import type { Ids } from '../../model/IdSet';
import { idArray, isAmong } from '../../model/idsInSql';
import type { Properties } from '../../model/records';
import { toStorable } from '../../model/storableText';
import type { GraphReader } from '../GraphReader';
import { HIGHEST_COUNT } from '../listUsage';
import { type Lazy, Pager, type PageRequest } from '../paging';
import { OWNER_PROPERTIES } from '../resources/loadValue';
import { loadResource, type ResourceNode } from '../resources/ResourceNode';
import type { List } from '../runs/runs';
import { inWindow } from '../timeframe';
import { readIds, toIds } from '../walks/readPairs';
import type { FoldedImpact } from './FoldedImpact';

type Role = 'OWNER' | 'USER';

export interface PeopleRequest extends PageRequest {
  role: Role;
}

interface Addressee {
  role: Role | null;
  /** An owner's name, or a user's URI. */
  person: string | null;
  userId: number | null;
  uses: number;
  lastUsedAt: Date | null;
}

type WithUser<Row> = Row & { user: Lazy<ResourceNode | null> };
type PersonRow = Addressee & { itemCount: number; weight: number; topIds: number[] };
type NoticeRow = Addressee & { part: number; itemId: number };

export type Person = WithUser<PersonRow>;
export type Notice = WithUser<NoticeRow>;

const TOP_ITEMS = 3;

const int = z.int32();
const text = z.string().overwrite(toStorable);
const PAGERS = {
  people: new Pager('people to warn', z.tuple([int, text])),
  notices: new Pager('notices', z.tuple([int, text, int])),
};

/**
 * The owners and users of some items. A notice pairs a person with an item. There can be far more of
 * those than of either, so Postgres groups and pages them.
 */
export class Audience {
  /** By the id of the item, for those that have any. */
  readonly owners = new Map<number, string[]>();
  readonly usage = new Map<number, { uses: number; userCount: number }>();

  private constructor(
    private readonly graph: GraphReader,
    private readonly days: number,
    /** Each concerned resource that was used, as `id`, with the item that stands for it. */
    private readonly used: Sql,
  ) {}

  static async of(graph: GraphReader, impact: FoldedImpact, days: number): Promise<Audience> {
    const usedIds = await readIds(
      graph,
      sql`SELECT DISTINCT resource_id FROM usage
          WHERE ${isAmong(sql`resource_id`, impact.ids)} AND ${inWindow(graph, days)}`,
    );
    const itemIds = usedIds.map((id) => impact.outermostOf(id));
    const used = sql`unnest(${idArray(usedIds)}, ${idArray(itemIds)}) AS member (id, "itemId")`;
    const audience = new Audience(graph, days, used);
    await audience.readOwners(impact);
    await audience.readUsage();
    return audience;
  }

  /** Owners by how many items they have, or users by their uses. `ranked` orders a person's items. */
  async people(request: PeopleRequest, ranked: number[]): Promise<List<Person[]>> {
    const [afterWeight = HIGHEST_COUNT, afterPerson = ''] = PAGERS.people.start(request) ?? [];
    const notices = request.role === 'OWNER' ? this.ownerNotices() : this.userNotices();
    const people = sql`
      SELECT role, person, "userId", count(*)::int AS "itemCount", max("lastUsedAt") AS "lastUsedAt",
             least(sum(uses), ${HIGHEST_COUNT})::int AS uses,
             least(greatest(sum(uses), count(*)), ${HIGHEST_COUNT})::int AS weight,
             (array_agg("itemId" ORDER BY uses DESC, rank))[1:${TOP_ITEMS}::int] AS "topIds"
      FROM (${notices}) AS notice
      JOIN unnest(${ranked}::int[]) WITH ORDINALITY AS item ("itemId", rank) USING ("itemId")
      GROUP BY role, person, "userId"`;
    const rows = await this.graph.list<PersonRow>(sql`SELECT * FROM (
      SELECT * FROM (${people}) AS person
      WHERE (-weight, person COLLATE "C") > (${-afterWeight}::int, ${afterPerson}::text)
      ORDER BY weight DESC, person COLLATE "C" LIMIT ${request.first + 1}) AS page`);
    const { items, pageInfo } = PAGERS.people.cut(rows, request, (it) => [it.weight, it.person!]);
    return { nodes: this.withUsers(items), pageInfo, totalCount: () => this.graph.count(people) };
  }

  /** Owners' notices, then users', and then one for each of `affectedIds` that has neither. */
  async notices(request: PageRequest, affectedIds: number[]): Promise<List<Notice[]>> {
    const [afterPart = 0, afterPerson = '', afterId = 0] = PAGERS.notices.start(request) ?? [];
    const unclaimed = affectedIds.filter((id) => !this.owners.has(id) && !this.usage.has(id));
    const notices = sql`
      SELECT 1 AS part, * FROM (${this.ownerNotices()}) AS it
      UNION ALL SELECT 2, * FROM (${this.userNotices()}) AS it
      UNION ALL SELECT 3, NULL, NULL, NULL, unnest(${unclaimed}::int[]), 0, NULL`;
    const order = sql`part, coalesce(person, '') COLLATE "C", "itemId"`;
    const rows = await this.graph.list<NoticeRow>(sql`SELECT * FROM (
      SELECT * FROM (${notices}) AS notice
      WHERE (${order}) > (${afterPart}::int, ${afterPerson}::text, ${afterId}::int)
      ORDER BY ${order} LIMIT ${request.first + 1}) AS page`);
    const { items, pageInfo } = PAGERS.notices.cut(rows, request, (it) => [
      it.part,
      it.person ?? '',
      it.itemId,
    ]);
    return { nodes: this.withUsers(items), pageInfo, totalCount: () => this.graph.count(notices) };
  }

  /** The ids of the items that a person owns or uses. */
  async itemsOf(person: string): Promise<number[]> {
    const rows = await this.graph.list<{ itemId: number }>(sql`
      SELECT DISTINCT "itemId" FROM (${this.ownerNotices()} UNION ALL ${this.userNotices()}) AS notice
      WHERE person = ${toStorable(person)}`);
    return rows.map(({ itemId }) => itemId);
  }

  private withUsers<Row extends Addressee>(rows: Row[]): WithUser<Row>[] {
    return rows.map((row) => ({
      ...row,
      user: async () => (row.userId === null ? null : loadResource(this.graph, row.userId)),
    }));
  }

  private async readOwners(impact: FoldedImpact): Promise<void> {
    const owners = new Map<number, Set<string>>();
    for (const { names, ids } of await readOwners(this.graph, impact.ids)) {
      for (const id of new Set(ids.map((it) => impact.outermostOf(it)))) {
        if (!owners.has(id)) owners.set(id, new Set());
        for (const name of names) owners.get(id)!.add(name);
      }
    }
    for (const [id, names] of owners) this.owners.set(id, [...names].sort());
  }

  private async readUsage(): Promise<void> {
    const rows = await this.graph.list<{ itemId: number; uses: number; userCount: number }>(sql`
      SELECT "itemId", least(sum(uses), ${HIGHEST_COUNT})::int AS uses, count(*)::int AS "userCount"
      FROM (${this.userNotices()}) AS notice GROUP BY "itemId"`);
    for (const { itemId, ...usage } of rows) this.usage.set(itemId, usage);
  }

  private ownerNotices(): Sql {
    const pairs = [...this.owners].flatMap(([id, names]) => names.map((name) => ({ id, name })));
    return sql`
      SELECT 'OWNER' AS role, person, NULL::int AS "userId", "itemId", 0 AS uses,
             NULL::timestamptz AS "lastUsedAt"
      FROM unnest(${pairs.map(({ name }) => name)}::text[], ${pairs.map(({ id }) => id)}::int[])
        AS owned (person, "itemId")`;
  }

  /** A query is a use of a table and of its columns at once, so the most used part counts, and no sum. */
  private userNotices(): Sql {
    return sql`
      SELECT 'USER' AS role, (SELECT uri FROM resource WHERE id = user_id) COLLATE "default" AS person,
             user_id AS "userId", "itemId", least(max(uses), ${HIGHEST_COUNT})::int AS uses,
             max(at) AS "lastUsedAt"
      FROM (
        SELECT "itemId", user_id, sum(count) AS uses, max(at) AS at
        FROM ${this.used} JOIN usage ON resource_id = id
        WHERE ${inWindow(this.graph, this.days)} GROUP BY "itemId", id, user_id
      ) AS used GROUP BY "itemId", user_id`;
  }
}

/** The owners of some resources: each list of names, with the resources that have it. */
export async function readOwners(
  graph: GraphReader,
  among: Ids,
): Promise<{ names: string[]; ids: Int32Array }[]> {
  const rows = await graph.list<{ owners: Properties; ids: Buffer }>(sql`
    SELECT ${OWNER_PROPERTIES} AS owners, string_agg(int4send(id), '') AS ids FROM resource
    WHERE ${isAmong(sql`id`, among)} AND properties ?| '{owners,native_owners,meta}' GROUP BY 1`);
  return rows
    .map(({ owners, ids }) => ({ names: ownersOf(owners), ids: toIds(ids) }))
    .filter(({ names }) => names.length > 0);
}
