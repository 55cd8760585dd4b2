import {
  type ExecutionResult,
  type GraphQLError,
  locatedError,
  responsePathAsArray,
} from 'graphql';
import { buildResolveInfo, type ExecutionContext } from 'graphql/execution/execute';
import type { PlannedField, Selection, Shape } from './planFields';

type Holder = Record<string | number, unknown>;

/** Where a value goes. It is also the path that resolvers and errors are given. */
interface Slot {
  prev: Slot | undefined;
  key: string | number;
  typename: string | undefined;
  holder: Holder;
  field: PlannedField;
  shape: Shape;
}

/**
 * The answer to one query. Each value is written into its place when it arrives. graphql-js instead
 * makes promises for every object and list above a value that is awaited, and those take most of
 * the time of a large answer.
 */
export class Answer {
  private readonly errors: GraphQLError[] = [];
  /** The slots that an error has made null. `undefined` stands for the whole answer. */
  private readonly nulled = new Set<Slot | undefined>();
  private awaited = 0;
  private finish!: () => void;

  constructor(private readonly request: ExecutionContext) {}

  async fill(selection: Selection): Promise<ExecutionResult> {
    const data = { ...selection.blank };
    await new Promise<void>((resolve) => {
      this.finish = resolve;
      this.fillObject(data, selection, this.request.rootValue ?? {});
      if (this.awaited === 0) resolve();
    });
    const { errors, nulled } = this;
    return errors.length === 0 ? { data } : { errors, data: nulled.has(undefined) ? null : data };
  }

  private fillObject(holder: Holder, { fields }: Selection, source: unknown, prev?: Slot): void {
    const { request } = this;
    for (const field of fields) {
      if (this.isDiscarded(prev)) return;
      const { key, definition, parentType, shape } = field;
      const slot: Slot = { prev, key, typename: parentType.name, holder, field, shape };
      try {
        let value = definition.resolve ? undefined : (source as Holder)[definition.name];
        if (value === undefined || typeof value === 'function') {
          const resolve = definition.resolve ?? request.fieldResolver;
          const info = buildResolveInfo(request, definition, field.nodes, parentType, slot);
          value = resolve(source, field.args(), request.contextValue, info);
        }
        this.put(slot, value);
      } catch (error) {
        this.fail(slot, error);
      }
    }
  }

  private fillList(holder: Holder, shape: Shape, items: unknown[], prev: Slot): void {
    let key = 0;
    for (const item of items) {
      holder[key] = null;
      this.put({ prev, key: key++, typename: undefined, holder, field: prev.field, shape }, item);
    }
  }

  private put(slot: Slot, value: unknown): void {
    const { holder, key, shape, field } = slot;
    try {
      if (value === null || value === undefined) {
        if (!shape.isRequired) return;
        throw new Error(`Cannot return null for non-nullable field ${nameOf(field)}.`);
      }
      if (typeof value === 'object' && isThenable(value)) this.putLater(slot, value);
      else if (value instanceof Error) throw value;
      else if (shape.leaf) holder[key] = shape.leaf.serialize(value);
      else if (shape.item) {
        if (!Array.isArray(value)) throw new Error(`${nameOf(field)} is not a list.`);
        const list = (holder[key] = []) as unknown as Holder;
        this.fillList(list, shape.item, value, slot);
      } else {
        const object = (holder[key] = { ...shape.selection!.blank });
        this.fillObject(object, shape.selection!, value, slot);
      }
    } catch (error) {
      this.fail(slot, error);
    }
  }

  private putLater(slot: Slot, promise: PromiseLike<unknown>): void {
    this.awaited++;
    promise.then(
      (value) => {
        if (!this.isDiscarded(slot)) this.put(slot, value);
        if (--this.awaited === 0) this.finish();
      },
      (error) => {
        this.fail(slot, error);
        if (--this.awaited === 0) this.finish();
      },
    );
  }

  /** The nearest slot that may be null becomes so. Only the first error below it is listed. */
  private fail(slot: Slot, error: unknown): void {
    if (this.isDiscarded(slot)) return;
    this.errors.push(locatedError(error, slot.field.nodes, responsePathAsArray(slot)));
    let nullable: Slot | undefined = slot;
    while (nullable?.shape.isRequired) nullable = nullable.prev;
    this.nulled.add(nullable);
    if (nullable) nullable.holder[nullable.key] = null;
    else this.finish();
  }

  private isDiscarded(slot: Slot | undefined): boolean {
    if (this.nulled.size === 0) return false;
    return this.nulled.has(slot) || (slot !== undefined && this.isDiscarded(slot.prev));
  }
}

function nameOf({ parentType, definition }: PlannedField): string {
  return `${parentType.name}.${definition.name}`;
}

function isThenable(value: object): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown>).then === 'function';
}
