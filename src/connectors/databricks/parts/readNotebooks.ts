import { posix } from 'node:path';
import { quote } from '../../../model/errors';
import type { Observation } from '../../../model/records';
import { HttpError } from '../../kit/Http';
import { claim, type Crawl } from '../Crawl';

const FOLDERS_AT_ONCE = 4;

interface WorkspaceObject {
  object_type: string;
  object_id: string;
  path: string;
  language?: string;
  created_at?: number;
  modified_at?: number;
}

/** The workspace and its notebooks. */
export async function* readNotebooks(crawl: Crawl): AsyncGenerator<Observation> {
  const { inventory, workspaceName } = crawl;
  const type = 'databricks_workspace';
  yield claim(
    { uri: inventory.workspaceUri, type, name: workspaceName },
    { subtype: type, container_type: 'pure_container', database_technology: 'databricks' },
  );

  const folders = ['/'];
  while (folders.length > 0) {
    const listings = folders.splice(-FOLDERS_AT_ONCE).map((path) => list(crawl, path));
    for (const object of (await Promise.all(listings)).flat()) {
      if (['DIRECTORY', 'REPO'].includes(object.object_type)) folders.push(object.path);
      if (object.object_type === 'NOTEBOOK') yield observeNotebook(crawl, object);
    }
  }
}

async function list({ api, inventory, warn }: Crawl, path: string): Promise<WorkspaceObject[]> {
  try {
    const address = `/api/2.0/workspace/list?path=${encodeURIComponent(path)}`;
    return (await api.call<{ objects?: WorkspaceObject[] }>(address)).objects ?? [];
  } catch (error) {
    const status = error instanceof HttpError ? error.status : undefined;
    const wasJustDeleted = status === 404 && path !== '/';
    if (wasJustDeleted) return [];
    if (status !== 403) throw error;
    inventory.hasAllNotebooks = false;
    warn({
      code: 'MISSING_GRANT',
      message: `Cannot list the folder ${quote(path)}, so no notebook is retired. Grant the crawler CAN READ on it.`,
    });
    return [];
  }
}

function observeNotebook({ inventory }: Crawl, object: WorkspaceObject): Observation {
  const { object_id: id, path, language, created_at: created, modified_at: modified } = object;
  const type = 'databricks_notebook';
  const notebook = { uri: inventory.notebookUri(id), type, name: posix.basename(path) };
  inventory.notebooks.set(id, notebook);
  return claim(notebook, {
    subtype: type,
    native_id: id,
    parent_container: inventory.workspaceUri,
    path,
    language,
    created_at: created ? new Date(created).toISOString() : undefined,
    updated_at: modified ? new Date(modified).toISOString() : undefined,
  });
}
