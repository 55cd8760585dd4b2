/** What it takes to name a resource, give it an icon and link to it. */
export interface Summary {
  uri: string;
  name: string;
  type: string;
  subtype: string | null;
  observed: boolean;
  iconUrl: string | null;
  databaseTechnology: string | null;
  parent: { name: string } | null;
}

export const SUMMARY = `
  fragment Summary on Resource {
    uri name type subtype observed iconUrl databaseTechnology parent { name }
  }`;
