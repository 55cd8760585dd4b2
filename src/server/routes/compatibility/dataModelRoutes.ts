import { Router } from 'express';
import { z } from 'zod';
import { listFlat } from '../../../graph/search/listFlat';
import { listResourceTypes } from '../../../graph/vocabulary';
import { registerResourceType } from '../../../ingest/admin/registerResourceType';
import { limits } from '../../../model/limits';
import { splitList } from '../../../util/lists';
import { needs } from '../../access/guardRoutes';
import { jsonBody } from '../../limits/bodies';
import { countAnswer } from '../../limits/limitObjects';
import { requestContext } from '../../requestContext';
import type { Services } from '../../Services';
import { flag, parseBody, parseQuery } from '../parseRequest';

/** One deployment is one account, whatever it is called. */
const ACCOUNT = '{/v1}/accounts/:account';

const MOST_NAMES = 100;

/** With commas between, or with the parameter repeated. */
const names = z
  .union([z.string(), z.array(z.string())])
  .default('')
  .transform((given) => [given].flat().flatMap(splitList))
  .pipe(z.array(z.string()).max(MOST_NAMES));

const flatListing = z.object({
  eql: z.string().optional(),
  properties: names.transform((asked) => (asked.length > 0 ? asked : ['uri', 'type', 'name'])),
  relationships: names,
  sorting: names,
  page: z.coerce.number().pipe(z.int32().min(1)).default(1),
  page_size: z.coerce.number().pipe(z.int().min(1).max(limits.pageSize)).default(50),
  include_count: flag,
  extended_relationships: flag,
});

const registration = z.object({
  type: z.string(),
  display_name_singular: z.string().nullish(),
  display_name_plural: z.string().nullish(),
  description: z.string().nullish(),
});

/** Listing resources and registering types, as scripts written for Euno do it. */
export function dataModelRoutes(services: Services): Router {
  const json = jsonBody(services.settings);
  return Router()
    .get(`${ACCOUNT}/data_model/list`, needs('reader'), async (request, response) => {
      const { graph } = requestContext(services, request);
      const page = await listFlat(graph, parseQuery(flatListing, request));
      graph.session.close();
      countAnswer(page, graph.budget);
      const warnings = graph.session.warnings();
      response.json(warnings.length > 0 ? { ...page, warnings } : page);
    })
    .post(`${ACCOUNT}/resource_types`, needs('writer'), json, async (request, response) => {
      const { graph, ingest } = requestContext(services, request);
      const given = parseBody(registration, request);
      await registerResourceType(ingest, {
        type: given.type,
        displayNameSingular: given.display_name_singular,
        displayNamePlural: given.display_name_plural,
        description: given.description,
      });
      const stored = (await listResourceTypes(graph)).find(({ type }) => type === given.type)!;
      response.json({
        type: stored.type,
        display_name_singular: stored.displayNameSingular,
        display_name_plural: stored.displayNamePlural,
        description: stored.description,
      });
    });
}
