import { ApolloServer } from '@apollo/server';
import * as disabled from '@apollo/server/plugin/disabled';
import { expressMiddleware } from '@as-integrations/express5';
import { Router } from 'express';
import { GraphQLError, type ValidationRule } from 'graphql';
import { buildApiSchema } from '../../api/buildApiSchema';
import { UserError } from '../../model/errors';
import { needs } from '../access/needs';
import { checkQuery } from '../limits/checkQuery';
import { jsonBody } from '../limits/jsonBody';
import { limitObjects, resolvePlainField } from '../limits/limitObjects';
import type { Middleware } from '../Middleware';
import { type GraphqlContext, presentAnswer } from '../presentAnswer';
import { requestContext } from '../requestContext';
import type { Services } from '../Services';

export async function graphqlRoute(services: Services): Promise<Router> {
  const apollo = new ApolloServer<GraphqlContext>({
    schema: limitObjects(buildApiSchema()),
    fieldResolver: resolvePlainField,
    validationRules: [noSubscriptions],
    introspection: true,
    includeStacktraceInErrorResponses: false,
    stopOnTerminationSignals: false,
    logger: services.log,
    // A browser never adds a key by itself, and the guard of an open server checks the origin.
    csrfPrevention: false,
    persistedQueries: false,
    plugins: [
      presentAnswer(services),
      // Cache hints cost a third of the time of a large answer, and the rest would call Apollo.
      disabled.ApolloServerPluginCacheControlDisabled(),
      disabled.ApolloServerPluginLandingPageDisabled(),
      disabled.ApolloServerPluginUsageReportingDisabled(),
      disabled.ApolloServerPluginSchemaReportingDisabled(),
    ],
  });
  await apollo.start();
  const answer = expressMiddleware(apollo, {
    context: async ({ req, res }) => ({
      ...requestContext(services, req),
      budget: res.locals.budget,
      failures: 0,
      locals: res.locals,
    }),
  });
  const handlers = [needs('reader'), jsonBody(services.settings), checkRequest, answer];
  return Router().all('/graphql', handlers);
}

const checkRequest: Middleware = (request, _response, next) => {
  if (request.method === 'POST' && request.is('application/json') === false) {
    throw new UserError('Send a GraphQL request with the header "Content-Type: application/json".');
  }
  const { query } = request.method === 'GET' ? request.query : request.body;
  if (typeof query === 'string') checkQuery(query);
  next();
};

/** graphql-js 16 lets an operation that the schema has no type for through to execution. */
const noSubscriptions: ValidationRule = (context) => ({
  OperationDefinition(node) {
    if (node.operation !== 'subscription') return;
    const message = 'This server has no subscriptions. Send a query or a mutation.';
    context.reportError(new GraphQLError(message, { nodes: node }));
  },
});
