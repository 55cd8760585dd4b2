import { ApolloServer } from '@apollo/server';
import { unwrapResolverError } from '@apollo/server/errors';
import * as disabled from '@apollo/server/plugin/disabled';
import { expressMiddleware } from '@as-integrations/express5';
import { json, Router } from 'express';
import { GraphQLError, type GraphQLFormattedError } from 'graphql';
import { buildApiSchema } from '../../api/buildApiSchema';
import type { Context } from '../../api/Context';
import { UserError } from '../../model/errors';
import { INTERNAL_ERROR } from '../answerError';
import { requestContext } from '../requestContext';
import type { Services } from '../Services';

export async function graphqlRoute(services: Services): Promise<Router> {
  const apollo = new ApolloServer<Context>({
    schema: buildApiSchema(),
    introspection: true,
    includeStacktraceInErrorResponses: false,
    stopOnTerminationSignals: false,
    formatError: (formatted, error) => formatError(services, formatted, error),
    plugins: [
      // Cache hints cost a third of the time of a large answer, and the rest would call Apollo.
      disabled.ApolloServerPluginCacheControlDisabled(),
      disabled.ApolloServerPluginLandingPageDisabled(),
      disabled.ApolloServerPluginUsageReportingDisabled(),
      disabled.ApolloServerPluginSchemaReportingDisabled(),
    ],
  });
  await apollo.start();
  const answer = expressMiddleware(apollo, { context: async () => requestContext(services) });
  return Router().all('/graphql', json({ limit: '64mb' }), (request, response, next) => {
    request.body ??= {};
    return answer(request, response, next);
  });
}

function formatError(
  { log }: Services,
  formatted: GraphQLFormattedError,
  error: unknown,
): GraphQLFormattedError {
  const cause = unwrapResolverError(error);
  if (cause instanceof UserError) {
    return { ...formatted, extensions: { code: cause.code, ...cause.details } };
  }
  if (cause instanceof GraphQLError) return formatted;
  log.error({ err: cause }, 'A request failed.');
  return { ...formatted, message: INTERNAL_ERROR, extensions: { code: 'INTERNAL_SERVER_ERROR' } };
}
