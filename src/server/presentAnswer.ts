import type { ApolloServerPlugin } from '@apollo/server';
import { unwrapResolverError } from '@apollo/server/errors';
import type { Locals } from 'express';
import type { GraphQLError, GraphQLFormattedError } from 'graphql';
import type { Logger } from 'pino';
import type { Context } from '../api/Context';
import { countAnswer } from './limits/countAnswer';
import { type Limited, MOST_ERRORS, UNLISTED_ERROR } from './limits/limitObjects';
import type { Services } from './Services';
import { type ShownError, showError } from './showError';

export interface GraphqlContext extends Context, Limited {
  locals: Locals;
}

/** The last step of a GraphQL request: decides what the client sees of its data and errors. */
export function presentAnswer({ log }: Services): ApolloServerPlugin<GraphqlContext> {
  return {
    requestDidStart: async () => ({
      async willSendResponse({ contextValue, response, operation, errors: thrown = [] }) {
        const { graph, budget, locals } = contextValue;
        graph.session.close();
        locals.writes = operation?.operation === 'mutation';
        if (response.body.kind !== 'single') return;
        const result = response.body.singleResult;

        try {
          countAnswer(result.data, budget);
          result.errors = result.errors && presentErrors(log, locals, result.errors, thrown);
          const warnings = graph.session.warnings();
          if (warnings.length > 0) result.extensions = { warnings };
        } catch (refusal) {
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

function presentErrors(
  log: Logger,
  { requestId }: Locals,
  errors: readonly GraphQLFormattedError[],
  thrown: readonly GraphQLError[],
): GraphQLFormattedError[] {
  const shown = new Map<unknown, ShownError>();
  return errors.slice(0, MOST_ERRORS).flatMap((error, index) => {
    if (thrown[index] === UNLISTED_ERROR) return [];
    // Apollo gives this code to all that it has no other for, a UserError included.
    if (error.extensions?.code !== 'INTERNAL_SERVER_ERROR') return error;
    const cause = unwrapResolverError(thrown[index]);
    if (!shown.has(cause)) shown.set(cause, showError(log, requestId, cause));
    return { ...error, ...shown.get(cause) };
  });
}
