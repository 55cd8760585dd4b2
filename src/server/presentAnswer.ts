import type { ApolloServerPlugin } from '@apollo/server';
import { unwrapResolverError } from '@apollo/server/errors';
import type { Locals } from 'express';
import type { GraphQLFormattedError } from 'graphql';
import type { Context } from '../api/Context';
import type { ObjectBudget } from './limits/ObjectBudget';
import { refuseAnswer } from './limits/refuseAnswer';
import type { Services } from './Services';
import { type ShownError, showError } from './showError';

export interface GraphqlContext extends Context {
  budget: ObjectBudget;
  locals: Locals;
}

/** One failed batch fails every field that waited for it. */
const MOST_ERRORS = 100;

/** The last step of a GraphQL request: decides what the client sees of its data and errors. */
export function presentAnswer({ log }: Services): ApolloServerPlugin<GraphqlContext> {
  return {
    requestDidStart: async ({ contextValue: { budget, locals } }) => ({
      async willSendResponse({ response, operation, errors: thrown = [] }) {
        locals.writes = operation?.operation === 'mutation';
        if (response.body.kind !== 'single') return;
        const result = response.body.singleResult;

        const shown = new Map<unknown, ShownError>();
        const present = (error: GraphQLFormattedError, index: number): GraphQLFormattedError => {
          // Apollo gives this code to all that it has no other for, a UserError included.
          if (error.extensions?.code !== 'INTERNAL_SERVER_ERROR') return error;
          const cause = unwrapResolverError(thrown[index]);
          if (!shown.has(cause)) shown.set(cause, showError(log, locals.requestId, cause));
          return { ...error, ...shown.get(cause) };
        };
        result.errors = result.errors?.slice(0, MOST_ERRORS).map(present);

        const refusal = refuseAnswer(result.data, budget);
        if (refusal) {
          result.data = null;
          result.errors = [showError(log, locals.requestId, refusal)];
        }

        const codes = result.errors?.map(({ extensions }) => String(extensions?.code)) ?? [];
        locals.code = codes[0];
        if (codes.includes('UNAVAILABLE')) response.http.status = 503;
      },
    }),
  };
}
