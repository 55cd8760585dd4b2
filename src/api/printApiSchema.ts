import { lexicographicSortSchema, printSchema } from 'graphql';
import { buildApiSchema } from './buildApiSchema';

console.log('# Generated from src/api by `npm run schema`.\n');
console.log(printSchema(lexicographicSortSchema(buildApiSchema())));
