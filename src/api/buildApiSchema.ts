import 'reflect-metadata';
import type { GraphQLSchema } from 'graphql';
import { buildSchemaSync } from 'type-graphql';
import { guardSchema } from './access/guardSchema';
import { ImpactResolver } from './resolvers/ImpactResolver';
import { KeyResolver } from './resolvers/KeyResolver';
import { LineageResolver } from './resolvers/LineageResolver';
import { PeopleResolver } from './resolvers/PeopleResolver';
import { PropertyResolver } from './resolvers/PropertyResolver';
import { RunResolver } from './resolvers/RunResolver';
import { SearchResolver } from './resolvers/SearchResolver';
import { SourceResolver } from './resolvers/SourceResolver';
import { SqlResolver } from './resolvers/SqlResolver';
import { StructureResolver } from './resolvers/StructureResolver';
import { UploadResolver } from './resolvers/UploadResolver';
import { VocabularyResolver } from './resolvers/VocabularyResolver';

/** With no global middleware: a single one makes a large answer several times slower. */
export function buildApiSchema(): GraphQLSchema {
  const schema = buildSchemaSync({
    resolvers: [
      SearchResolver,
      PropertyResolver,
      LineageResolver,
      StructureResolver,
      PeopleResolver,
      ImpactResolver,
      SqlResolver,
      RunResolver,
      UploadResolver,
      SourceResolver,
      VocabularyResolver,
      KeyResolver,
    ],
  });
  schema.getQueryType()!.description = 'Questions about the graph, its sources and their uploads.';
  schema.getMutationType()!.description = 'Uploads and administration.';
  guardSchema(schema);
  return schema;
}
