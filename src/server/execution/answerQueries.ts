import { type ApolloServerPlugin, type BaseContext, HeaderMap } from '@apollo/server';
import type { ExecutionArgs, GraphQLError, GraphQLFormattedError } from 'graphql';
import { buildExecutionContext } from 'graphql/execution/execute';
import { Answer } from './Answer';
import { planFields } from './planFields';

/**
 * Runs queries with `Answer`. Apollo keeps the mutations, and the queries whose variables are at
 * fault, so that it reports those in its own way.
 */
export function answerQueries<Context extends BaseContext>(
  fieldResolver: ExecutionArgs['fieldResolver'],
): ApolloServerPlugin<Context> {
  return {
    requestDidStart: async () => ({
      async responseForOperation(state) {
        const { schema, document, operation, request, contextValue } = state;
        if (operation?.operation !== 'query') return null;
        const { operationName, variables: variableValues } = request;
        const execution = buildExecutionContext({
          schema,
          document,
          operationName,
          variableValues,
          contextValue,
          fieldResolver,
        });
        if (!('schema' in execution)) return null;
        const selection = planFields(execution);
        if (!selection) return null;

        const { data, errors } = await new Answer(execution).fill(selection);
        // Later plugins find the errors here, as they would after Apollo's own execution.
        Object.assign(state, { errors });
        return {
          http: { headers: new HeaderMap() },
          body: { kind: 'single', singleResult: { data, errors: errors?.map(format) } },
        };
      },
    }),
  };
}

/** As Apollo does. */
function format(error: GraphQLError): GraphQLFormattedError {
  const { code = 'INTERNAL_SERVER_ERROR' } = error.extensions;
  return { ...error.toJSON(), extensions: { ...error.extensions, code } };
}
