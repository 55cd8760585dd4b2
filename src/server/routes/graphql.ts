import { ApolloServer, type ApolloServerPlugin } from '@apollo/server';
import { unwrapResolverError } from '@apollo/server/errors';
import * as disabled from '@apollo/server/plugin/disabled';
import { expressMiddleware } from '@as-integrations/express5';
import { type Locals, type Request, Router } from 'express';
import { GraphQLError, type GraphQLFormattedError, type ValidationRule } from 'graphql';
import type { Logger } from 'pino';
import { buildApiSchema } from '../../api/buildApiSchema';
import type { Context } from '../../api/Context';
import type { Warning } from '../../graph/ReadSession';
import { UserError } from '../../model/errors';
import { needs } from '../access/guardRoutes';
import { showError, type ShownError } from '../errors';
import { answerQueries } from '../execution/answerQueries';
import { jsonBody } from '../limits/bodies';
import { checkQuery } from '../limits/checkQuery';
import {
  countAnswer,
  type Limited,
  limitObjects,
  MOST_ERRORS,
  resolvePlainField,
  UNLISTED_ERROR,
} from '../limits/limitObjects';
import { requestContext } from '../requestContext';
import type { Middleware, Services } from '../Services';

export interface Operation {
  query: string;
  variables: Record<string, unknown>;
}

/** An answer as it would arrive over HTTP. */
export interface Outcome {
  data?: unknown;
  errors?: readonly GraphQLFormattedError[];
  extensions?: { warnings?: Warning[] };
}

export interface GraphqlApi {
  route: Router;
  /** Runs an operation for another route, as that request's caller and within its budget. */
  execute(request: Request<unknown>, operation: Operation): Promise<Outcome>;
}

export async function startGraphql(services: Services): Promise<GraphqlApi> {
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
      answerQueries(resolvePlainField),
      presentAnswer(services),
      // Cache hints cost a third of the time of a large answer, and the rest would call Apollo.
      disabled.ApolloServerPluginCacheControlDisabled(),
      disabled.ApolloServerPluginLandingPageDisabled(),
      disabled.ApolloServerPluginUsageReportingDisabled(),
      disabled.ApolloServerPluginSchemaReportingDisabled(),
    ],
  });
  await apollo.start();
  const contextOf = (request: Request<unknown>): GraphqlContext => {
    const { locals } = request.res!;
    return { ...requestContext(services, request), budget: locals.budget, failures: 0, locals };
  };
  const answer = expressMiddleware(apollo, { context: async ({ req }) => contextOf(req) });
  const handlers = [needs('reader'), jsonBody(services.settings), checkRequest, answer];
  return {
    route: Router().all('/graphql', handlers),
    async execute(request, operation) {
      checkQuery(operation.query);
      const contextValue = contextOf(request);
      const { body } = await apollo.executeOperation(throughJson(operation), { contextValue });
      return throughJson(body.kind === 'single' ? body.singleResult : body.initialResult);
    },
  };
}

/** Leaves out what is undefined, and turns times into text. */
function throughJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value));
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

interface GraphqlContext extends Context, Limited {
  locals: Locals;
}

/** The last step of a GraphQL request: decides what the client sees of its data and errors. */
function presentAnswer({ log }: Services): ApolloServerPlugin<GraphqlContext> {
  return {
    requestDidStart: async () => ({
      async willSendResponse({ contextValue, response, operation, errors: thrown = [] }) {
        const { graph, budget, locals, mutationsMade, failures } = contextValue;
        graph.close();
        locals.writes ||= operation?.operation === 'mutation';
        if (response.body.kind !== 'single') return;
        const result = response.body.singleResult;

        const warnings: Warning[] = [];
        try {
          countAnswer(result.data, budget);
          result.errors = result.errors && presentErrors(log, locals, result.errors, thrown);
          warnings.push(...graph.session.warnings());
          if (Math.max(failures, thrown.length) > MOST_ERRORS) warnings.push(ERRORS_CUT);
        } catch (refusal) {
          result.data = null;
          result.errors = [showError(log, locals.requestId, refusal)];
        }
        if (!result.data && mutationsMade.length > 0) warnings.push(madeAnyway(mutationsMade));
        if (warnings.length > 0) result.extensions = { warnings };

        const codes = result.errors?.map(({ extensions }) => String(extensions?.code)) ?? [];
        locals.code ??= codes[0];
        if (codes.includes('UNAVAILABLE')) response.http.status = 503;
      },
    }),
  };
}

const ERRORS_CUT: Warning = {
  code: 'ERRORS_CUT',
  message: `There were more errors than the ${MOST_ERRORS} that an answer lists.`,
};

function madeAnyway(mutations: string[]): Warning {
  const message = `The answer has no data, but these were carried out: ${mutations.join(', ')}.`;
  return { code: 'MUTATIONS_MADE', message };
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
