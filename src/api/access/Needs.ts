import { Extensions } from 'type-graphql';
import type { Need, Role } from '../../model/access';
import type { Context } from '../Context';

export type FieldRule<Args> = Role | ((args: Args, context: Context) => Need | Promise<Need>);

/** Declares what a mutation asks of its caller, or a query that is not for every reader. */
export function Needs<Args>(rule: FieldRule<Args>): MethodDecorator {
  return Extensions({ needs: rule });
}
