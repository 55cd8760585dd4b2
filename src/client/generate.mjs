// Checks every call of `gql` under src/ against schema.graphql, and writes its types to generated.ts.
// That file holds nothing but types, so the build, and with it `npm run schema`, works without it.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { codegen } from '@graphql-codegen/core';
import * as typescript from '@graphql-codegen/typescript';
import * as operations from '@graphql-codegen/typescript-operations';
import * as graphql from 'graphql';

const OUTPUT = 'src/client/generated.ts';

const CONFIG = {
  namingConvention: 'keep',
  enumsAsTypes: true,
  onlyOperationTypes: true,
  skipTypename: true,
  avoidOptionals: { field: true },
  arrayInputCoercion: false,
  strictScalars: true,
  scalars: { DateTime: { input: 'Date | string', output: 'string' }, JSON: 'unknown' },
};

const schema = graphql.parse(readFileSync('schema.graphql', 'utf8'));
const documents = findDocuments();
check(documents);
const types = await codegen({
  filename: OUTPUT,
  schema,
  documents,
  config: CONFIG,
  skipDocumentsValidation: true,
  plugins: [{ typescript: {} }, { operations: {} }],
  pluginMap: { typescript, operations },
});
writeFileSync(
  OUTPUT,
  `// Written by generate.mjs.
import type { Document } from './gql';
${types}
export interface Documents {
${documents.map(declare).join('\n')}
}
`,
);

function findDocuments() {
  const paths = readdirSync('src', { recursive: true }).map((path) => join('src', path));
  return paths
    .filter((path) => /\.tsx?$/.test(path) && !path.includes('generated'))
    .sort()
    .flatMap((path) => {
      const code = readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
      return [...code.matchAll(/\bgql\(\s*`([^`]*)`/g)].map(({ 1: text, index }) => {
        const line = code.slice(0, code.indexOf('`', index)).split('\n').length;
        const source = new graphql.Source(text, path, { line, column: 1 });
        try {
          return { text, document: graphql.parse(source) };
        } catch (error) {
          return fail([error]);
        }
      });
    });
}

/** Validates them as one document, which also keeps their names apart. */
function check(documents) {
  const all = graphql.concatAST(documents.map(({ document }) => document));
  const rules = graphql.specifiedRules.filter((rule) => rule !== graphql.NoUnusedFragmentsRule);
  const errors = graphql.validate(graphql.buildASTSchema(schema), all, rules);
  if (errors.length > 0) fail(errors);
}

function fail(errors) {
  process.stderr.write(`${errors.join('\n\n')}\n`);
  process.exit(1);
}

/** Returns the entry by which `gql` finds a text's types, and the fragments that it must be given. */
function declare({ text, document }) {
  const [{ name, operation = 'fragment' }] = document.definitions;
  const type = name.value + operation[0].toUpperCase() + operation.slice(1);
  const variables = operation === 'fragment' ? 'never' : `${type}Variables`;
  const spread = new Set();
  graphql.visit(document, { FragmentSpread: (node) => void spread.add(node.name.value) });
  const fragments = [...spread].map((it) => `Document<unknown, never, '${it}'>`);
  return `  ${JSON.stringify(text)}: {
    document: Document<${type}, ${variables}, '${name.value}'>;
    fragments: [${fragments.join(', ')}];
  };`;
}
