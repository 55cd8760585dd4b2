import 'reflect-metadata';
import type { GraphQLSchema } from 'graphql';
import { buildSchemaSync } from 'type-graphql';
import { guardSchema } from './access';
import { bindFieldResolvers } from './bindFieldResolvers';
import type { Context } from './Context';
import { CallerResolver } from './resolvers/CallerResolver';
import { EditResolver } from './resolvers/EditResolver';
import { CardResolver } from './resolvers/CardResolver';
import { HealthResolver } from './resolvers/HealthResolver';
import { HistoryResolver } from './resolvers/HistoryResolver';
import { ImpactResolver } from './resolvers/ImpactResolver';
import { KeyResolver } from './resolvers/KeyResolver';
import { LineageResolver } from './resolvers/LineageResolver';
import { ObservationResolver } from './resolvers/ObservationResolver';
import { PeopleResolver } from './resolvers/PeopleResolver';
import { PropertyResolver } from './resolvers/PropertyResolver';
import { RunResolver } from './resolvers/RunResolver';
import { SearchResolver } from './resolvers/SearchResolver';
import { SourceResolver } from './resolvers/SourceResolver';
import { SqlResolver } from './resolvers/SqlResolver';
import { StructureResolver } from './resolvers/StructureResolver';
import { TraceResolver } from './resolvers/TraceResolver';
import { UploadResolver } from './resolvers/UploadResolver';
import { VerdictResolver } from './resolvers/VerdictResolver';
import { VocabularyResolver } from './resolvers/VocabularyResolver';

/** With no global middleware: a single one makes a large answer several times slower. */
export function buildApiSchema(): GraphQLSchema {
  const schema = buildSchemaSync({
    resolvers: [
      SearchResolver,
      PropertyResolver,
      ObservationResolver,
      HealthResolver,
      LineageResolver,
      TraceResolver,
      HistoryResolver,
      CardResolver,
      StructureResolver,
      PeopleResolver,
      ImpactResolver,
      SqlResolver,
      RunResolver,
      VerdictResolver,
      UploadResolver,
      EditResolver,
      SourceResolver,
      VocabularyResolver,
      KeyResolver,
      CallerResolver,
    ],
  });
  schema.getQueryType()!.description = 'Questions about the graph, its sources and their uploads.';
  schema.getMutationType()!.description = 'Uploads, edits and administration.';
  bindFieldResolvers(schema);
  readAfterEachMutation(schema);
  guardSchema(schema);
  return schema;
}

/** Each mutation ends the reads before it, so that its own fields see what it wrote. */
function readAfterEachMutation(schema: GraphQLSchema): void {
  for (const field of Object.values(schema.getMutationType()!.getFields())) {
    const resolve = field.resolve!;
    field.resolve = async (root, args, context: Context, info) => {
      const graph = (context.graph = context.graph.afterWrite());
      if (graph.budget.refusal) throw graph.budget.refusal;
      const name = String(info.path.key);
      try {
        const result = await resolve(root, args, context, info);
        context.mutationsMade.push(name);
        return result;
      } catch (error) {
        // A mutation reads only after its write, so one that failed in reading has been made.
        if (graph.primary.wasUsed) context.mutationsMade.push(name);
        throw error;
      }
    };
  }
}
